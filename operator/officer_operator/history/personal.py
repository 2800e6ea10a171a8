"""The rules for personal data: home folders, e-mail addresses, the user's names and network addresses."""

import bisect
import ipaddress
import itertools
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final, NamedTuple

from officer_operator.history.repository import Repository
from officer_operator.redact.findings import MARKER, Finding, resolve
from officer_operator.redact.patterns import compile_pattern

OWN_HOME: Final = "~"
# These tags have no colon, or in a URL the redactor would take one for a user and a password.
OTHER_HOME: Final = "[redacted-path]"
_TAG: Final = re.compile(rb"\[redacted-[a-z]+\]|" + MARKER.pattern)

_NAMES_NOBODY: Final = frozenset(
    {"root", "user", "admin", "administrator", "ubuntu", "debian", "runner", "node", "app", "dev", "test"}
    | {"home", "tmp", "work", "build", "git", "nobody", "guest", "default", "public", "shared", "vscode"}
    | {"linuxbrew", "developer", "agent", "claude", "codex", "grok", "bot", "assistant", "system", "tool"}
    | {"type", "text", "message", "content", "session", "name", "data"}
)
_SEPARATOR: Final = r"(?:\\*/|\\+|%2[Ff]|%5[Cc])"
_SLASH: Final = r"(?:\\*/|%2[Ff])"
_LOGIN: Final = r"(?:[\w@.-]|[^\x00-\x7f])*(?:\w|[^\x00-\x7f])"
# An escape, a colour code and a percent code end in a letter or digit, but begin no word.
_SYMBOL_BEFORE: Final = re.compile(rb"(?:\\[nrt]|\[[0-9;]*[mK]|%[0-9A-Fa-f]{2}|\\u00[0-9A-Fa-f]{2}| -[IL])\Z")
_NO_MAILBOX: Final = re.compile(rb"git@|(?<=\\)[nrt][+-]?@")  # a remote, or a decorator after an escape
_FILE_ENDINGS: Final = (b".png", b".jpg", b".jpeg", b".svg", b".gif", b".webp", b".service", b".patch")


@dataclass(frozen=True)
class Person:
    """Whoever runs the command."""

    homes: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    logins: tuple[str, ...] = ()
    emails: tuple[str, ...] = ()

    @classmethod
    def working_in(cls, repository: Repository) -> "Person":
        known = defaultdict(list)
        keys = (f"{role}.{key}" for role in ("user", "author", "committer") for key in ("name", "email"))
        for key, value in repository.settings("github.user", *keys):
            known[key.partition(".")[2]].append(value)
        for role, key in itertools.product(("AUTHOR", "COMMITTER"), ("name", "email")):
            known[key].append(os.environ.get(f"GIT_{role}_{key.upper()}", ""))
        home = Path.home()
        handles = re.findall(r"([\w-]+)@users\.noreply\.github\.com", " ".join(known["email"]))
        return cls(
            homes=tuple({str(path) for path in (home, home.resolve()) if path.name}),
            names=_distinctive(known["name"]),
            logins=_distinctive([home.name, os.environ.get("USER", ""), *known["user"], *handles]),
            emails=tuple(email for email in _distinctive(known["email"]) if "@" in email[1:-1]),
        )


def _distinctive(values: list[str]) -> tuple[str, ...]:
    values = [value.strip() for value in values]
    return tuple({value for value in values if len(value) > 2 and value.lower() not in _NAMES_NOBODY})


class _Rule(NamedTuple):
    tag: str
    regex: str
    """Its first group, if it has one, is what is masked."""
    accepts: Callable[[bytes, Any], bool]


class PersonalRules:
    def __init__(self, person: Person) -> None:
        homes = [_SEPARATOR.join(map(re.escape, home.split("/"))) for home in person.homes]
        own = [
            _Rule(OWN_HOME, _any_of(homes), _whole_path),
            _Rule(
                "[redacted-email]", _any_of([f"(?i:{re.escape(email)})" for email in person.emails]), _word
            ),
            _Rule("[redacted-name]", _any_of([f"(?i:{re.escape(name)})" for name in person.names]), _word),
            _Rule("[redacted-user]", _any_of([re.escape(login) for login in person.logins]), _word),
        ]
        self._rules = [(rule, compile_pattern(rule.regex)) for rule in (*own, *_ANYONES) if rule.regex]

    def redact_all(self, texts: list[str]) -> list[str]:
        """The texts hold no NUL, so one can part them while each rule runs once over all."""
        encoded = [text.encode() for text in texts]
        starts = [0, *itertools.accumulate(len(data) + 1 for data in encoded)]
        found = defaultdict(list)
        for start, end, tag in self._find(b"\0".join(encoded)):
            index = bisect.bisect(starts, start) - 1
            found[index].append(Finding(start - starts[index], end - starts[index], tag))
        texts = texts.copy()
        for index, findings in found.items():
            texts[index] = _tagged(encoded[index], findings)
        return texts

    def _find(self, data: bytes) -> Iterator[Finding]:
        for rule, regex in self._rules:
            for match in regex.finditer(data):
                if rule.accepts(data, match):
                    start, end = match.span(min(regex.groups, 1))
                    yield Finding(start, end, rule.tag)


def _tagged(data: bytes, findings: list[Finding]) -> str:
    spared = [Finding(match.start(), match.end(), "") for match in _TAG.finditer(data)]
    parts = []
    position = 0
    for start, end, tag in resolve(findings, spared):
        parts += [data[position:start], tag.encode()]
        position = end
    return b"".join([*parts, data[position:]]).decode(errors="replace")


def _any_of(expressions: list[str]) -> str:
    return "|".join(sorted(expressions, key=lambda expression: (-len(expression), expression)))


def _begins_word(data: bytes, start: int) -> bool:
    return not data[start - 1 : start].isalnum() or bool(
        _SYMBOL_BEFORE.search(data, max(start - 16, 0), start)
    )


def _continues(data: bytes, end: int, joiners: bytes) -> bool:
    after = data[end : end + 2]
    return after[:1].isalnum() or (after[:1] in joiners and after[1:].isalnum())


def _word(data: bytes, match: Any) -> bool:
    start, end = match.span()
    return _begins_word(data, start) and not data[end : end + 1].isalnum()


def _whole_path(data: bytes, match: Any) -> bool:
    """`/root` counts only at the start of a path. A longer home is the same home wherever it stands."""
    start, end = match.span()
    long = b"/" in match[0].lstrip(b"\\/")
    return (long or _begins_word(data, start)) and not _continues(data, end, b"._-")


def _someones_home(data: bytes, match: Any) -> bool:
    start = match.start()
    mounted = data.endswith((b"/mnt/c", b"/c", b"/var", b"/Data"), 0, start)
    return (mounted or _begins_word(data, start)) and _someone(data, match)


def _someone(data: bytes, match: Any) -> bool:
    return match[1].decode(errors="replace").lower() not in _NAMES_NOBODY


def _email(data: bytes, match: Any) -> bool:
    no_mailbox = _NO_MAILBOX.match(data, match.start(1))
    return not no_mailbox and not match[1].lower().endswith(_FILE_ENDINGS)


def _address(data: bytes, match: Any) -> bool:
    text = match[0].decode()
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return False
    return _word(data, match) and not (address.is_loopback or address.is_unspecified or text[:4] == "255.")


def _lan_host(data: bytes, match: Any) -> bool:
    """`settings.local.json` and `threading.local` are no hosts."""
    start, end = match.span()
    likely = b"-" in match[0] or data.endswith((b"@", b"//", b"ssh ", b"ping "), 0, start)
    return likely and not match[0].endswith(b".cluster.local") and not _continues(data, end, b"._-")


_ANYONES: Final = (
    _Rule(OTHER_HOME, rf"{_SLASH}(?:home|Users){_SLASH}({_LOGIN})", _someones_home),
    _Rule(OTHER_HOME, rf"[A-Za-z]:\\+[Uu]sers\\+({_LOGIN})", _someone),
    _Rule(OTHER_HOME, rf"[A-Za-z]:\\+[Uu]sers\\+({_LOGIN} {_LOGIN})\\", _someone),
    _Rule(OTHER_HOME, r"/--?(?:home|Users)-(\w+)", _someone),  # as a harness names a project's folder
    _Rule(
        "[redacted-email]",
        r"(?:\\[nrt]|\x1b\[[0-9;]*m)?(\w[\w.+%-]{0,63}(?:@|%40)(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,})\b",
        _email,
    ),
    _Rule("[redacted-ip]", r"[0-9]+(?:\.[0-9]+){3,}", _address),
    _Rule(
        "[redacted-ip]",
        r"(?i)(?:[23][0-9a-f]{3}:|f[c-e][0-9a-f]{2}::?)[0-9a-f]{1,4}(?:::?[0-9a-f]{1,4})*(?:::)?",
        _address,
    ),
    _Rule("[redacted-mac]", r"(?i)[0-9a-f]{2}(?::[0-9a-f]{2}){5,}", lambda data, m: len(m[0]) == 17),
    _Rule("[redacted-host]", r"(?:[A-Za-z0-9-]+\.)+(?:local|lan|home\.arpa|fritz\.box)\b", _lan_host),
)
