"""A session in OpenCode's database. It has no byte ranges, so it is read on this machine only."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from officer_operator.errors import OfficerError
from officer_operator.transcript.harnesses.opencode_database import Database, Session, open_database
from officer_operator.transcript.hosts.host import Refused
from officer_operator.transcript.hosts.local import LocalHost


@contextmanager
def open_inside(home: str, path: str) -> Iterator[Database]:
    """SQLite opens its files by name, so they are checked before, and what it opened is checked after."""
    LocalHost().read(home, path, 0, 0)
    whole = Path(home).resolve() / path
    for suffix in ("-wal", "-shm", "-journal"):
        with suppress(FileNotFoundError):
            if not stat.S_ISREG(os.lstat(f"{whole}{suffix}").st_mode):
                raise Refused(f"{whole}{suffix}")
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
