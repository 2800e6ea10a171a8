"""A session in OpenCode's database. It has no byte ranges, so it is read on this machine only."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from officer_operator.errors import OfficerError
from officer_operator.transcript.harnesses.opencode_database import Database, Session, open_database
from officer_operator.transcript.hosts.folder import Folder
from officer_operator.transcript.hosts.host import Missing, Refused, names
from officer_operator.transcript.hosts.local import explained


@contextmanager
def open_inside(home: str, path: str) -> Iterator[Database]:
    """SQLite opens its files by name, so they are checked before, and what it opened is checked after."""
    # Not by opening them: to close a file drops the locks that this process's other connections have on it.
    folder, whole = Folder(Path(home)), Path(home).resolve() / path
    with explained(home, path):
        folder.stat(names(path))
    for beside in (f"{path}-wal", f"{path}-shm", f"{path}-journal"):
        with suppress(Missing), explained(home, beside):
            folder.stat(names(beside))
    if not os.access(whole, os.R_OK):
        raise OfficerError(f"{whole}: Permission denied")
    with open_database(whole) as database:
        if database.opened != whole:
            raise Refused(whole)
        yield database


class StoredSession(NamedTuple):
    home: str
    path: str
    id: str

    def __str__(self) -> str:
        return os.path.join(self.home, self.path)

    @contextmanager
    def open(self) -> Iterator[tuple[Database, Session]]:
        with open_inside(self.home, self.path) as database:
            session = next((session for session in database.sessions() if session.id == self.id), None)
            if session is None:
                raise OfficerError(f"{self} has no session {self.id!r}")
            yield database, session


def main_sessions(home: str, path: str) -> list[Session]:
    """Those that are no sub-agent's, the one written last first."""
    with open_inside(home, path) as database:
        sessions = [session for session in database.sessions() if not session.parent]
    return sorted(sessions, key=lambda session: (session.updated, session.created), reverse=True)
