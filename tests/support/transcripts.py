"""Small transcripts of our own, in each harness's format.

Every builder of a file has `prompt`, `reply`, `call` and `result`, which return one record, or for some harnesses a
list of them. `jsonl` and `append` take either. Times count up from `start` unless `at` (Unix ms) is given.
"""

import itertools
import json
import sqlite3
import uuid
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

START = 1_800_000_000_000
UNSEEN = 4_194_305
"""Above every pid, like one in another namespace."""


def iso(at):
    return datetime.fromtimestamp(at / 1000, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def flatten(records):
    for record in records:
        yield from flatten(record) if isinstance(record, list) else [record]


def jsonl(*records):
    """Bytes pass through as they are."""
    return b"".join(
        record if isinstance(record, bytes) else json.dumps(record, separators=(",", ":")).encode() + b"\n"
        for record in flatten(records)
    )


def append(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(jsonl(*records))
    return path


class Builder:
    def __init__(self, session=None, cwd="/work/app", start=START):
        self.session = session or str(uuid.uuid4())
        self.cwd = cwd
        self._clock = itertools.count(start, 1000)
        self._ids = itertools.count(1)

    def time(self, at=None):
        return next(self._clock) if at is None else at

    def new_id(self):
        return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{self.session} {next(self._ids)}"))

    def header(self):
        return []

    def write(self, home, *records):
        """Appends to this conversation under a harness's home, after the header if it is new."""
        path = self.path(Path(home))
        return append(path, [] if path.exists() else self.header(), *records)


class Claude(Builder):
    """Each record's parent is the one before. Keyword arguments override the envelope's fields."""

    harness = "claude"

    def __init__(self, session=None, cwd="/work/app", start=START, agent=None):
        super().__init__(session, cwd, start)
        self.agent = agent
        self.last = None

    def path(self, home):
        project = home / "projects" / self.cwd.replace("/", "-")
        if self.agent:
            return project / self.session / "subagents" / f"agent-{self.agent}.jsonl"
        return project / f"{self.session}.jsonl"

    def record(self, type, at=None, **fields):
        record = {
            "parentUuid": self.last,
            "isSidechain": bool(self.agent),
            "type": type,
            "uuid": f"{self.agent}-{self.new_id()}" if self.agent else self.new_id(),
            "timestamp": iso(self.time(at)),
            "sessionId": self.session,
            "cwd": self.cwd,
            **({"agentId": self.agent} if self.agent else {}),
            **fields,
        }
        self.last = record["uuid"]
        return record

    def prompt(self, content, **fields):
        return self.record("user", message={"role": "user", "content": content}, **fields)

    def assistant(self, *blocks, message_id=None, tokens=0, **fields):
        message = {"id": message_id or f"msg_{self.new_id()}", "role": "assistant", "content": list(blocks)}
        if tokens:
            message["usage"] = {"input_tokens": 0, "output_tokens": tokens}
        return self.record("assistant", message=message, **fields)

    def reply(self, text, **fields):
        return self.assistant({"type": "text", "text": text}, **fields)

    def call(self, tool, arguments, id="call-1", **fields):
        return self.assistant({"type": "tool_use", "id": id, "name": tool, "input": arguments}, **fields)

    def result(self, output, id="call-1", ok=True, **fields):
        block = {"type": "tool_result", "tool_use_id": id, "content": output, "is_error": not ok}
        return self.prompt([block], **fields)

    def queued(self, prompt, source_uuid=None, **fields):
        attachment = {"type": "queued_command", "prompt": prompt, "source_uuid": source_uuid}
        return self.record("attachment", attachment=attachment, **fields)

    def bookkeeping(self):
        return {"type": "permission-mode", "permissionMode": "default", "sessionId": self.session}

    def mark_live(self, home, pid, started=START):
        """Records that the CLI with this pid is in this conversation."""
        path = Path(home, "sessions", f"{pid}.json")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            json.dumps({"pid": pid, "sessionId": self.session, "cwd": self.cwd, "startedAt": started})
        )
        return path


class Codex(Builder):
    """A message is recorded twice: as an item, and as an event of the old or the `paginated` form."""

    harness = "codex"

    def __init__(self, session=None, cwd="/work/app", start=START, paginated=False, **header):
        super().__init__(session or uuid7(start), cwd, start)
        self.paginated = paginated
        self._start = start
        self._header = header
        self._total = 0

    def path(self, home):
        return home / "sessions/2027/01/15" / f"rollout-2027-01-15T08-00-00-{self.session}.jsonl"

    def record(self, envelope, at=None, **payload):
        return {"timestamp": iso(self.time(at)), "type": envelope, "payload": payload}

    def header(self):
        return self.record("session_meta", self._start, id=self.session, cwd=self.cwd, **self._header)

    def turn(self, began):
        return self.record("event_msg", type="task_started", turn_id=uuid7(began))

    def item(self, role, text, at=None):
        return self.record("response_item", at, type="message", role=role, content=[{"text": text}])

    def event(self, who, text, at=None):
        if not self.paginated:
            return self.record("event_msg", at, type=f"{who}_message", message=text)
        item = {"type": f"{who.title()}Message", "content": [{"type": "text", "text": text}]}
        return self.record("event_msg", at, type="item_completed", item=item)

    def prompt(self, text, at=None):
        return [self.item("user", text, at), self.event("user", text, at)]

    def reply(self, text, tokens=0, at=None):
        records = [self.event("agent", text, at), self.item("assistant", text, at)]
        self._total += tokens
        info = {
            "total_token_usage": {"total_tokens": self._total},
            "last_token_usage": {"total_tokens": tokens},
        }
        return records + [self.record("event_msg", at, type="token_count", info=info)] * (2 if tokens else 0)

    def call(self, tool, arguments, id="call-1", at=None):
        fields = {"name": tool, "arguments": json.dumps(arguments), "call_id": id}
        return self.record("response_item", at, type="function_call", **fields)

    def result(self, output, id="call-1", ok=True, at=None):
        wrapped = json.dumps({"output": output, "metadata": {"exit_code": int(not ok)}})
        return self.record("response_item", at, type="function_call_output", call_id=id, output=wrapped)


def uuid7(at):
    return str(uuid.UUID(f"{at:012x}7000" + "8" + "0" * 15))


class Pi(Builder):
    harness = "pi"
    last = None

    def path(self, home):
        return (
            home
            / "sessions"
            / f"-{self.cwd.replace('/', '-')}--"
            / f"2027-01-15T08-00-00_{self.session}.jsonl"
        )

    def header(self):
        return {"type": "session", "version": 3, "id": self.session, "cwd": self.cwd}

    def message(self, role, at=None, **message):
        parent, self.last = self.last, self.new_id()[:8]
        envelope = {"type": "message", "id": self.last, "parentId": parent, "timestamp": iso(self.time(at))}
        return {**envelope, "message": {"role": role, **message}}

    def prompt(self, text, at=None):
        return self.message("user", at, content=text)

    def reply(self, text, tokens=0, at=None):
        return self.message(
            "assistant", at, content=[{"type": "text", "text": text}], usage={"output": tokens}
        )

    def call(self, tool, arguments, id="call-1", at=None):
        block = {"type": "toolCall", "id": id, "name": tool, "arguments": arguments}
        return self.message("assistant", at, content=[block])

    def result(self, output, id="call-1", ok=True, at=None):
        content = [{"type": "text", "text": output}]
        return self.message("toolResult", at, toolCallId=id, content=content, isError=not ok)


class Grok(Builder):
    """Builds `updates.jsonl`."""

    harness = "grok"

    def path(self, home):
        return home / "sessions" / quote(self.cwd, safe="") / self.session / "updates.jsonl"

    def update(self, kind, at=None, **fields):
        at = self.time(at)
        params = {"sessionId": self.session, "update": {"sessionUpdate": kind, **fields}}
        params["_meta"] = {"agentTimestampMs": at}
        return {"timestamp": at // 1000, "method": "session/update", "params": params}

    def prompt(self, text, at=None):
        return self.update("user_message_chunk", at, content={"type": "text", "text": text})

    def reply(self, text, tokens=0, at=None):
        chunk = self.update("agent_message_chunk", at, content={"type": "text", "text": text})
        return [chunk, self.update("turn_completed", at, usage={"outputTokens": tokens})]

    def call(self, tool, arguments, id="call-1", at=None):
        return self.update("tool_call", at, toolCallId=id, title=tool, rawInput=arguments)

    def result(self, output, id="call-1", ok=True, at=None):
        content = [{"type": "content", "content": {"type": "text", "text": output}}]
        statuses = ["in_progress", *["completed" if ok else "failed"] * 2]
        return [
            self.update("tool_call_update", at, toolCallId=id, status=one, content=content)
            for one in statuses
        ]


class OpenCode(Builder):
    """Writes a 1.x database under `home` at once, and holds it open with its log, as a running CLI does."""

    harness = "opencode"

    def __init__(self, home, session=None, start=START, parent=None):
        super().__init__(session, start=start)
        self.path = Path(home, "opencode.db")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.database = sqlite3.connect(self.path, isolation_level=None)
        self.database.executescript("""
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = OFF;
            CREATE TABLE IF NOT EXISTS session (id PRIMARY KEY, parent_id, time_created, time_updated);
            CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, time_created, time_updated, data);
            CREATE TABLE IF NOT EXISTS part (id PRIMARY KEY, message_id, session_id, time_created, time_updated, data);
            CREATE INDEX IF NOT EXISTS part_message ON part (message_id, id);
        """)
        self.database.execute("INSERT INTO session VALUES (?, ?, ?, ?)", (self.session, parent, start, start))

    def new_id(self):
        return f"{self.session}-{next(self._ids):06}"

    def message(self, role, at=None, **data):
        id, at = self.new_id(), self.time(at)
        row = (id, self.session, at, at, json.dumps({"role": role, **data}))
        self.database.execute("INSERT INTO message VALUES (?, ?, ?, ?, ?)", row)
        return id

    def part(self, message, type, at=None, **data):
        id, at = self.new_id(), self.time(at)
        row = (id, message, self.session, at, at, json.dumps({"type": type, **data}))
        self.database.execute("INSERT INTO part VALUES (?, ?, ?, ?, ?, ?)", row)
        return id

    def change(self, table, id, **data):
        statement = f"UPDATE {table} SET data = json_patch(data, ?), time_updated = ? WHERE id = ?"
        self.database.execute(statement, (json.dumps(data), self.time(), id))

    def prompt(self, text, at=None):
        self.part(self.message("user", at), "text", at, text=text)

    def reply(self, text, tokens=0, at=None):
        message = self.message("assistant", at)
        self.part(message, "text", at, text=text)
        self.part(message, "step-finish", at, tokens={"output": tokens})
        self.change("message", message, time={"completed": self.time(at)}, tokens={"output": tokens})

    def tool(self, tool, arguments, output, ok=True, at=None):
        message = self.message("assistant", at)
        state = {"status": "completed", "output": output} if ok else {"status": "error", "error": output}
        self.part(message, "tool", at, tool=tool, callID=self.new_id(), state={**state, "input": arguments})
        self.change("message", message, time={"completed": self.time(at)})


FILE_BUILDERS = [Claude, Codex, Grok, Pi]


def exchange(agent):
    """One of each kind of event, which `EXCHANGE` gives as they are forwarded, and 12 tokens."""
    return [
        agent.prompt("build it"),
        agent.call("shell", {"command": "make all"}),
        agent.result("no rule", ok=False),
        agent.reply("It fails.", tokens=12),
    ]


EXCHANGE = [
    ("user", "build it"),
    ("tool_use", "shell: make all"),
    ("tool_result", "[error] no rule"),
    ("assistant", "It fails."),
]
