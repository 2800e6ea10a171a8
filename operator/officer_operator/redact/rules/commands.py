"""Secrets that only the command, statement or connection string around them gives away."""

import re
from collections.abc import Iterator

from officer_operator.redact.findings import Span
from officer_operator.redact.rules.literals import literal_at, run_before, whole_value_end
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


def _piped_login(data: bytes, at: int) -> Iterator[Span]:
    for start, end in _piped_password(data, at):
        password = data[start:end].partition(b":")[2]
        if password and not is_placeholder(password):
            yield end - len(password), end


_HTPASSWD_WORD = re.compile(
    rb"""[ ]{1,9}+(?!\d?[<>]|#)(-[Cr] \d++|"[^"\n]{0,512}+"|'[^'\n]{0,512}+'|[^\s"'`|;&<>)]{1,512}+)"""
)
_MAX_HTPASSWD_WORDS = 10


def _htpasswd(data: bytes, at: int) -> Iterator[Span]:
    """With -b, the password follows the file and the user. With -n, there is no file."""
    flags = b""
    operands: list[int] = []
    at -= 1
    for _ in range(_MAX_HTPASSWD_WORDS):
        if not (word := _HTPASSWD_WORD.match(data, at)):
            return
        at = word.end()
        if word[1].startswith(b"-") and not operands:
            flags += word[1]
        else:
            operands.append(word.start(1))
        if b"b" in flags and len(operands) == (2 if b"n" in flags else 3):
            yield from _password_at(data, operands[-1])
            return


def _password_at(data: bytes, at: int) -> Iterator[Span]:
    value = literal_at(data, at)
    if len(value.text) >= 3 and not is_placeholder(value.text):
        yield value.start, value.end


_DIRECTIVE_END = re.compile(rb"""[ \t]*+(?:[\r\n"']|\\n|--|\Z)""")


def _redis_directive(data: bytes, at: int) -> Iterator[Span]:
    """A sentence that names the directive goes on after the next word."""
    for start, end in _password_at(data, at):
        if data[start:end].strip(b"=:|>-") and (
            _DIRECTIVE_END.match(data, end) or re.search(rb"\d", data[start:end])
        ):
            yield start, end


_DSN_WORD = re.compile(rb"""[^\s"'`]*+""")
_DSN_LOGIN = re.compile(rb"[\w}]:(?!//)(.{3,})")


def _dsn_password(data: bytes, at: int) -> Iterator[Span]:
    """Go's MySQL driver takes `user:password@tcp(host)/database`, with nothing escaped."""
    end = data.rfind(b"@", 0, at)
    login = _DSN_LOGIN.search(run_before(_DSN_WORD, data, end, 256))
    if login and not is_placeholder(login[1]):
        yield end - len(login[1]), end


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


_BEFORE_SQL_STRING = (
    rb"(?:(?i:identified\s+(?:with\s+[^\s\xff]+\s+)?by\s+|password for [^\s\xff]+ = )|PASSWORD(?:\s+|\())[EN]?'"
    rb"|(?i:password ?= ?N')"
)
_BEFORE_LOWER_SQL_STRING = rb"(?i:with|encrypted|login|(?:user|role) [^\s\xff]+)\s+password\s+[EN]?'"
_SQL_STRING = rb"((?>(?:[^'\\\n]|''|\\[^'\n]|\\'(?=\w)){3,512}))"
_BEFORE_SQL_WORD = rb"(?:(?i:(?:create|alter) user)|TO) [^\s\xff]+\s+(?i:identified by )"
_SQL_WORD = rb"""(?!(?i:password|values|random)\b)"?((?<=")[^"\n]{3,512}+|\w[\w#$]{2,127}+)"""
_PGPASS_LOGIN = rb"\n[\w.*-]+:(?:[56]43\d|\*):[\w*-]+:[\w.@*-]+:"
_NETRC_LOGIN = rb"(?:machine [\w-]+\.[\w.:-]+|\ndefault)\s+login [^\s\xff]+\s+password "

RULES = [
    _option(rb"(?:mysql|mariadb)(?:dump|admin|-dump)?", rb"-p"),
    _option(
        rb"(?:docker|podman|buildah|skopeo|nerdctl|oras|registry|auth|az|oc|cf) login|sshpass|mongo(?:sh|dump|restore)",
        rb"-p[ =]*+",
    ),
    _option(rb"redis-cli", rb"-a[ ]++"),
    _option(rb"curl", rb"-[a-zA-Z]{0,4}[uU][ ]*+|--(?:proxy-)?user[ =]++", after_user=True),
    Rule("password", rb"--password-stdin", _piped_password),
    Rule("password", rb"chpasswd", _piped_login),
    _option(rb"sqlcmd|bcp|osql", rb"-P[ ]*+"),
    _option(rb"ldap(?:search|add|modify|delete|passwd|whoami)", rb"-w[ ]++"),
    _option(rb"gh secret set", rb"(?:-b|--body)[ =]++"),
    Rule("password", rb"htpasswd ", _htpasswd),
    Rule("password", rb"(?:requirepass|masterauth) ", _redis_directive),
    following("password", rb"vault login ", rb"([\w.-]{16,512}+)", looks_generated),
    Rule("password", rb"@(?:tcp[46]?|unix|cloudsql)\(", _dsn_password),
    following("password", rb"jdbc:oracle:\w+:\w+/|sqlplus (?:-\w+ )?\w+/", rb"""([^\s@"']{3,128}+)"""),
    following("password", _PGPASS_LOGIN, rb"(\S{6,512}+)(?![^\r\n])"),
    following("password", _NETRC_LOGIN, rb"""["]?((?<=")[^"\n]{3,512}+|[^\s"'\\]{3,512}+)"""),
    following("password", _BEFORE_SQL_STRING, _SQL_STRING),
    # In lower case it may be code, whose quote closes a string: `'password ' + name`.
    following("password", _BEFORE_LOWER_SQL_STRING, rb"(?![\s,:;.+)\]}])" + _SQL_STRING),
    following("password", _BEFORE_SQL_WORD, _SQL_WORD),
    following("password", rb"""auth=(?:\w*Auth)?\(["'][\w.@-]*["'], ?["']""", rb"""([^"'\n]{6,512}+)"""),
    Rule("password", rb"--from-literal[= ][\w.-]+=", _generated_literal),
    Rule("shell-trace", rb"\n\+{1,4} [a-z./][\w./-]* ", _traced_arguments),
]
