"""Turns the bytes of complete lines into `Line`s. Each harness supplies what one record means.

A line's events depend only on the file's first line and the LOOK_BACK lines before it. So a decoder that
is fed just those gives the same events as one that read the file from its start, and positions stay stable.
"""

import io
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Final, Generic, NamedTuple, TypeVar

import msgspec

from officer_operator.transcript.events import CORRUPT, MAX_EVENTS_PER_LINE, TOO_LONG, Event, Line, Record

LOOK_BACK: Final = 50_000
MAX_LINE_BYTES: Final = 20 << 20
"""Decoding a line can take eight times its size, which must fit a sidecar's 256 MiB."""

_MAX_UNKNOWN_TYPES: Final = 100
_MAX_TOKENS: Final = 1 << 31
_UNREADABLE: Final = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
_ESCAPES: Final = re.compile(r"\\(?:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f][0-9a-f]{2}))", re.IGNORECASE)
_PADDING: Final = "\ufeff\0 \t\r\n"
_ANY: Final = msgspec.json.Decoder()

Row = TypeVar("Row")


@dataclass(frozen=True)
class Options:
    whole: bool = False
    """Keep what is never forwarded: injected text, and the whole input of a call that has a target."""
    sidechains: bool = False
    """Read a sub-agent's records too."""
    deliveries: bool = False
    """Give channel deliveries as DELIVERY events."""


def parse(line: bytes | memoryview | str, parser: msgspec.json.Decoder[Any] = _ANY) -> Any:
    """A line's JSON, mended if it has bad UTF-8, a lone surrogate or a BOM. None if it is beyond repair."""
    try:
        return parser.decode(line)
    except _UNREADABLE:
        text = line if isinstance(line, str) else str(line, "utf-8", "replace")
    try:
        return parser.decode(
            _ESCAPES.sub(lambda found: "\ufffd" if found[1] else found[0], text).strip(_PADDING)
        )
    except _UNREADABLE:
        return None


class Recent:
    """Remembers keys for LOOK_BACK lines, in bounded memory."""

    def __init__(self) -> None:
        self._young: dict[int, int] = {}
        self._old: dict[int, int] = {}
        self._turnover = LOOK_BACK

    def repeats(self, key: object, number: int) -> bool:
        """Notes the key at line `number`, and says whether a recent line had it too."""
        if number > self._turnover:  # so no young key is more than LOOK_BACK lines old
            self._old, self._young, self._turnover = self._young, {}, number + LOOK_BACK
        digest = hash(key)
        young = self._young
        repeated = digest in young or (digest in self._old and number - self._old[digest] <= LOOK_BACK)
        young[digest] = number
        return repeated

    def forget(self, key: object) -> None:
        self._young.pop(hash(key), None)
        self._old.pop(hash(key), None)


class Decoder(ABC, Generic[Row]):
    """Reads one transcript, in order."""

    parser: ClassVar[msgspec.json.Decoder[Any]]
    """Parses a line into a `Row`: a struct with only the fields that matter, since skipping is fast."""
    conversation_types: ClassVar[frozenset[str]] = frozenset()
    """A record of such a `type` that does not fit `Row` is corrupt. Any other is merely unknown."""

    def __init__(self, options: Options | None = None) -> None:
        self.options = options or Options()
        self.unknown: Counter[str] = Counter()
        """How many records of each type that we do not know were passed over."""
        self.number = 0
        """How many lines were fed."""

    @abstractmethod
    def read(self, row: Row, end: int) -> Line | None:
        """What a record says, or None if it has neither events nor tokens."""

    def link(self, row: Row, record: Record) -> None:
        """Sets the record's place in the conversation's tree."""

    def rest(self, end: int) -> Line | None:
        """What still waits for a later line, in a file that is known to be over at `end`."""
        return None

    def lines(self, data: bytes, start: int = 0) -> list[Line]:
        """The lines that have events, tokens or a fault. `data` lies at offset `start`.

        An unfinished last line is left alone: feed it again once it has its newline.
        """
        lines = []
        read, end = self.read, start
        for raw, row in self._rows(data):
            self.number += 1
            end += len(raw)
            line = self._misfit(raw, end) if row is None else read(row, end)
            if line is not None:
                lines.append(line)
        return lines

    def records(self, data: bytes, start: int = 0) -> list[Record]:
        """As `lines`, with each one's links, and with the silent records that a chain passes through."""
        records = []
        end = start
        for raw, row in self._rows(data):
            self.number += 1
            end += len(raw)
            line = self._misfit(raw, end) if row is None else self.read(row, end)
            record = Record(*msgspec.structs.astuple(line)) if line else Record(end)
            if row is not None:
                self.link(row, record)
            if line or record.id:
                records.append(record)
        return records

    def skip(self, end: int) -> Line:
        """Stands in for a line over MAX_LINE_BYTES."""
        self.number += 1
        return Line(end, fault=TOO_LONG)

    def count_unknown(self, name: object) -> None:
        name = str(name)[:64]
        self.unknown[name if name in self.unknown or len(self.unknown) < _MAX_UNKNOWN_TYPES else "…"] += 1

    def _rows(self, data: bytes) -> Iterator[tuple[bytes, Row | None]]:
        """All lines are parsed before any is read, which is faster than taking turns."""
        raws = _split(data)
        try:
            rows = list(map(self.parser.decode, raws))
        except _UNREADABLE:
            rows = [parse(raw, self.parser) for raw in raws]
        return zip(raws, rows, strict=True)

    def _misfit(self, raw: bytes, end: int) -> Line | None:
        if not raw.decode(errors="replace").strip(_PADDING):
            return None
        value = parse(raw)
        name = value.get("type") if isinstance(value, dict) else None
        if isinstance(name, str) and name not in self.conversation_types:
            self.count_unknown(name)
            return None
        return Line(end, fault=CORRUPT)


class Block(NamedTuple):
    """Complete lines. Without `data`, one line over MAX_LINE_BYTES."""

    start: int
    end: int
    data: bytes

    def decode(self, decoder: Decoder[Any]) -> list[Line]:
        return decoder.lines(self.data, self.start) if self.data else [decoder.skip(self.end)]


def line_of(end: int, at: int | None, events: list[Event], tokens: int = 0) -> Line | None:
    if len(events) > MAX_EVENTS_PER_LINE:
        return Line(end, fault=TOO_LONG)
    if 0 < tokens <= _MAX_TOKENS:
        return Line(end, at, events or None, tokens)
    return Line(end, at, events) if events else None


def _split(data: bytes) -> list[bytes]:
    """The complete lines. Only 0x0A ends one."""
    lines = io.BytesIO(data).readlines()
    return lines if data.endswith(b"\n") else lines[:-1]
