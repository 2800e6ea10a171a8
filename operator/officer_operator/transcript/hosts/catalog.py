"""The sessions on a host, and the one that a user means."""

import posixpath
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from officer_operator.errors import OfficerError
from officer_operator.transcript.harness import Harness
from officer_operator.transcript.hosts.database import StoredSession, main_sessions
from officer_operator.transcript.hosts.host import File, Host, Search
from officer_operator.transcript.hosts.local import LocalHost
from officer_operator.transcript.hosts.source import Source, open_source


class Session(NamedTuple):
    modified: int
    id: str
    harness: str
    home: str
    path: str
    size: int | None
    """None for one of a database's sessions."""


class Catalog:
    def __init__(self, host: Host, harnesses: Sequence[Harness], root: str | None = None) -> None:
        self._host = host
        self._harnesses = harnesses
        self._root = root
        self.passed_over: list[str] = []
        """Why the last listing lacks the sessions of a database that is there."""

    def homes(self) -> list[str]:
        listings = self._host.search([Search(harness, self._root, ()) for harness in self._harnesses])
        return list(dict.fromkeys(listing.home for listing in listings))

    def sessions(self) -> list[Session]:
        """Newest first. A file and its compressed form are one session."""
        searches = [Search(one, self._root, one.sessions or (one.database,)) for one in self._harnesses]
        self.passed_over = []
        sessions = {}
        for harness, (home, files) in zip(self._harnesses, self._host.search(searches), strict=True):
            for file in sorted(files, reverse=True):
                for session in self._within(harness, home, file):
                    sessions[session.id, home, file.path.removesuffix(".zst")] = session
        return sorted(sessions.values(), key=lambda session: session[:2], reverse=True)

    def find(self, wanted: str) -> Source | StoredSession:
        """By id, by the start of one, or by path. An empty name means the newest."""
        if "/" in wanted or wanted.endswith((".jsonl", ".jsonl.zst")):
            return self._at(wanted)
        sessions = [session for session in self.sessions() if session.id.startswith(wanted)]
        sessions = [session for session in sessions if session.id == wanted] or sessions
        if not sessions:
            cause = f"no session's id begins with {wanted!r}" if wanted else "there are no sessions"
            raise OfficerError("; ".join([cause, *self.passed_over]))
        if wanted and len(sessions) > 1:
            raise OfficerError(f"{len(sessions)} sessions match {wanted!r}: give more of the id, or the path")
        _, session_id, _, home, path, size = sessions[0]
        return StoredSession(home, path, session_id) if size is None else open_source(self._host, home, path)

    def _within(self, harness: Harness, home: str, file: File) -> Iterator[Session]:
        if harness.sessions:
            if session_id := harness.session_id(PurePosixPath(file.path)):
                yield Session(file.modified, session_id, harness.name, home, file.path, file.size)
        elif not isinstance(self._host, LocalHost):
            self.passed_over.append(f"{harness.name}'s database is read only on its own machine")
        else:
            try:
                for stored in main_sessions(home, file.path):
                    yield Session(stored.updated, stored.id, harness.name, home, file.path, None)
            except OfficerError as error:
                self.passed_over.append(str(error))

    def _at(self, path: str) -> Source:
        for home in self.homes():
            whole = PurePosixPath(posixpath.normpath(posixpath.join(home, path)))
            if whole.is_relative_to(home) and (self._root or posixpath.isabs(path)):
                return open_source(self._host, home, str(whole.relative_to(home)))
        where = "--root" if self._root else "every harness's folder (name another with --root)"
        raise OfficerError(f"{path!r} is refused: it is outside {where}")
