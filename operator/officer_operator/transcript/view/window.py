"""The decoded records at the end of a file. An append costs the decoding of its own lines only."""

from bisect import bisect_right
from typing import Any, Final

from officer_operator.transcript.decoder import Decoder
from officer_operator.transcript.events import TOO_LONG, Record
from officer_operator.transcript.view.cursor import CONTEXT_BYTES

WINDOW_BYTES: Final = 2 << 20


class Window:
    def __init__(self, decoder: Decoder[Any], start: int, data: bytes) -> None:
        """`data` lies at offset `start`, which may be in the middle of a line."""
        self._decoder = decoder
        first = data.find(b"\n") + 1 if start else 0
        complete = data.rfind(b"\n") + 1
        self.records = decoder.records(data[first:complete], start + first)
        taken = complete if complete or not start else len(data)
        self.end = start + taken
        self.context = data[:taken][-CONTEXT_BYTES:]
        """The bytes just before `end`."""

    def append(self, data: bytes, limit: int) -> int:
        """Decodes the lines that follow `end`, until they hold `limit` events. Returns the bytes taken."""
        taken = 0
        while limit > 0 and (end := data.find(b"\n", taken) + 1):
            if not taken and self.context[-1:] not in (b"", b"\n"):
                records = [Record(self.end + end, fault=TOO_LONG)]
            else:
                records = self._decoder.records(data[taken:end], self.end + taken)
            self.records += records
            limit -= sum(len(record.events or ()) + bool(record.fault) for record in records)
            taken = end
        self.pass_over(data[:taken])
        return taken

    def pass_over(self, data: bytes) -> None:
        """Moves on without decoding. A line that is left unfinished will count as too long."""
        self.end += len(data)
        self.context = (self.context + data[-CONTEXT_BYTES:])[-CONTEXT_BYTES:]

    def trim(self) -> None:
        del self.records[: bisect_right(self.records, self.end - WINDOW_BYTES, key=lambda record: record.end)]
