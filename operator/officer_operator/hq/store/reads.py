"""What viewers ask of the store. Each query costs what it returns, however long the transcript."""

import sqlite3
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from officer_operator.hq.store.transcripts import (
    COLUMNS,
    EPOCH,
    MILLISECOND,
    Address,
    Transcript,
    find,
    from_row,
)
from officer_operator.wire.hq import MAX_SEQ
from officer_operator.wire.viewer import Collection, EventPage, StoredEvent

EVENT_COLUMNS = "seq, at, kind, text, instance"


class Span(Struct, frozen=True):
    """The events strictly between two seqs that have one of `marks`: the first `limit`, or the last."""

    limit: int
    after: int = 0
    before: int = MAX_SEQ + 1
    marks: int = -1
    last: bool = False


def event_from_row(row: Sequence[Any]) -> StoredEvent:
    return StoredEvent(row[0], EPOCH + row[1] * MILLISECOND, row[2], row[3], row[4])


def events(db: sqlite3.Connection, transcript: Transcript | None, span: Span) -> EventPage:
    if transcript is None:
        return EventPage([], more=False)
    rows = db.execute(
        f"""SELECT {EVENT_COLUMNS} FROM events WHERE transcript = ? AND seq > ? AND seq < ? AND marks & ?
            ORDER BY seq {"DESC" if span.last else "ASC"} LIMIT ?""",
        (transcript.id, span.after, span.before, span.marks, span.limit + 1),
    ).fetchall()
    found = [event_from_row(row) for row in rows[: span.limit]]
    return EventPage(found[::-1] if span.last else found, more=len(rows) > span.limit)


def page(db: sqlite3.Connection, address: Address, span: Span) -> tuple[Transcript | None, EventPage]:
    transcript = find(db, address)
    return transcript, events(db, transcript, span)


def officers(db: sqlite3.Connection, collection: Collection) -> dict[str, int]:
    """How many transcripts each officer has, the last heard from first."""
    query = """SELECT officer, count(*) FROM transcripts WHERE collection = ? AND held > 0
               GROUP BY officer ORDER BY max(received) DESC"""
    return dict(db.execute(query, (collection,)))


def latest(
    db: sqlite3.Connection, officer: str, collection: Collection, limit: int, skip: int = 0
) -> list[Transcript]:
    query = f"""SELECT {COLUMNS} FROM transcripts INDEXED BY transcripts_by_time
                WHERE collection = ? AND officer = ? AND held > 0 ORDER BY received DESC LIMIT ? OFFSET ?"""
    return [from_row(row) for row in db.execute(query, (collection, officer, limit, skip))]
