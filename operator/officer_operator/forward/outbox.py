"""The events that were read and not yet settled, and the checkpoint that trails them."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import Final

import msgspec

from officer_operator.forward.checkpoint import Checkpoint
from officer_operator.forward.tail import Entry, Item, Mark
from officer_operator.wire.hq import MAX_BODY_BYTES, MAX_EVENTS

FULL_BUDGET: Final = MAX_BODY_BYTES - 1024
_EVENT_OVERHEAD: Final = 100  # seq, at, kind and punctuation


class Outbox:
    """The first item, if there is any, is always an entry: a mark is applied as soon as it comes up."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint = checkpoint
        self.pending = 0
        self._items: deque[Item] = deque()

    def add(self, items: list[Item]) -> None:
        self._items.extend(items)
        self.pending += sum(type(item) is Entry for item in items)
        self._apply_marks()

    def segment(self) -> Iterator[Entry]:
        """The entries up to the next restart."""
        for item in self._items:
            if isinstance(item, Entry):
                yield item
            elif item.restart:
                return

    def unredacted(self) -> list[Entry]:
        """Nothing while the next batch is ready: redaction is cheaper in bulk."""
        if all(entry.text is not None for entry in islice(self.segment(), MAX_EVENTS)):
            return []
        return [entry for entry in self.segment() if entry.text is None]

    def forget_redactions(self) -> None:
        for item in self._items:
            if isinstance(item, Entry):
                item.text = None

    def batch(self, budget: int) -> list[Entry]:
        """As many of the first entries as fit in `budget` bytes, and at least one."""
        batch: list[Entry] = []
        for entry in islice(self.segment(), MAX_EVENTS):
            budget -= entry.size
            if budget < 0 and batch:
                break
            batch.append(entry)
        return batch

    def settle(self, count: int, posted: bool) -> None:
        """Removes the first `count` entries."""
        self.pending -= count
        while count:
            run = through = 0
            while run < count and self._items and isinstance(first := self._items[0], Entry):
                self._items.popleft()
                run, through = run + 1, first.position
            self.checkpoint = self.checkpoint.settled(through, run if posted else 0, 0 if posted else run)
            self._apply_marks()
            count -= run

    def close_at(self, closes: int) -> None:
        """Withdraws what turns out to lie after the claim's end."""
        kept = [item for item in self._items if isinstance(item, Mark) or item.judged_at < closes]
        self._items.clear()
        self.pending = 0
        self.add(kept)

    def _apply_marks(self) -> None:
        while self._items and isinstance(first := self._items[0], Mark):
            self._items.popleft()
            self.checkpoint = first.applied_to(self.checkpoint)


def fill_in(entries: list[Entry], texts: list[str]) -> None:
    for entry, text in zip(entries, texts, strict=True):
        entry.text, entry.size = text, len(msgspec.json.encode(text)) + _EVENT_OVERHEAD
