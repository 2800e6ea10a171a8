"""Small transcripts of our own, in each harness's format.

Every builder has `prompt`, `reply`, `call` and `result`, which return one record, or for some harnesses a
list of them. `jsonl` and `append` take either. Times count up from `start` unless `at` (Unix ms) is given.
"""

import itertools
import json
import uuid
from datetime import UTC, datetime
from pathlib import Path

START = 1_800_000_000_000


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
