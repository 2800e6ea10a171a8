"""The events that were read and not yet settled, and the checkpoint that trails them."""

from bisect import bisect_right
from collections import deque
from itertools import accumulate
from typing import Final

from officer_operator.forward.checkpoint import Checkpoint
from officer_operator.forward.tail import Entry, Item, Mark
from officer_operator.wire.hq import MAX_BODY_BYTES, MAX_EVENTS

FULL_BUDGET: Final = MAX_BODY_BYTES * 7 // 8
"""Leaves room for escapes. A batch that needs more is split, like one that HQ refuses."""
_EVENT_OVERHEAD: Final = 90  # seq, at, kind and punctuation
_ENTRY_BYTES: Final = 400  # its objects, without their texts
_REDACTED_AT_ONCE: Final = 2000


class Outbox:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint = checkpoint
        self._entries: list[Entry] = []
        self._marks: deque[tuple[int, Mark]] = deque()
        """Each with the number of entries that ever came before it."""
        self._settled = 0
        self._weighed = self._weight = 0

    @property
    def pending(self) -> int:
        return len(self._entries)

    def weight(self) -> int:
        """Roughly the memory that the entries take. Each is weighed once, and only if this is asked."""
        self._weight += _weigh(self._entries[self._weighed :])
        self._weighed = self.pending
        return self._weight

    def add(self, items: list[Item]) -> None:
        for item in items:
            if isinstance(item, Entry):
                self._entries.append(item)
            else:
                self._marks.append((self._settled + len(self._entries), item))
        self._apply_marks()

    def segment(self, most: int | None = None) -> list[Entry]:
        """The entries up to the next restart."""
        end = next((place - self._settled for place, mark in self._marks if mark.restart), self.pending)
        return self._entries[: min(end, most or end)]

    def unredacted(self) -> list[Entry]:
        """Nothing while the next batch is ready: redaction is cheaper in bulk."""
        if None not in [entry.text for entry in self.segment(MAX_EVENTS)]:
            return []
        return [entry for entry in self.segment(_REDACTED_AT_ONCE) if entry.text is None]

    def forget_redactions(self) -> None:
        for entry in self._entries:
            entry.text = None

    def batch(self, budget: int) -> list[Entry]:
        """As many of the first entries as fit in `budget` bytes, and at least one."""
        entries = self.segment(MAX_EVENTS)
        return entries[: max(1, bisect_right(list(accumulate(sizes(entries))), budget))]

    def settle(self, count: int, posted: bool) -> None:
        """Removes the first `count` entries."""
        while count:
            run = min(count, self._marks[0][0] - self._settled) if self._marks else count
            through = self._entries[run - 1].position
            self.checkpoint = self.checkpoint.settled(through, run if posted else 0, 0 if posted else run)
            weighed = min(run, self._weighed)
            self._weight -= _weigh(self._entries[:weighed])
            self._weighed -= weighed
            del self._entries[:run]
            self._settled += run
            count -= run
            self._apply_marks()

    def close_at(self, closes: int) -> None:
        """Withdraws what turns out to lie after the claim's end."""
        kept = [entry.judged_at < closes for entry in self._entries]
        kept_before = list(accumulate(kept, initial=self._settled))
        self._entries = [entry for entry, keep in zip(self._entries, kept, strict=True) if keep]
        self._marks = deque((kept_before[place - self._settled], mark) for place, mark in self._marks)
        self._weighed = self._weight = 0
        self._apply_marks()

    def _apply_marks(self) -> None:
        while self._marks and self._marks[0][0] == self._settled:
            self.checkpoint = self._marks.popleft()[1].applied_to(self.checkpoint)


def _weigh(entries: list[Entry]) -> int:
    events = (entry.event for entry in entries)
    texts = (text for x in events for text in (x.text, x.target, x.input, x.output))
    # Not getsizeof, which changes once a text has been encoded.
    return len(entries) * _ENTRY_BYTES + sum(len(text) * (1 if text.isascii() else 4) for text in texts)


def sizes(entries: list[Entry]) -> list[int]:
    """Roughly what each takes in a request."""
    texts = [entry.text or "" for entry in entries]
    return [_EVENT_OVERHEAD + len(text if text.isascii() else text.encode()) for text in texts]
