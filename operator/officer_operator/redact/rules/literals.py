"""Where a value ends, whether it is quoted or bare."""

import re
from typing import NamedTuple

from officer_operator.redact.words import is_path, is_placeholder

SAMPLE = 512
"""A longer value is judged by this many bytes, and masked to its end."""

_QUOTED = re.compile(
    rb"""(?x) [bru$]?
    (?: "((?>(?:[^"\\\n]|\\.){0,4096})) | '([^'\n]{0,4096}+) | `([^`\n]{0,4096}+)
      | \\{1,7}["']((?>(?:[^\\\n]|\\{1,7}+[^"'\\\n]){0,4096})) )"""
)
# Up to a space, a closing quote, an escaped line break or a cut.
_BARE = re.compile(rb"""(?>(?:[^\s"'`\\\0\x1b\xe2]++|["'`](?=\w)|\\(?![nrt"'\\])|\xe2(?!\x80\xa6))*)""")
_NEXT_FIELD = re.compile(rb"[&;,][A-Za-z_][\w .-]{1,30}=(?!=|$)|;[A-Z][a-z]+$|</|\.\.\.$")
_URL = re.compile(rb"[a-z][a-z0-9+.-]*://")


class Literal(NamedTuple):
    start: int
    text: bytes
    quoted: bool

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def literal_at(data: bytes, start: int) -> Literal:
    if quoted := _QUOTED.match(data, start):
        group = quoted.lastindex or 0
        return Literal(quoted.start(group), quoted[group], True)
    text = data[start : run_end(_BARE, data, start, start + SAMPLE)]
    if len(text) < SAMPLE and not text.isalnum() and not is_placeholder(text):
        text = _NEXT_FIELD.split(text, maxsplit=1)[0].rstrip(b".,;:)]}")
    return Literal(start, text, False)


def whole_value_end(data: bytes, start: int, end: int) -> int:
    return run_end(_BARE, data, end, len(data)) if end - start >= SAMPLE else end


def run_end(run: re.Pattern[bytes], data: bytes, start: int, stop: int) -> int:
    """How far an expression reaches from `start`."""
    match = run.match(data, start, stop)
    return match.end() if match else start


def run_before(run: re.Pattern[bytes], data: bytes, end: int, limit: int) -> bytes:
    """What an expression, read backwards from `end`, takes of the `limit` bytes before it."""
    window = data[max(0, end - limit) : end]
    return window[len(window) - run_end(run, window[::-1], 0, limit) :]


def may_be_secret(value: bytes) -> bool:
    """A URL is none, as its password has a rule of its own."""
    return len(value) >= 6 and not (is_placeholder(value) or _URL.match(value) or is_path(value))
