"""What is still to be uploaded, on disk: a folder for each session, and in it a note for each hook.

It holds paths and positions, and neither transcript text nor the token.
"""

import fcntl
import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec

from officer_operator.history.disk import make_private_folder, user_folder
from officer_operator.wire.seats import Activity

T = TypeVar("T")


class Note(msgspec.Struct):
    session: str
    path: str
    activity: Activity | None
    version: int = 1


class Progress(msgspec.Struct):
    cursor: str = ""
    """HQ has everything before it."""
    trouble: str = ""
    version: int = 1


class Seat:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def add(self, note: Note) -> None:
        make_private_folder(self.folder)
        self._write(f"{time.time_ns():020}-{os.getpid()}.note", note)

    def is_due(self) -> bool:
        return any(self.folder.glob("*.note"))

    def notes(self) -> dict[Path, Note | None]:
        """The oldest first. One that a power cut damaged is None."""
        return {path: _read(path, Note) for path in sorted(self.folder.glob("*.note"))}

    def progress(self) -> Progress:
        """Losing it costs an upload of what HQ then skips."""
        return _read(self.folder / "progress.json", Progress) or Progress()

    def save(self, progress: Progress) -> None:
        self._write("progress.json", progress)

    @contextmanager
    def turn(self) -> Iterator[bool]:
        """Whether this process is the session's one uploader."""
        with (self.folder / "lock").open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                ours = True
            except BlockingIOError:
                ours = False
            yield ours

    def _write(self, name: str, value: object) -> None:
        # No fsync: the agent waits for this, and the transcript itself keeps what is lost.
        draft = self.folder / f"{os.getpid()}.draft"
        draft.write_bytes(msgspec.json.encode(value))
        draft.replace(self.folder / name)


class Spool:
    """The seats of one officer at one HQ."""

    def __init__(self, hq_url: str, officer: str) -> None:
        self._folder = user_folder("XDG_STATE_HOME", ".local/state") / "seats" / _name(f"{hq_url} {officer}")

    def seat(self, session: str) -> Seat:
        return Seat(self._folder / _name(session))

    def seats(self) -> list[Seat]:
        return [Seat(folder) for folder in sorted(self._folder.glob("*/"))]


def _name(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def _read(path: Path, kind: type[T]) -> T | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (FileNotFoundError, ValueError):
        return None
