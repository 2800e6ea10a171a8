"""Full-text search. Events are indexed in slices after they are stored, so that no post waits for it."""

import sqlite3
import time

from msgspec import Struct

from officer_operator.errors import OfficerError
from officer_operator.hq.store import reads, transcripts
from officer_operator.hq.store.database import number
from officer_operator.hq.store.transcripts import Address
from officer_operator.hq.store.words import UNSPACED, Query
from officer_operator.wire.viewer import StoredEvent

PAGE = 50
SLICE = 2000
SLICE_CHARACTERS = 600_000
MAX_SECONDS = 5

# The officer and the transcript are words too, so a search inside one never walks the others' matches.
_INDEXED = f"""
    events.id,
    CASE WHEN instr(text, char(27))
           OR length(text) < length(CAST(text AS BLOB)) AND text GLOB '*[{UNSPACED}]*'
         THEN searchable(text) ELSE text END,
    't' || transcript || ' o' || hex(officer)
    FROM events JOIN transcripts ON transcripts.id = transcript
    WHERE events.id > ? AND events.id <= ? ORDER BY events.id"""


class Hit(Struct):
    address: Address
    event: StoredEvent


class Results(Struct):
    hits: list[Hit] = []
    next: int | None = None
    """The `before` that gives the next page."""
    unindexed: int = 0


def _indexed_to(db: sqlite3.Connection) -> int:
    return number(db, "SELECT indexed_to FROM search_progress")


def unindexed(db: sqlite3.Connection) -> int:
    return number(db, "SELECT max(id) FROM events") - _indexed_to(db)


def index_slice(db: sqlite3.Connection) -> bool:
    """Returns whether there is more to index."""
    start, waiting = _indexed_to(db), unindexed(db)
    sample = "SELECT avg(length(text)) FROM events WHERE id > ?1 AND id <= ?1 + 200"
    count = min(waiting, SLICE, SLICE_CHARACTERS // (number(db, sample, start) + 1))
    end = start + count
    db.execute(f"INSERT INTO search (rowid, text, scope) SELECT {_INDEXED}", (start, end))
    db.execute("UPDATE search_progress SET indexed_to = ?", (end,))
    return waiting > count


def forget(db: sqlite3.Connection, through: int) -> None:
    """Takes the oldest events out of the index, just before they are deleted."""
    query = f"INSERT INTO search (search, rowid, text, scope) SELECT 'delete', {_INDEXED}"
    db.execute(query, (0, min(through, _indexed_to(db))))
    if through >= number(db, "SELECT max(id) FROM events"):
        db.execute("UPDATE search_progress SET indexed_to = 0")  # ids start over in an empty table


def merge_slice(db: sqlite3.Connection, *, first: bool) -> bool:
    """One step of the rewrite that frees forgotten events' room. Returns whether it did any work."""
    before = db.total_changes
    db.execute("INSERT INTO search (search, rank) VALUES ('merge', ?)", (-200 if first else 200,))
    return db.total_changes - before > 1


def find(db: sqlite3.Connection, query: Query, within: Address | str | None, before: int) -> Results:
    """Matching events, the newest first, of one transcript, one officer or all."""
    if not query.expression:
        return Results()
    expression = f"text : ({query.expression})"
    if isinstance(within, Address):
        transcript = transcripts.find(db, within)
        expression += f" AND scope : t{transcript.id if transcript else 0}"
    elif within:
        expression += f" AND scope : o{within.encode().hex()}"
    ids = _matches(db, expression, before)
    fetch = f"""SELECT officer, collection, name, {reads.EVENT_COLUMNS}
                FROM events JOIN transcripts ON transcripts.id = transcript WHERE events.id = ?"""
    rows = [db.execute(fetch, (found,)).fetchone() for found in ids[:PAGE]]
    hits = [Hit(Address(*row[:3]), reads.event_from_row(row[3:])) for row in rows]
    return Results(hits, ids[PAGE - 1] if len(ids) > PAGE else None, unindexed(db))


def _matches(db: sqlite3.Connection, expression: str, before: int) -> list[int]:
    deadline = time.monotonic() + MAX_SECONDS
    db.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
    try:
        query = "SELECT rowid FROM search WHERE search MATCH ? AND rowid < ? ORDER BY rowid DESC LIMIT ?"
        return [found for (found,) in db.execute(query, (expression, before, PAGE + 1))]
    except sqlite3.OperationalError:
        if time.monotonic() > deadline:
            raise OfficerError(f"The search took over {MAX_SECONDS} s. Try rarer words.") from None
        raise
    finally:
        db.set_progress_handler(None, 0)
