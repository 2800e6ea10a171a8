"""What viewers ask of the store. Each query costs what it returns, however long the transcript."""

import sqlite3
from collections.abc import Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from officer_operator.hq.store.transcripts import (
    EPOCH,
    MILLISECOND,
    Address,
    Transcript,
    find,
)
from officer_operator.wire.hq import MAX_SEQ
from officer_operator.wire.viewer import EventPage, StoredEvent

EVENT_COLUMNS = "seq, at, kind, text, events.instance"


class Span(Struct, frozen=True):
    """The events strictly between two seqs that have one of `marks`: the first `limit`, or the last."""

    limit: int
    after: int = 0
    before: int = MAX_SEQ + 1
    marks: int = -1
    last: bool = False


class Window(Struct):
    transcript: Transcript | None
    events: list[StoredEvent]
    before: int | None
    """The `before` of the earlier page, if there is one."""
    after: int | None
    """The `after` of the later page, if there is one."""
    end: int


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


def window(db: sqlite3.Connection, address: Address, span: Span, around: int) -> Window:
    """What one page shows: the span, or as many events with the seq `around` near their start."""
    transcript = find(db, address)
    if around:
        lead = events(db, transcript, replace(span, limit=span.limit // 4, before=around, last=True)).events
        span = replace(span, after=(lead[0].seq if lead else around) - 1, last=False)
    shown = events(db, transcript, span).events
    first, last = (shown[0].seq, shown[-1].seq) if shown else (span.after + 1, min(span.after, span.before))
    earlier = events(db, transcript, Span(0, before=first, marks=span.marks)).more
    later = events(db, transcript, Span(0, after=last, marks=span.marks)).more
    return Window(transcript, shown, first if earlier else None, last if later else None, last)
