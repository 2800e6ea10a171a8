"""The lists of officers and their transcripts."""

import sqlite3

from msgspec import Struct

from officer_operator.hq.store import reads
from officer_operator.hq.store.transcripts import COLUMNS, Transcript, from_row
from officer_operator.wire.viewer import Collection, StoredEvent

_LISTED = "transcripts INDEXED BY transcripts_by_time WHERE (held > 0 OR activity IS NOT NULL)"


class Officer(Struct):
    id: str
    items: int = 0
    seats: int = 0
    received: int = 0


class Row(Struct):
    transcript: Transcript
    last: StoredEvent | None


def officers(db: sqlite3.Connection, with_tokens: set[str]) -> list[Officer]:
    found = {name: Officer(name) for name in with_tokens}
    query = f"SELECT officer, collection, count(*), max(received) FROM {_LISTED} GROUP BY officer, collection"
    for name, collection, count, received in db.execute(query).fetchall():
        officer = found.setdefault(name, Officer(name))
        setattr(officer, collection, count)
        officer.received = max(officer.received, received)
    return sorted(found.values(), key=lambda officer: officer.id)


def latest(
    db: sqlite3.Connection, officer: str, collection: Collection, limit: int, skip: int = 0
) -> list[Row]:
    query = f"""SELECT {COLUMNS} FROM {_LISTED} AND officer = ? AND collection = ?
                ORDER BY received DESC LIMIT ? OFFSET ?"""
    found = map(from_row, db.execute(query, (officer, collection, limit, skip)).fetchall())
    last = reads.Span(1, last=True)
    return [Row(one, next(iter(reads.events(db, one, last).events), None)) for one in found]
