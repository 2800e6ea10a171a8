"""A transcript's row, and the writes that add to it. They run inside the writer's transaction."""

import sqlite3
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import msgspec

from officer_operator.hq.store.seat_state import SeatState, advance
from officer_operator.hq.store.summary import Summary, marks_of
from officer_operator.wire.hq import Batch, Event, Receipt
from officer_operator.wire.seats import Entry, Upload
from officer_operator.wire.viewer import Collection, transcript_path

EPOCH = datetime.fromtimestamp(0, UTC)
MILLISECOND = timedelta(milliseconds=1)
COLUMNS = "id, officer, collection, name, instance, last_seq, received, held, weight, summary, activity"


class Address(NamedTuple):
    officer: str
    collection: Collection
    name: str

    @property
    def path(self) -> str:
        return transcript_path(*self)


class Transcript(msgspec.Struct):
    id: int
    address: Address
    instance: str
    last_seq: int
    received: int
    """When HQ last took something for it, in Unix milliseconds."""
    held: int
    weight: int
    summary: Summary
    seat: SeatState | None


def weight_of(text: str) -> int:
    """An event's share of the file, roughly: its text, its other columns and their indexes."""
    return len(text) + 100


def from_row(row: Sequence[Any]) -> Transcript:
    summary = msgspec.json.decode(row[9], type=Summary) if row[9] else Summary()
    seat = msgspec.json.decode(row[10], type=SeatState) if row[10] else None
    return Transcript(row[0], Address(*row[1:4]), row[4], row[5], row[6], row[7], row[8], summary, seat)


def find(db: sqlite3.Connection, address: Address) -> Transcript | None:
    query = f"SELECT {COLUMNS} FROM transcripts WHERE officer = ? AND collection = ? AND name = ?"
    row = db.execute(query, address).fetchone()
    return from_row(row) if row else None


def by_id(db: sqlite3.Connection, transcript_id: int) -> Transcript:
    query = f"SELECT {COLUMNS} FROM transcripts WHERE id = ?"
    return from_row(db.execute(query, (transcript_id,)).fetchone())


def save(db: sqlite3.Connection, transcript: Transcript) -> None:
    db.execute(
        """UPDATE transcripts
           SET instance = ?, last_seq = ?, received = ?, held = ?, weight = ?, summary = ?, activity = ?
           WHERE id = ?""",
        (
            transcript.instance,
            transcript.last_seq,
            transcript.received,
            transcript.held,
            transcript.weight,
            msgspec.json.encode(transcript.summary),
            transcript.seat and msgspec.json.encode(transcript.seat),
            transcript.id,
        ),
    )


def add_batch(db: sqlite3.Connection, address: Address, batch: Batch, now: int) -> Receipt:
    transcript = find(db, address)
    last_seq = transcript.last_seq if transcript else 0
    fresh = [(event.seq, None, event) for event in batch.events if event.seq > last_seq]
    if not fresh:
        return Receipt(0, last_seq)
    return _append(db, transcript or _create(db, address), batch.instance, fresh, now)


def add_upload(db: sqlite3.Connection, address: Address, upload: Upload, now: int) -> Receipt:
    transcript = find(db, address) or _create(db, address)
    entries = {entry.id: entry for entry in upload.entries}
    query = f"SELECT key FROM events WHERE transcript = ? AND key IN ({','.join('?' * len(entries))})"
    for (known,) in db.execute(query, (transcript.id, *entries)).fetchall():
        del entries[known]
    if upload.activity:
        transcript.seat = advance(transcript.seat, upload.activity)
    fresh = [(seq, entry.id, entry) for seq, entry in enumerate(entries.values(), transcript.last_seq + 1)]
    return _append(db, transcript, upload.host, fresh, now)


def _create(db: sqlite3.Connection, address: Address) -> Transcript:
    made = db.execute("INSERT INTO transcripts (officer, collection, name) VALUES (?, ?, ?)", address)
    return by_id(db, made.lastrowid or 0)


def _append(
    db: sqlite3.Connection,
    transcript: Transcript,
    instance: str,
    fresh: Sequence[tuple[int, str | None, Event | Entry]],
    now: int,
) -> Receipt:
    values: list[object] = [transcript.id, now, instance]
    counted = []
    for seq, key, event in fresh:
        at, marks = (event.at - EPOCH) // MILLISECOND, marks_of(event.kind, event.text)
        values += seq, at, marks, event.kind, key, event.text
        counted.append((seq, at, marks))
        transcript.weight += weight_of(event.text)
    if fresh:
        # One statement for the batch: each further one would hand the GIL over and wait to get it back.
        db.execute(
            "INSERT INTO events (transcript, received, instance, seq, at, marks, kind, key, text) VALUES "
            + ",".join(["(?1,?2,?3,?,?,?,?,?,?)"] * len(fresh)),
            values,
        )
        transcript.last_seq = fresh[-1][0]
    transcript.instance, transcript.received = instance, now
    transcript.held += len(fresh)
    transcript.summary.tally(counted, 1)
    save(db, transcript)
    return Receipt(len(fresh), transcript.last_seq)
