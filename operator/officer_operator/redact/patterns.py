"""Regular expressions that others wrote. RE2 runs them, since it never backtracks."""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

from officer_operator.errors import OfficerError

MAX_PROGRAM_SIZE = 5000
"""RE2 instructions. A byte of text costs at most one step of each."""
_EXACT_MATCHES = 256
_WINDOW = 2048


class Pattern(NamedTuple):
    name: str
    regex: str


class PatternError(OfficerError):
    """A user's pattern cannot be used."""


def check_pattern(regex: str) -> None:
    """Raises PatternError, naming the cause, unless the redactor can run this expression."""
    compile_by_line(regex)


def compile_by_line(regex: str) -> Any:
    """As in grep, `^` and `$` are a line's ends."""
    compile_pattern(regex)  # so that an error quotes what the user wrote
    return compile_pattern(f"(?m){regex}")


def line_matches(regex: Any, data: bytes) -> Iterator[Any]:
    """RE2's `$` knows no CRLF."""
    yield from matches(regex, data)
    if b"$" in regex.pattern and b"\r\n" in data:
        yield from matches(regex, data.replace(b"\r\n", b"\n\n"))


@functools.lru_cache(maxsize=256)
def compile_pattern(regex: str) -> Any:
    compiled = compile_regex(regex)
    if compiled.programsize > MAX_PROGRAM_SIZE:
        raise PatternError(
            f"the expression is too large: {compiled.programsize} RE2 instructions, "
            f"and the limit is {MAX_PROGRAM_SIZE}"
        )
    if compiled.search(b""):
        raise PatternError("the expression matches the empty text: it must need at least one character")
    return compiled


def compile_regex(regex: str, *, latin1: bool = False) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    options.max_mem = 2 << 20
    if latin1:
        options.encoding = re2.Options.Encoding.LATIN1
    try:
        return re2.compile(regex.encode(errors="replace"), options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        raise PatternError(f"not an RE2 expression (no look-around or back-references): {cause}") from None


def matches(regex: Any, data: bytes) -> Iterator[Any]:
    """Every match, in linear time.

    One search is linear, but each may read to the end of the text (`a.*b|a`). So after the first few
    hundred, a search sees only a window, which grows for as long as its match does.
    """
    position = count = 0
    window = _WINDOW
    while position < len(data):
        stop = len(data) if count < _EXACT_MATCHES else min(position + window, len(data))
        match = regex.search(data, position, stop)
        if stop < len(data):
            if match is None or match.start() > stop - window // 2:
                position = stop - window // 2
                continue
            if match.end() > stop - 4:  # the window may end inside a character
                window *= 2
                continue
        if match is None:
            return
        yield match
        position, count, window = max(match.end(), position + 1), count + 1, _WINDOW
