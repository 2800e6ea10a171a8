"""Records on disk, in `<store>/<root commit>/transcripts/`."""

import fcntl
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Final, NamedTuple

from officer_operator.errors import OfficerError
from officer_operator.history import disk, record
from officer_operator.history.record import MAX_HEADER_BYTES, MAX_RECORD_BYTES, SCHEMA, Header

_ROOT_COMMIT: Final = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


class Stored(NamedTuple):
    path: str
    header: Header

    def body(self) -> bytes:
        data = disk.read_regular(self.path, MAX_RECORD_BYTES)
        return data[record.parse(data)[1] :]


class Failure(NamedTuple):
    path: str
    error: str


class Shelf:
    """One repository's records."""

    def __init__(self, store: Path, root_commit: str) -> None:
        self.root_commit = root_commit
        self.folder = store / root_commit / "transcripts"

    def scan(self) -> tuple[list[Stored], list[Failure]]:
        """The records by name, and the files that should be records and are not."""
        self._refuse_links()
        records, damaged = [], []
        folder = str(self.folder)
        for name in sorted(_names(self.folder)):
            if name.endswith(".md"):
                path = f"{folder}/{name}"
                try:
                    start = disk.read_regular(path, MAX_HEADER_BYTES, start_only=True)
                    records.append(Stored(path, record.parse(start)[0]))
                except (OfficerError, OSError) as error:
                    damaged.append(Failure(path, disk.cause(error)))
        return records, damaged

    def sessions(self) -> set[str]:
        """Those with a record here, or with a note that a capture hook left."""
        return {stored.header.session_id for stored in self.scan()[0]}.union(
            _names(self.folder.with_name("sessions"))
        )

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Waits for other writers. What was written is durable once this ends."""
        self._refuse_links()
        disk.make_private_folder(self.folder)
        lock = os.open(self.folder / ".lock", os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            for name in _names(self.folder):
                if name.startswith(disk.UNFINISHED):
                    (self.folder / name).unlink(missing_ok=True)
            yield
            disk.sync_folder(self.folder)
        finally:
            os.close(lock)

    def write(self, stored: Stored, body: bytes) -> None:
        """The only way in. Call it while `writing`, with what a Scrubber has passed."""
        if stored.header.schema > SCHEMA:
            raise OfficerError(f"a newer program wrote this record, in schema {stored.header.schema}")
        head = record.render(stored.header)
        if len(head) + len(body) > MAX_RECORD_BYTES:
            raise OfficerError(f"the record would be over the limit of {MAX_RECORD_BYTES >> 20} MiB")
        disk.write_whole(Path(stored.path), (head, body))

    def _refuse_links(self) -> None:
        for folder in (self.folder.parent, self.folder):
            if folder.is_symlink():
                raise OfficerError(f"{folder} is a symbolic link: records go only into real folders")


def default_store() -> Path:
    return disk.user_folder("XDG_DATA_HOME", ".local/share") / "history"


def shelves(store: Path) -> list[Shelf]:
    names = sorted(filter(_ROOT_COMMIT.fullmatch, _names(store)))
    return [Shelf(store, name) for name in names if not (store / name).is_symlink()]


def session_claims(store: Path) -> dict[str, list[str]]:
    """For each session, the root commits whose shelves know it."""
    claims = defaultdict(list)
    for shelf in shelves(store):
        for session in shelf.sessions():
            claims[session].append(shelf.root_commit)
    return claims


def _names(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except FileNotFoundError:
        return []
