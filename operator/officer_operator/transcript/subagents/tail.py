"""Folds the end of a growing file into a state, one complete line at a time."""

from collections.abc import Callable
from typing import Any, ClassVar, Final, Generic, Protocol, TypeVar

import msgspec

from officer_operator.transcript.decoder import MAX_LINE_BYTES, parse
from officer_operator.transcript.files import blocks
from officer_operator.transcript.hosts.source import Source

TAIL_BYTES: Final = 2 << 20

_MAX_BACKLOG: Final = 2 * MAX_LINE_BYTES
_ANCHOR_BYTES: Final = 4096


class Fold(Protocol):
    parser: ClassVar[msgspec.json.Decoder[Any]]

    def add(self, row: Any) -> None: ...


State = TypeVar("State", bound=Fold)


class Tail(Generic[State]):
    def __init__(self, source: Source, new_state: Callable[[], State]) -> None:
        self.source = source
        self.state = new_state()
        self.modified = 0
        self.starts = 0
        """Goes up when the file turns out to be replaced or truncated."""
        self._new_state = new_state
        self._inode: int | None = None
        self._size = 0
        self._end = 0
        self._anchor = hash(b"")

    def advance(self) -> State:
        anchor = self.source.read(max(0, self._end - _ANCHOR_BYTES), min(self._end, _ANCHOR_BYTES))
        same_file = anchor.inode == self._inode and hash(anchor.data) == self._anchor
        if not same_file or anchor.size - self._end > _MAX_BACKLOG:
            self.state, self._inode = self._new_state(), anchor.inode
            self.starts += 1
            self._end = max(0, anchor.size - TAIL_BYTES)
            self._fold(anchor.size)
        elif (anchor.size, anchor.modified) != (self._size, self.modified):
            self._fold(anchor.size)
        self._size, self.modified = anchor.size, anchor.modified
        return self.state

    def _fold(self, size: int) -> None:
        """A first line that the tail's start cuts is no JSON, and drops out like any unreadable one."""
        position = self._end

        def read(length: int) -> bytes:
            nonlocal position
            data = self.source.read(position, min(length, size - position)).data
            position += len(data)
            return data

        for block in blocks(read, self._end):
            for line in block.data.split(b"\n"):
                if line and (row := parse(line, self.state.parser)) is not None:
                    self.state.add(row)
            self._end = block.end
        anchor = self.source.read(max(0, self._end - _ANCHOR_BYTES), min(self._end, _ANCHOR_BYTES))
        self._anchor = hash(anchor.data)
