"""A key that a cut has made too short for its own rule. It is judged by its shape, never by its value."""

import re
from collections.abc import Iterator

from officer_operator.redact.findings import Span
from officer_operator.redact.rules.literals import SAMPLE, run_before
from officer_operator.redact.rules.names import Hint, hint
from officer_operator.redact.rules.rule import Rule
from officer_operator.redact.rules.tokens import KNOWN_PREFIX
from officer_operator.redact.text import ELLIPSIS
from officer_operator.redact.words import is_path, is_placeholder, looks_random

CUT = "cut"
MARK = ELLIPSIS.encode()

_WORD = re.compile(rb"""[^\s"'`\x80-\xff]*+""")
_LABEL = re.compile(rb"[(\[{<*]*+(?:([A-Za-z_-]{2,40}+)(?:=(?!=|$)|:(?!//)|\())?")
_URL_PASSWORD = re.compile(rb"://[^/:]*+:(?!\d{1,5}(?:/|$))([^@]++)$")
_QUERY_VALUE = re.compile(rb"[?&][\w-]++=([^&]*+)$")
_NUMBER = re.compile(rb"\d{1,7}|v?\d++[.,:%/-][\d.,:%/TZ-]{0,24}[a-zA-Z]{0,2}|\d{1,4}[a-zA-Z]{1,2}")
_TOO_SHORT_TO_TELL = re.compile(rb"[A-Za-z][a-z]{0,6}|[A-Z]{1,7}|\w{1,7}[.,;:!?)]+")


def _cut_word(data: bytes, at: int) -> Iterator[Span]:
    end = at - len(MARK)
    word = run_before(_WORD, data, end, end - max(0, data.rfind(MARK, 0, end)))
    size = len(word) if len(word) > SAMPLE and looks_random(word) else len(_secret_tail(word[-SAMPLE:]))
    if size:
        yield end - size, end


def _secret_tail(word: bytes) -> bytes:
    if password := _URL_PASSWORD.search(word):
        return password[1]
    label = _LABEL.match(word)
    name = label[1] or b"" if label else b""
    if label and not (len(name) > 5 and looks_random(name)):
        word = word[label.end() :]
    if b"://" in word or is_path(word):
        value = _QUERY_VALUE.search(word)
        word = value[1] if value else b""
    elif hint(name) >= Hint.TOKEN and not is_placeholder(word):
        return word
    if prefix := KNOWN_PREFIX.search(word):
        return word if looks_random(word[: prefix.start()]) else word[prefix.start() :]
    return word if _is_token_like(word) else b""


def _is_token_like(word: bytes) -> bool:
    if len(word) < 4 or is_placeholder(word) or _NUMBER.fullmatch(word) or _TOO_SHORT_TO_TELL.fullmatch(word):
        return False
    if word.endswith(word[-1:] * 10):  # padding, or a ruled line
        return False
    return looks_random(word) or bool(
        len(word) >= 8 and re.search(rb"\d", word) and not re.search(rb"[./]", word)
    )


RULES = [Rule(CUT, rb"[^\s\x80-\xff]\xe2\x80\xa6", _cut_word)]
