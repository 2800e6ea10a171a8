"""OpenCode's sub-agents: the `task` parts among a parent's latest rows. No child's rows are read."""

import re
from collections.abc import Iterator
from typing import Any, ClassVar, Final

import msgspec

from officer_operator.errors import OfficerError
from officer_operator.transcript import build
from officer_operator.transcript.decoder import parse
from officer_operator.transcript.harness import Json
from officer_operator.transcript.harnesses.opencode_database import Database
from officer_operator.transcript.hosts.database import StoredSession
from officer_operator.transcript.hosts.source import Source
from officer_operator.transcript.subagents.roster import MAX_CHILDREN, Subagent, label
from officer_operator.transcript.subagents.tail import Tail

MAX_MESSAGES: Final = 500
MAX_PARTS: Final = 2000
MAX_BYTES: Final = 4 << 20
RECENT_ENTRIES: Final = 8

_ENVELOPE: Final = re.compile(r'\s*<task id="([^"]{1,256})" state="(\w+)"')
_LATEST_PARTS: Final = f"""
    SELECT part.id, part.message_id, length(CAST(part.data AS BLOB)), instr(part.data, 'task')
    FROM (
        SELECT id, time_created FROM message WHERE session_id = ?1
        ORDER BY time_created DESC, id DESC LIMIT {MAX_MESSAGES}
    ) AS latest JOIN part ON part.message_id = latest.id AND part.session_id = ?1
    ORDER BY latest.time_created DESC, latest.id DESC, part.id DESC LIMIT {MAX_PARTS}
"""


class _Tasks:
    """Folds parts, each with its message's role in `_role` and its time in `_ts`."""

    parser: ClassVar[msgspec.json.Decoder[Any]] = msgspec.json.Decoder(dict)

    def __init__(self) -> None:
        self.by_call: dict[str, Subagent] = {}
        self.child_of: dict[str, str] = {}
        self._background: set[str] = set()

    def add(self, part: Json) -> None:
        match part:
            case {"type": "tool", "tool": "task", "callID": str(call), "state": dict(state)}:
                self._call(build.label(call), state)
            case {"type": "text", "synthetic": True, "_role": "user", "text": str(text)}:
                if (envelope := _ENVELOPE.match(text)) and envelope[2] in ("completed", "error"):
                    self._notify(
                        envelope[1], build.millis(build.dig(part, "time", "start") or part.get("_ts"))
                    )

    def forget(self, call: str) -> None:
        del self.by_call[call], self.child_of[call]
        self._background.discard(call)

    def _call(self, call: str, state: Json) -> None:
        envelope = _ENVELOPE.match(build.text_of(state.get("output")))
        if state.get("status") == "completed" and envelope and envelope[2] == "running":
            self._background.add(call)
        running = call in self._background or state.get("status") not in ("completed", "error")
        title = label(build.dig(state, "input", "subagent_type"), build.dig(state, "input", "description"))
        started_at, ended_at = (build.millis(build.dig(state, "time", key)) for key in ("start", "end"))
        self.by_call[call] = Subagent(call, title, running, started_at, None if running else ended_at)
        child = build.dig(state, "metadata", "sessionId") or (envelope and envelope[1])
        self.child_of[call] = build.label(build.text_of(child))
        if len(self.by_call) > MAX_CHILDREN:
            self.forget(min(self.by_call, key=lambda known: self.by_call[known].running))

    def _notify(self, child: str, at: int | None) -> None:
        for call in [call for call in self._background if self.child_of[call] == child]:
            self._background.remove(call)
            self.by_call[call] = self.by_call[call]._replace(running=False, ended_at=at)


class OpenCodeRoster:
    def __init__(self, parent: StoredSession) -> None:
        self._parent = parent

    def read(self, now: int) -> list[Subagent]:
        return list(self._tasks().by_call.values())

    def child(self, call: str) -> StoredSession:
        if not (child := self._tasks().child_of.get(call)):
            raise OfficerError(f"{self._parent} has no recent task with that id and a direct child session")
        return self._parent._replace(id=child)

    def _tasks(self) -> _Tasks:
        tasks = _Tasks()
        with self._parent.open() as (database, session):
            if session.layout != "session":
                raise OfficerError(f"{self._parent}: sub-agents are read only from OpenCode 1.x's tables")
            for part in reversed(list(_latest_parts(database, session.id))):
                tasks.add(part)
            children = {
                id for (id,) in database.query("SELECT id FROM session WHERE parent_id = ?", session.id)
            }
        for call in [call for call, child in tasks.child_of.items() if child and child not in children]:
            tasks.forget(call)
        return tasks


class ExportRoster:
    """From parts that were exported as JSON lines, without their children."""

    def __init__(self, export: Source) -> None:
        self._tail = Tail(export, _Tasks)

    def read(self, now: int) -> list[Subagent]:
        return list(self._tail.advance().by_call.values())


def _latest_parts(database: Database, session: str) -> Iterator[Json]:
    """Newest first, and only those that mention a task."""
    room = MAX_BYTES
    for id, message, size, mentions_task in database.query(_LATEST_PARTS, session):
        if (room := room - (size or 0)) < 0:
            return
        if not mentions_task:
            continue
        data, created = database.query("SELECT CAST(data AS BLOB), time_created FROM part WHERE id = ?", id)[
            0
        ]
        if isinstance(part := parse(data), dict):
            yield part | {"_role": part.get("synthetic") and _role(database, message), "_ts": created}


def _role(database: Database, message: str) -> object:
    statement = (
        "SELECT CASE WHEN json_valid(data) THEN json_extract(data, '$.role') END FROM message WHERE id = ?"
    )
    return database.query(statement, message)[0][0]
