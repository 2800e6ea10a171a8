"""Opens the database and brings its schema up to date."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from officer_operator.errors import OfficerError
from officer_operator.hq.store.words import searchable

FILE_NAME = "hq.db"
APPLICATION_ID = int.from_bytes(b"OfHQ")
_BUSY_SECONDS = 30

# Step N takes a file from schema version N to N + 1. A released step never changes: add another.
MIGRATIONS = [
    [
        f"PRAGMA application_id = {APPLICATION_ID}",
        """CREATE TABLE transcripts (
            id INTEGER PRIMARY KEY,
            officer TEXT NOT NULL,
            collection TEXT NOT NULL,
            name TEXT NOT NULL,
            instance TEXT NOT NULL DEFAULT '',
            last_seq INTEGER NOT NULL DEFAULT 0,
            received INTEGER NOT NULL DEFAULT 0,
            held INTEGER NOT NULL DEFAULT 0,
            weight INTEGER NOT NULL DEFAULT 0,
            summary BLOB,
            activity BLOB,
            UNIQUE (officer, collection, name))""",
        """CREATE INDEX transcripts_by_time ON transcripts (officer, collection, received)
            WHERE (held > 0 OR activity IS NOT NULL)""",
        """CREATE TABLE events (
            id INTEGER PRIMARY KEY,
            transcript INTEGER NOT NULL,
            seq INTEGER NOT NULL,
            at INTEGER NOT NULL,
            kind TEXT NOT NULL,
            marks INTEGER NOT NULL,
            received INTEGER NOT NULL,
            instance TEXT NOT NULL,
            key TEXT,
            text TEXT NOT NULL)""",
        "CREATE INDEX events_in_order ON events (transcript, seq, marks)",
        "CREATE UNIQUE INDEX events_by_key ON events (transcript, key) WHERE key IS NOT NULL",
        "CREATE VIRTUAL TABLE search USING fts5 (text, scope, content='', columnsize=0)",
        # Merging less often makes indexing a third cheaper, and searching no slower.
        "INSERT INTO search (search, rank) VALUES ('automerge', 16), ('crisismerge', 32)",
        "CREATE TABLE search_progress (indexed_to INTEGER NOT NULL)",
        "INSERT INTO search_progress VALUES (0)",
        "CREATE TABLE tokens (digest BLOB PRIMARY KEY, officer TEXT NOT NULL) WITHOUT ROWID",
        "CREATE TABLE sign_ins (digest BLOB PRIMARY KEY, expires INTEGER NOT NULL) WITHOUT ROWID",
    ],
]


def connect(data: Path) -> sqlite3.Connection:
    db = sqlite3.connect(
        data / FILE_NAME,
        timeout=_BUSY_SECONDS,
        isolation_level=None,
        check_same_thread=False,
        cached_statements=256,
    )
    db.execute("PRAGMA synchronous = FULL")  # a commit returns only once it is on the disk
    db.execute("PRAGMA journal_size_limit = 16777216")
    db.execute("PRAGMA temp_store = MEMORY")  # the image has no writable /tmp
    db.create_function("searchable", 1, searchable, deterministic=True)
    return db


def prepare(data: Path, *, create: bool = True) -> sqlite3.Connection:
    """A connection to a database of the current schema."""
    path = data / FILE_NAME
    if not path.exists():
        if not create:
            raise OfficerError(f"{data} holds no HQ: give the server's folder with --data or HQ_DATA")
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
    with explained(path):
        db = connect(data)
        if _version(db, path) == 0:
            db.execute("PRAGMA auto_vacuum = INCREMENTAL")
        _switch_to_wal(db)
        with transaction(db):
            version = _version(db, path)
            for reached, step in enumerate(MIGRATIONS[version:], start=version + 1):
                for statement in step:
                    db.execute(statement)
                db.execute(f"PRAGMA user_version = {reached}")
        return db


def _switch_to_wal(db: sqlite3.Connection) -> None:
    """Unlike other writes, this one fails at once while another process is writing."""
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
        time.sleep(0.01)


def _version(db: sqlite3.Connection, path: Path) -> int:
    version = number(db, "PRAGMA user_version")
    # In this order: another process may make the schema between the two reads.
    filled = number(db, "SELECT count(*) FROM sqlite_master")
    if filled and number(db, "PRAGMA application_id") != APPLICATION_ID:
        raise OfficerError(f"{path} is another program's database")
    if version > len(MIGRATIONS):
        raise OfficerError(
            f"{path} has schema version {version}, and this release reads up to {len(MIGRATIONS)}: "
            "run the newer release, or restore a backup"
        )
    return version


def back_up(data: Path, target: Path) -> None:
    """Copies one consistent moment of a database, which may be in use, into the empty file `target`."""
    with explained(target), closing(prepare(data, create=False)) as db:
        db.execute("VACUUM INTO ?", (str(target),))


def used_bytes(db: sqlite3.Connection) -> int:
    pages = number(db, "PRAGMA page_count") - number(db, "PRAGMA freelist_count")
    return pages * number(db, "PRAGMA page_size")


def number(db: sqlite3.Connection, query: str, *values: object) -> int:
    return int(db.execute(query, values).fetchone()[0] or 0)


@contextmanager
def transaction(db: sqlite3.Connection, mode: str = "IMMEDIATE") -> Iterator[None]:
    db.execute(f"BEGIN {mode}")
    with db:
        yield


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise OfficerError(f"{path}: {error}") from None
