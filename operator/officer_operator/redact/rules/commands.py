"""Secrets on command lines that only the command gives away."""

import re
from collections.abc import Iterator

from officer_operator.redact.findings import Span
from officer_operator.redact.rules.literals import literal_at, whole_value_end
from officer_operator.redact.rules.rule import Rule, following
from officer_operator.redact.words import is_placeholder, looks_generated


def _option(commands: bytes, option: bytes, *, after_user: bool = False) -> Rule:
    """The value of an option of these commands. With `after_user`, it has the form `user:password`."""
    compiled = re.compile(rb"(?:[^\n|;]|(?<=\\)\n|(?<=\\\r)\n){0,600}?(?<=\s)(?:%b)(?=[^\s-])" % option)

    def read(data: bytes, at: int) -> Iterator[Span]:
        if not (match := compiled.match(data, at)):
            return
        start, text, _ = literal_at(data, match.end())
        if after_user:
            user, _, password = text.partition(b":")
            start, text = (
                (start, user) if not password and looks_generated(user) else (start + len(user) + 1, password)
            )
        if len(text) >= 3 and not is_placeholder(text):
            yield start, start + len(text)

    return Rule("password", rb"(?:%b) " % commands, read)


_ECHO = re.compile(rb"""(?:echo(?: -n)?|printf(?: '?%s'?)?) ["']?([^\s"'|]{3,}+)["']? ?\|[^\n|]*+$""")


def _piped_password(data: bytes, at: int) -> Iterator[Span]:
    if (echo := _ECHO.search(data, max(0, at - 600), at)) and not is_placeholder(echo[1]):
        yield echo.span(1)


def _generated_literal(data: bytes, at: int) -> Iterator[Span]:
    value = literal_at(data, at)
    if looks_generated(value.text):
        yield value.start, whole_value_end(data, value.start, value.end)


_ARGUMENT = re.compile(rb"""(?<=[ '"])(?:[\w-]++=(?=[\w+/-]))?([\w+/-]{20,}+=*+)(?=[ '"\r]|$)""")
_DIGEST_OR_ID = re.compile(rb"sha\d+-|[a-z]+_0")


def _traced_arguments(data: bytes, at: int) -> Iterator[Span]:
    """`set -x` prints commands with their variables filled in."""
    line_end = data.find(b"\n", at)
    for argument in _ARGUMENT.finditer(data, at, len(data) if line_end < 0 else line_end):
        if looks_generated(argument[1]) and not _DIGEST_OR_ID.match(argument[1]):
            yield argument.span(1)


RULES = [
    _option(rb"(?:mysql|mariadb)(?:dump|admin|-dump)?", rb"-p"),
    _option(
        rb"(?:docker|podman|buildah|skopeo|nerdctl|oras|registry|auth|az|oc|cf) login|sshpass|mongo(?:sh|dump|restore)",
        rb"-p[ =]*+",
    ),
    _option(rb"redis-cli", rb"-a[ ]++"),
    _option(rb"curl", rb"-[a-zA-Z]{0,4}[uU][ ]*+|--(?:proxy-)?user[ =]++", after_user=True),
    Rule("password", rb"--password-stdin", _piped_password),
    following("password", rb"(?i)identified (?:with \w+ )?by '", rb"([^'\n]{3,512}+)"),
    following("password", rb"""auth=(?:\w*Auth)?\(["'][\w.@-]*["'], ?["']""", rb"""([^"'\n]{6,512}+)"""),
    Rule("password", rb"--from-literal[= ][\w.-]+=", _generated_literal),
    Rule("shell-trace", rb"\n\+{1,4} [a-z./][\w./-]* ", _traced_arguments),
]
