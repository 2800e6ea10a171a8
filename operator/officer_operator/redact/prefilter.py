"""One Hyperscan pass over a batch, which tells the rules where to look."""

import threading
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

Hit = tuple[int, int]
"""The index of an expression, and where in its text a match ends."""

# Each text stands on lines of its own, and between them is a byte that UTF-8 never holds.
_SEPARATOR = b"\n\xff\n"

_COMPILE_AFTER_BYTES = 128 * 1024
_LEAST_CHARGE = 128


class Batch:
    def __init__(self, texts: Sequence[bytes]) -> None:
        self.texts = texts
        self.joined = _SEPARATOR.join([b"", *texts, b""])

    def sort(self, hits: list[Hit]) -> dict[int, list[Hit]]:
        """Files hits in the joined bytes under their texts."""
        step = len(_SEPARATOR)
        starts = list(accumulate(map(step.__add__, map(len, self.texts)), initial=step))
        by_text = defaultdict(list)
        for expression, end in hits:
            index = bisect_right(starts, end - 1) - 1
            if index >= 0 and (place := end - starts[index]) <= len(self.texts[index]) + 1:
                by_text[index].append((expression, min(place, len(self.texts[index]))))
        return by_text


class Prefilter:
    def __init__(self, database: Any, scratch: Any = None) -> None:
        self._database = database
        self._scratch = scratch
        self._lock = threading.Lock()  # a scan releases the GIL, and its scratch space is not shared

    @classmethod
    def compile(cls, expressions: Sequence[bytes], *, literal: bool = False) -> "Prefilter":
        import hyperscan

        database = hyperscan.Database()
        database.compile(expressions, ids=range(len(expressions)), literal=literal)
        return cls(database)

    @classmethod
    def load(cls, saved: bytes) -> "Prefilter":
        """Raises ValueError if another processor or version saved it."""
        import hyperscan

        try:
            database = hyperscan.loadb(saved, hyperscan.HS_MODE_BLOCK)
            return cls(database, hyperscan.Scratch(database))
        except hyperscan.error as error:
            raise ValueError("the saved database does not fit") from error

    def save(self) -> bytes:
        import hyperscan

        return hyperscan.dumpb(self._database)

    def scan(self, batch: Batch) -> dict[int, list[Hit]]:
        """The hits of each text that has any."""
        hits: list[Hit] = []
        with self._lock:
            self._database.scan(batch.joined, _collect, 0, hits, self._scratch)
        return batch.sort(hits) if hits else {}


class Literals:
    """A filter of fixed strings. It is compiled only once it has had enough text for that to pay."""

    def __init__(self, literals: list[bytes]) -> None:
        self._literals = literals
        self._unpaid = _COMPILE_AFTER_BYTES
        self._compiled: Prefilter | None = None

    def scan(self, batch: Batch) -> dict[int, list[Hit]]:
        self._unpaid -= max(len(batch.joined), _LEAST_CHARGE)
        if self._unpaid < 0:
            self._compiled = self._compiled or Prefilter.compile(self._literals, literal=True)
            return self._compiled.scan(batch)
        hits = []
        for index, literal in enumerate(self._literals):
            start = batch.joined.find(literal)
            while start >= 0:
                hits.append((index, start + len(literal)))
                start = batch.joined.find(literal, start + 1)
        return batch.sort(hits) if hits else {}


def _collect(expression: int, _start: int, end: int, _flags: int, hits: list[Hit]) -> None:
    hits.append((expression, end))
