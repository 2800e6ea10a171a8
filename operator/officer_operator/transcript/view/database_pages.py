"""Pages of a session in OpenCode's database. Its settled parts never change, so an ordinal is the offset."""

from collections.abc import Sequence

from officer_operator.transcript.decoder import Options
from officer_operator.transcript.events import Record
from officer_operator.transcript.harnesses import HARNESSES
from officer_operator.transcript.harnesses import opencode_database as stored
from officer_operator.transcript.hosts.database import StoredSession
from officer_operator.transcript.hosts.host import READ_CAP
from officer_operator.transcript.view.cursor import Cursor
from officer_operator.transcript.view.entries import MAX_ENTRIES, Entry, project
from officer_operator.transcript.view.pages import Page


class DatabasePager:
    def __init__(self, session: StoredSession, *, child_of: str = "") -> None:
        self._session = session
        self._name = f"{child_of}/{session.id}"

    def tail(self, limit: int = MAX_ENTRIES) -> Page:
        with self._session.open() as (database, session):
            parts = database.entries(session)
            taken = _take(database, parts, range(len(parts) - 1, -1, -1), limit)
        entries = [entry for part in reversed(taken) for entry in part]
        earlier = len(taken) < len(parts) or len(entries) > limit
        return Page(entries[-limit:], self._cursor(parts, len(parts)), earlier=earlier)

    def after(self, text: str, limit: int = MAX_ENTRIES) -> Page:
        offset = Cursor.parse(text, self._name).offset
        with self._session.open() as (database, session):
            parts = database.entries(session)
            if offset <= len(parts) and self._cursor(parts, offset) == text.strip():
                taken = _take(database, parts, range(offset, len(parts)), limit)
                end = offset + len(taken)
                entries = [entry for part in taken for entry in part]
                return Page(entries, self._cursor(parts, end), more=end < len(parts))
        page = self.tail(limit)
        page.reset = True
        return page

    def _cursor(self, parts: Sequence[stored.Entry], offset: int) -> str:
        return str(Cursor.at(self._name, offset, str(parts[offset - 1].id).encode() if offset else b""))


def _take(
    database: stored.Database, parts: list[stored.Entry], order: range, limit: int
) -> list[list[Entry]]:
    """Each part's entries, until there are `limit` of them or READ_CAP is spent."""
    decoder = HARNESSES["opencode"].decoder(Options())
    taken: list[list[Entry]] = []
    room = READ_CAP
    for index in order:
        (row,) = database.rows(parts, index, index + 1)
        records = [Record(line.end, line.at, line.events, fault=line.fault) for line in row.decode(decoder)]
        entries = project("opencode", records)
        if entries and (limit <= 0 or room <= 0):
            break
        taken.append(entries)
        limit, room = limit - len(entries), room - len(row.data)
    return taken
