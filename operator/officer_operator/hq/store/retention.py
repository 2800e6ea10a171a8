"""Removes the oldest events. A transcript's row stays, so that a late re-send is still skipped."""

import sqlite3
from collections import defaultdict

from officer_operator.hq.store import search, transcripts
from officer_operator.hq.store.database import number, used_bytes

SLICE = 500
REFILL_ROOM = 0.1
"""How far below the size limit a removal goes, since each is followed by a rewrite of the index."""


def oldest_arrival(db: sqlite3.Connection) -> int:
    """0 when there are no events."""
    return number(db, "SELECT (SELECT received FROM events ORDER BY id LIMIT 1)")


def excess_weight(db: sqlite3.Connection, limit: int) -> int:
    """How much must go. It is worked out beforehand: the index shrinks only afterwards."""
    used = used_bytes(db)
    if used <= limit:
        return 0
    return int(number(db, "SELECT sum(weight) FROM transcripts") * (1 - limit * (1 - REFILL_ROOM) / used))


def remove_slice(db: sqlite3.Connection, arrived_before: int, weight: int) -> tuple[int, int]:
    """Removes events that are too old, or within the oldest `weight`. Returns their number and weight."""
    query = "SELECT id, received, transcript, seq, at, marks, text FROM events ORDER BY id LIMIT ?"
    removed: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
    weights: dict[int, int] = defaultdict(int)
    through = freed = 0
    for event_id, received, owner, seq, at, marks, text in db.execute(query, (SLICE,)).fetchall():
        if received >= arrived_before and freed >= weight:
            break
        through = event_id
        removed[owner].append((seq, at, marks))
        weights[owner] += transcripts.weight_of(text)
        freed += transcripts.weight_of(text)
    if not removed:
        return 0, 0
    search.forget(db, through)
    for owner, events in removed.items():
        transcript = transcripts.by_id(db, owner)
        transcript.held -= len(events)
        transcript.weight -= weights[owner]
        transcript.summary.tally(events, -1)
        if not transcript.held:
            transcript.seat = None  # which takes a seat off the lists too
        transcripts.save(db, transcript)
    return db.execute("DELETE FROM events WHERE id <= ?", (through,)).rowcount, freed


def shrink_slice(db: sqlite3.Connection) -> bool:
    """Gives free pages back to the file system. Returns whether it could give more."""
    free = number(db, "PRAGMA freelist_count")
    for _ in range(min(free, SLICE)):
        db.execute("PRAGMA incremental_vacuum(1)").close()
    return 0 < number(db, "PRAGMA freelist_count") < free
