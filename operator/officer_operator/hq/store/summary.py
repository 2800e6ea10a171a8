"""A transcript's counts and timeline. They are kept as events come and go, so no page has to count."""

from collections.abc import Iterable
from typing import Final

from msgspec import Struct

MARKS: Final = {
    "user": 1,
    "assistant": 2,
    "tool_use": 4,
    "tool_result": 8,
    "system": 16,
    "error": 32,
    "redacted": 64,
}
"""What an event can be filtered by, as the bits that are stored with it."""
ERROR_PREFIXES: Final = {"tool_result": "[error] ", "system": "API error: "}
MAX_BINS: Final = 120


def marks_of(kind: str, text: str) -> int:
    failed = kind in ERROR_PREFIXES and text.startswith(ERROR_PREFIXES[kind])
    return MARKS[kind] | failed * MARKS["error"] | ("[redacted:" in text) * MARKS["redacted"]


class Bin(Struct, array_like=True, gc=False):
    first_seq: int
    events: int = 0
    errors: int = 0


class Summary(Struct):
    by_marks: dict[int, int] = {}
    bin_ms: int = 250
    bins: dict[int, Bin] = {}
    """By time divided by `bin_ms`, which doubles whenever the transcript outgrows MAX_BINS."""

    def count(self, mark: str) -> int:
        return sum(count for marks, count in self.by_marks.items() if marks & MARKS[mark])

    def tally(self, events: Iterable[tuple[int, int, int]], change: int) -> None:
        """Counts (seq, at, marks) in, with a change of 1, or out, with -1."""
        for seq, at, marks in events:
            self.by_marks[marks] = self.by_marks.get(marks, 0) + change
            slot = at // self.bin_ms
            found = self.bins.get(slot) or self.bins.setdefault(slot, Bin(seq))
            found.events += change
            if marks & MARKS["error"]:
                found.errors += change
            if not found.events:
                del self.bins[slot]
        while self.bins and max(self.bins) - min(self.bins) >= MAX_BINS:
            self._widen()

    def _widen(self) -> None:
        wider: dict[int, Bin] = {}
        for slot, half in self.bins.items():
            whole = wider.setdefault(slot // 2, Bin(half.first_seq))
            whole.first_seq = min(whole.first_seq, half.first_seq)
            whole.events += half.events
            whole.errors += half.errors
        self.bins = wider
        self.bin_ms *= 2
