"""Control characters, which could hide or reorder text on a page, or command a terminal."""

import re
from typing import Final

_CONTROL: Final = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def spelled_out(text: str) -> str:
    """Each as its escape, such as `\\x1b`. Newlines and tabs stay."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)
