"""Users' own patterns, run by RE2, which never backtracks."""

import functools
from typing import Any, NamedTuple

from officer_operator.errors import OfficerError


class Pattern(NamedTuple):
    name: str
    regex: str


class PatternError(OfficerError):
    """A user's pattern cannot be used."""


def check_pattern(regex: str) -> None:
    """Raises PatternError, naming the cause, unless the redactor can run this expression."""
    compile_pattern(regex)


@functools.lru_cache(maxsize=256)
def compile_pattern(regex: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        compiled = re2.compile(regex.encode(errors="replace"), options)
    except re2.error as error:
        raise PatternError(f"not an RE2 expression: {error.args[0].decode(errors='replace')}") from None
    if compiled.search(b""):
        raise PatternError("the expression matches the empty text")
    return compiled
