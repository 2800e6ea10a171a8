"""Who is reading, so that a stopping ccd knows whom to wait for."""

from dataclasses import dataclass
from typing import Final

PRESENT_SECONDS: Final = 300

_MAX_READERS: Final = 1000


@dataclass
class Reader:
    seen: float
    turn: int
    """The turn of the succession that it has come to."""
    done: bool = False
    """It has left, or has everything of a stopping ccd."""


class Readers:
    """By name. All plain readers share the empty one."""

    def __init__(self) -> None:
        self._readers: dict[str, Reader] = {}

    def arrive(self, name: str, now: float) -> Reader:
        # An unknown name is most likely a known reader that has restarted.
        reader = self._readers.pop(name, None) or Reader(
            now, max((other.turn for other in self._readers.values()), default=0)
        )
        reader.seen, reader.done = now, False
        self._readers[name] = reader
        if len(self._readers) > _MAX_READERS:
            del self._readers[next(iter(self._readers))]
        return reader

    def awaited(self, now: float) -> int:
        return sum(not one.done and now - one.seen < PRESENT_SECONDS for one in self._readers.values())
