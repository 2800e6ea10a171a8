"""Conversations that are rows in OpenCode's database."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Final

from officer_operator.ccd.source import Conversation, Source, Span, digest, is_session_id
from officer_operator.transcript.decoder import Block
from officer_operator.transcript.harness import Harness
from officer_operator.transcript.harnesses.opencode_database import Database, Entry, Session
from officer_operator.transcript.hosts.database import open_inside
from officer_operator.transcript.hosts.folder import Folder, Parts

MAX_SESSIONS: Final = 64
"""Only the sessions updated last are kept track of."""

_ACTIVE_SESSIONS: Final = 4


class DatabaseSource:
    def __init__(self, database: Database, session: Session, entries: list[Entry]) -> None:
        self._database = database
        self._session = session
        self._entries = entries
        self.size = len(entries)

    def blocks(self, start: int, stop: int) -> Iterator[Block]:
        return self._database.rows(self._entries, start, stop)

    def unsettled(self) -> Iterator[Block]:
        entries = self._database.entries(self._session, finished=True)
        return self._database.rows(entries, self.size, len(entries))

    def context(self, position: int) -> Iterator[Block]:
        return iter(())

    def line_end(self, position: int) -> int | None:
        return position + 1 if position < self.size else None

    def tail(self, size: int) -> int:
        position = self.size
        while position and (size := size - len(next(self.blocks(position - 1, position)).data)) >= 0:
            position -= 1
        return position

    def fingerprint(self, position: int) -> str:
        ends = (self._entries[0], self._entries[position - 1]) if position else ()
        return digest(" ".join(str(entry.id) for entry in ends).encode())


class DatabaseStore:
    # A commit becomes visible through shared memory, which inotify does not see, after its last write.
    recheck_seconds: tuple[float, ...] = (0.01, 0.1, 1.0)

    def __init__(self, harness: Harness, folder: Folder) -> None:
        self.patterns: list[Parts] = [(harness.database,), (f"{harness.database}-wal",)]
        self._name = harness.database
        self._home = str(folder.root)
        self._known: dict[str, tuple[Session, Conversation]] = {}
        self._active: dict[str, list[Entry]] = {}

    def conversations(self, files: Mapping[Parts, os.stat_result]) -> dict[str, Conversation]:
        if (self._name,) not in files:
            return {}
        with open_inside(self._home, self._name) as database:
            sessions = [one for one in database.sessions() if not one.parent and is_session_id(one.id)]
            sessions.sort(key=lambda session: session.updated or session.created, reverse=True)
            known, active = {}, {}
            for rank, session in enumerate(sessions[:MAX_SESSIONS]):
                # A prompt updates its session's row, so only the first few can change without that.
                before = self._known.get(session.id)
                if before and before[0] == session and rank >= _ACTIVE_SESSIONS:
                    known[session.id] = before
                    continue
                written, entries = database.written(session) / 1000, database.entries(session)
                known[session.id] = session, Conversation(session.id, (self._name,), written, len(entries))
                if rank < _ACTIVE_SESSIONS:
                    active[session.id] = entries
        self._known, self._active = known, active
        return {id: conversation for id, (_, conversation) in known.items()}

    def span(self, conversation: Conversation) -> Span | None:
        session, _ = self._known[conversation.id]
        return Span(session.created, int(conversation.written * 1000)) if conversation.size else None

    @contextmanager
    def open(self, conversation: Conversation) -> Iterator[Source]:
        with open_inside(self._home, self._name) as database:
            session, _ = self._known[conversation.id]
            yield DatabaseSource(database, session, self._active.get(session.id) or database.entries(session))
