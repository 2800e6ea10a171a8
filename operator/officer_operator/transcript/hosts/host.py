"""What a host is asked, and what it answers."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Final, NamedTuple, Protocol

from officer_operator.errors import OfficerError
from officer_operator.transcript.harness import Harness

READ_CAP: Final = 4 << 20


class Missing(OfficerError):
    def __init__(self, path: object) -> None:
        super().__init__(f"{path}: no such file")


class Refused(OfficerError):
    """An agent controls its harness's folder, so nothing in it may lead us elsewhere."""

    def __init__(self, path: object) -> None:
        super().__init__(
            f"{path} is refused: only regular files in the harness's folder are read, no symlinks"
        )


class Search(NamedTuple):
    harness: Harness
    root: str | None
    """In place of the harness's usual home."""
    globs: tuple[str, ...]


class File(NamedTuple):
    path: str
    """Relative to the home."""
    size: int
    modified: int
    """Unix milliseconds."""


class Listing(NamedTuple):
    home: str
    files: list[File]


class Chunk(NamedTuple):
    """Some bytes of a file, and how the file stood when they were read."""

    start: int
    data: bytes
    size: int
    modified: int
    inode: int


class Host(Protocol):
    def search(self, searches: Sequence[Search]) -> list[Listing]:
        """One listing for each search, all in one round trip."""

    def read(self, home: str, path: str, start: int, length: int) -> Chunk:
        """Up to `length` bytes, at most READ_CAP. A negative `start` counts from the end."""


def names(path: str) -> tuple[str, ...]:
    """The steps from a home down to a file."""
    relative = PurePosixPath(path)
    if relative.is_absolute() or not relative.parts or ".." in relative.parts or "\0" in path:
        raise Refused(path)
    return relative.parts


def first_byte(start: int, size: int) -> int:
    return start if start >= 0 else max(0, size + start)
