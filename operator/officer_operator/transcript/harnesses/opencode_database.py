"""OpenCode's SQLite database, whose rows change in place, as a list that only grows.

A session's entries are its parts in order, each message's followed by one for the message's end. The list
stops before the first entry that can still change, so an entry's ordinal serves as its position.
"""

import os
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Final, NamedTuple

import msgspec

from officer_operator.errors import OfficerError
from officer_operator.transcript import build
from officer_operator.transcript.decoder import MAX_LINE_BYTES, Block, Decoder, parse
from officer_operator.transcript.events import Line
from officer_operator.transcript.harness import Json
from officer_operator.transcript.harnesses.opencode import count_tokens

_TIMES: Final = {"id", "time_created", "time_updated"}
_LAYOUTS: Final = {
    "session": {
        "session": {*_TIMES, "parent_id"},
        "message": {*_TIMES, "session_id", "data"},
        "part": {*_TIMES, "session_id", "message_id", "data"},
    },
    "session_v2": {
        "session_v2": {*_TIMES, "parent_id"},
        "session_message": {*_TIMES, "session_id", "type", "seq", "data"},
    },
}
"""By the table of sessions, the columns that we read. Later layouts come last."""
_MAX_QUERY_SECONDS: Final = 10


class Session(NamedTuple):
    id: str
    parent: str
    created: int
    updated: int
    layout: str


class Entry(NamedTuple):
    table: str
    id: str
    message: str


class Row(Block):
    """One entry. `start` and `end` are ordinals."""

    def decode(self, decoder: Decoder[Any]) -> list[Line]:
        lines = super().decode(decoder)
        for line in lines:
            line.end = self.end
        return lines


@contextmanager
def open_database(path: Path) -> Iterator["Database"]:
    """One read-only snapshot, with what is still in the write-ahead log."""
    # Without a log nobody has it open, and SQLite would create one, or fail to on a read-only volume.
    idle = not any(os.path.lexists(f"{path}-{suffix}") for suffix in ("wal", "journal"))
    uri = f"{path.absolute().as_uri()}?mode=ro&immutable={int(idle)}"
    try:
        connection = sqlite3.connect(uri, uri=True, timeout=1, isolation_level=None)
        try:
            yield Database(connection, path)
        finally:
            connection.close()
    except sqlite3.Error as error:
        cause = getattr(error, "sqlite_errorname", type(error).__name__)
        raise OfficerError(f"{path}: SQLite cannot read it ({cause})") from None


class Database:
    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._connection = connection
        self._deadline = 0.0
        self._message: tuple[str, tuple[Json | None, int]] = ("", (None, 0))
        connection.text_factory = lambda data: data.decode(errors="replace")
        connection.set_progress_handler(lambda: time.monotonic() > self._deadline, 100_000)
        self.query("PRAGMA trusted_schema = OFF")
        self.query("BEGIN")
        self.opened = Path(self.query("PRAGMA database_list")[0][2])
        """The file that SQLite opened, after following any symlink."""
        self.layouts = self._probe(path)

    def query(self, statement: str, *parameters: object) -> list[Any]:
        self._deadline = time.monotonic() + _MAX_QUERY_SECONDS
        return self._connection.execute(statement, parameters).fetchall()

    def sessions(self) -> list[Session]:
        """Oldest first. A migrated session keeps its id, and its old rows are frozen."""
        sessions = {
            str(id): Session(str(id), str(parent or ""), _time(created), _time(updated), layout)
            for layout in self.layouts
            for id, parent, created, updated in self.query(
                f"SELECT id, parent_id, time_created, time_updated FROM {layout}"
            )
        }
        return sorted(sessions.values(), key=lambda session: session.created)

    def written(self, session: Session) -> int:
        """When a row of the session last changed, in Unix milliseconds."""
        statement = "SELECT max(coalesce(time_updated, time_created)) FROM {} WHERE session_id = ?"
        tables = [table for table in _LAYOUTS[session.layout] if table != session.layout]
        return max(_time(self.query(statement.format(table), session.id)[0][0]) for table in tables)

    def entries(self, session: Session, *, finished: bool = False) -> list[Entry]:
        """Those that have settled, or all if the session is taken as `finished`."""
        if session.layout == "session_v2":
            return self._whole_messages(session.id, finished=finished)
        statement = "SELECT id FROM message WHERE session_id = ? ORDER BY time_created, id"
        messages = [Entry("message", id, id) for (id,) in self.query(statement, session.id)]
        parts = defaultdict(list)
        for id, message in self.query(
            "SELECT id, message_id FROM part WHERE session_id = ? ORDER BY id", session.id
        ):
            parts[message].append(Entry("part", id, message))
        closed = len(messages) if finished else self._count_closed(messages)
        entries = [entry for message in messages[:closed] for entry in (*parts[message.id], message)]
        for part in parts[messages[closed].id] if closed < len(messages) else ():
            if _is_changing(self._load(part)[0] or {}):
                break
            entries.append(part)
        return entries

    def rows(self, entries: list[Entry], start: int, stop: int) -> Iterator[Row]:
        for index in range(start, min(stop, len(entries))):
            try:
                data = msgspec.json.encode(self._record(entries[index])) + b"\n"
            except RecursionError:
                data = b"null\n"
            yield Row(index, index + 1, data if len(data) <= MAX_LINE_BYTES else b"")

    def _probe(self, path: Path) -> list[str]:
        tables = {name for (name,) in self.query("SELECT name FROM sqlite_master WHERE type = 'table'")}

        def has(table: str, columns: set[str]) -> bool:
            return table in tables and columns <= {
                row[1] for row in self.query(f"PRAGMA table_info({table})")
            }

        # A table of sessions that we cannot read may be the live one, beside frozen tables that we can.
        present = [name for name in tables if name == "session" or name.removeprefix("session_v").isdecimal()]
        known = [name for name, layout in _LAYOUTS.items() if all(has(*table) for table in layout.items())]
        if not known or set(present) - {"session", *known}:
            raise OfficerError(f"{path}: its tables are in no layout of OpenCode's that this version knows")
        return known

    def _whole_messages(self, session: str, *, finished: bool) -> list[Entry]:
        rows = self.query("SELECT id, type FROM session_message WHERE session_id = ? ORDER BY seq", session)
        entries = [Entry("session_message", id, kind) for id, kind in rows]
        settled = len(entries)
        for index in () if finished else reversed(range(len(entries))):
            kind = entries[index].message
            if kind in ("assistant", "shell") and not _has_ended(self._load(entries[index])[0] or {}):
                settled = index
            if kind in ("assistant", "idle"):
                break
        return entries[:settled]

    def _count_closed(self, messages: list[Entry]) -> int:
        """A reply is open until it ends or another begins. The last prompt may yet get more parts."""
        for index in reversed(range(len(messages))):
            message = self._load(messages[index])[0] or {}
            if message.get("role") == "assistant":
                return max(index + 1, len(messages) - 1) if _has_ended(message) else index
        return max(0, len(messages) - 1)

    def _load(self, entry: Entry) -> tuple[Json | None, int]:
        rows = self.query(
            f"SELECT CAST(data AS BLOB), time_created FROM {entry.table} WHERE id = ?", entry.id
        )
        value = parse(rows[0][0] or b"") if rows else None
        return (value, _time(rows[0][1])) if isinstance(value, dict) else (None, 0)

    def _load_message(self, id: str) -> tuple[Json | None, int]:
        """Each of its parts asks for it, and then its end."""
        if self._message[0] != id:
            self._message = id, self._load(Entry("message", id, id))
        return self._message[1]

    def _record(self, entry: Entry) -> Json | None:
        """An entry's time is when it settled, so that it is no older than what was read before it."""
        data, created = self._load_message(entry.id) if entry.table == "message" else self._load(entry)
        if data is None:
            return None
        ended = build.dig(data, "state", "time", "end") or build.dig(data, "time", "end")
        at = ended or build.dig(data, "time", "completed") or created
        if entry.table == "session_message":
            return {**data, "type": entry.message, "_ts": at}
        if entry.table == "message":
            tokens = (
                data.get("tokens")
                if count_tokens(data.get("tokens")) and not self._has_usage(entry)
                else None
            )
            return {"type": "message-end", "error": data.get("error"), "tokens": tokens, "_ts": at}
        message = self._load_message(entry.message)[0] or {}
        return {
            **data,
            "_role": "summary" if message.get("summary") is True else message.get("role"),
            "_ts": at,
        }

    def _has_usage(self, message: Entry) -> bool:
        """Whether the message's steps give its tokens too."""
        statement = "SELECT CAST(data AS BLOB) FROM part WHERE message_id = ? AND instr(data, 'step-finish')"
        return any(
            count_tokens(build.dig(parse(data), "tokens")) for (data,) in self.query(statement, message.id)
        )


def _time(value: Any) -> int:
    return value if isinstance(value, int) else 0


def _has_ended(message: Json) -> bool:
    return bool(build.dig(message, "time", "completed"))


def _is_changing(part: Json) -> bool:
    if part.get("type") == "tool":
        return build.dig(part, "state", "status") not in ("completed", "error")
    streamed = part.get("type") in ("text", "reasoning") and not part.get("synthetic")
    return streamed and bool(build.dig(part, "time", "start")) and not build.dig(part, "time", "end")
