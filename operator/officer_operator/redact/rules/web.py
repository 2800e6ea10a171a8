"""Secrets in URLs and HTTP headers."""

import re
from collections.abc import Iterator

from officer_operator.redact.findings import Span
from officer_operator.redact.rules.literals import literal_at, may_be_secret, whole_value_end
from officer_operator.redact.rules.rule import Rule, following
from officer_operator.redact.views import decode_text
from officer_operator.redact.words import is_placeholder, looks_random

_MAX_LOGIN = 4096
_URL_TOKEN = re.compile(rb"([\w.~%-]{16,}+)(?::(?:x-oauth-basic)?)?@")
# A password may hold a bare @ or /. It ends at the first @ that a whole host follows.
_URL_PASSWORD = re.compile(rb"""[^\s/:"'<>]*+:([^\s"'`]+?)@(?![^\s/?,"'`@]*+@|\w*+/[^\s/,"'`@]++@)""")
_PORT_AND_PATH = re.compile(rb"\d{2,5}[/?,](?![\w/+]{30})")


def _url_login(data: bytes, at: int) -> Iterator[Span]:
    scheme = data.rfind(b"://", max(0, at - _MAX_LOGIN), at)
    if scheme < 0:
        return
    start, stop = scheme + 3, at + 256
    if (token := _URL_TOKEN.match(data, start, stop)) and looks_random(token[1]):
        yield token.span(1)
        return
    login = _URL_PASSWORD.match(data, start, stop)
    if login and not (is_placeholder(login[1]) or _PORT_AND_PATH.match(login[1])):
        yield login.span(1)


_SCHEME = re.compile(
    rb"""(?:\\{0,7}["'`]\]?[ \t]?(?:=>|[:=,])|[ \t]?[:=])[ \t]{0,40}+f?\\{0,7}["'`]?([\w-]{3,20}+[ ]{1,9}+)?"""
)
_PARAMETERS = re.compile(rb"""(?>(?:\w{1,40}+=(?:"[^"\n]*+"|[^\s,"'=]++),?[ ]?)+)""")
_NAME_OR_WORD = re.compile(rb"[A-Za-z_.]+|[A-Z]?[a-z]+[-:][A-Z]?[a-z]+")


def _authorization(data: bytes, at: int) -> Iterator[Span]:
    if not (scheme := _SCHEME.match(data, at)):
        return
    value = literal_at(data, scheme.end())
    certain = (scheme[1] or b"").lower().strip() in (b"bearer", b"basic") and re.fullmatch(
        rb"[a-z]{12,}", value.text
    )
    if scheme[1] and (parameters := _PARAMETERS.match(data, value.start)):
        yield value.start, value.start + len(parameters[0].rstrip(b", "))
    elif may_be_secret(value.text) and b" " not in value.text and (certain or _is_credential(value.text)):
        yield value.start, whole_value_end(data, value.start, value.end)


def _is_credential(word: bytes) -> bool:
    if re.search(rb"[()\[\]{}]|://", word):
        return False
    return not _NAME_OR_WORD.fullmatch(word) or looks_random(word)


_COOKIE_HEADER = re.compile(rb"""\\{0,7}["']?[:=]?[ \t]{0,9}+\\{0,7}["']?""")
_COOKIE = re.compile(
    rb"""([\w.%-]{1,100}+)=("[^"\s]++"|[^\s;"'\\]*+)(?:;[ ]?(?>(?:(?i:secure|httponly);[ ]?)*))?"""
)
_COOKIE_ATTRIBUTES = (b"path", b"domain", b"expires", b"max-age", b"samesite")
_MAX_HEADER = 16384


def _cookies(data: bytes, at: int) -> Iterator[Span]:
    header = _COOKIE_HEADER.match(data, at - 1)
    at = header.end() if header else at
    stop = at + _MAX_HEADER
    while (cookie := _COOKIE.match(data, at, stop)) and not cookie[1].lower().endswith(b"cookie"):
        name, value = cookie.groups()
        if name.lower() not in _COOKIE_ATTRIBUTES and len(value) >= 6 and not is_placeholder(value):
            yield cookie.span(2)
        at = cookie.end()


RULES = [
    following(
        "webhook",
        rb"hooks\.slack\.com/(?:services|workflows|triggers)/|discord(?:app)?\.com/api/webhooks/",
        rb"([\w/-]{20,512}+)",
        looks_random,
    ),
    Rule("url-password", rb"://[^\s/:@\xff]*(?::[^\s@\xff]*|@[^\s/:\xff]*:[^\s@\xff]*)?@", _url_login),
    Rule("authorization", rb"(?i)authorization", _authorization),
    following(
        "authorization", rb"(?i)bearer[ \t]", rb"[ \t]{0,8}+([\w.~+/|:-]{12,512}=*+)(?<![.:])", _is_credential
    ),
    following(
        "authorization",
        rb"(?i)basic ",
        rb"([A-Za-z0-9+/]{8,512}+={0,2})",
        lambda word: b":" in decode_text(word),
    ),
    Rule("cookie", rb"""(?i)cookie[:"'\\ ]""", _cookies),
    following(
        "signature",
        rb"(?i)[?&;](?:[\w-]{0,12}signature|sig|jwt|code|hmac|sessionid|sid)=",
        rb"([\w%+/.~=-]{8,512}+)",
        looks_random,
    ),
]
