"""Finds text in a record's body, as it reads rather than as JSON spells it."""

import re
from collections.abc import Iterator
from typing import Final

from officer_operator.history.literals import decoded

_MOST: Final = 3
_MARGIN: Final = 50


def excerpts(body: bytes, text: str) -> list[str]:
    """The first few places that hold the text, in any letter case."""
    wanted = re.compile(re.escape(text), re.IGNORECASE)
    found: dict[str, None] = {}
    for value in _values_that_may_hold(body, text):
        if match := wanted.search(value):
            found[" ".join(value[max(match.start() - _MARGIN, 0) : match.end() + _MARGIN].split())] = None
            if len(found) == _MOST:
                break
    return list(found)


def _values_that_may_hold(body: bytes, text: str) -> Iterator[str]:
    """Harnesses escape no plain letter, so the text's longest run of them rules most lines out unparsed."""
    run = max(re.split(r"[^A-Za-z0-9 _.,-]", text), key=len).lower().encode()
    lower = body.lower()
    end = 0
    while end < len(body) and (place := lower.find(run, end)) >= 0:
        start, end = body.rfind(b"\n", 0, place) + 1, body.find(b"\n", place) + 1 or len(body)
        line = body[start:end].decode(errors="replace")
        yield from decoded(line, labels=False) if line.startswith(("{", '"')) else [line]
