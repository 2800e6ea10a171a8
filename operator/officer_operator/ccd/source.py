"""What the ccd needs of a conversation, whether it lies in a file or in a database."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from os import stat_result
from typing import Final, NamedTuple, Protocol

from officer_operator.transcript.decoder import Block
from officer_operator.transcript.hosts.folder import Parts

_MAX_ID_CHARACTERS: Final = 128


class Conversation(NamedTuple):
    id: str
    path: Parts
    written: float
    """Unix seconds."""
    size: int
    """The position of its end."""


class Span(NamedTuple):
    """The times of a conversation's first and last lines, in Unix milliseconds. 0 is unknown."""

    first: int
    last: int

    def surrounds(self, other: "Span") -> bool:
        return 0 < self.first < other.first <= other.last < self.last


class Source(Protocol):
    """An open conversation. Positions are those of `Line.end`."""

    size: int

    def blocks(self, start: int, stop: int) -> Iterator[Block]:
        """The complete lines between two positions."""

    def unsettled(self) -> Iterator[Block]:
        """The lines past `size` as they stand, from the first that can still change."""

    def context(self, position: int) -> Iterator[Block]:
        """What a new decoder must be fed before it reads on from a position."""

    def line_end(self, position: int) -> int | None:
        """The first line end after a position."""

    def tail(self, size: int) -> int:
        """The first line boundary within the last `size` bytes, else the end of the last complete line."""

    def fingerprint(self, position: int) -> str:
        """Stands for the content before a position."""


class Store(Protocol):
    """The conversations of one harness under one root."""

    patterns: list[Parts]
    """The files that they lie in."""
    recheck_seconds: tuple[float, ...]
    """How long after a write to look again, where what was written does not show at once."""

    def conversations(self, files: Mapping[Parts, stat_result]) -> dict[str, Conversation]: ...

    def span(self, conversation: Conversation) -> Span | None:
        """None if it is a sub-agent's, or has no complete line."""

    def open(self, conversation: Conversation) -> AbstractContextManager[Source]:
        """Raises OSError if it is gone or unreadable."""


def is_session_id(text: str) -> bool:
    """Whether it can travel in a reply and come back in a query."""
    return 0 < len(text) <= _MAX_ID_CHARACTERS and text.isprintable()


def digest(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=12).hexdigest()
