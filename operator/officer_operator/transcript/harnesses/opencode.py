"""OpenCode: rows of a database, which `opencode_database` puts in order and hands over as JSON lines.

A line is a part of a 1.x message or a whole 2.x message, with its role in `_role` and its time in `_ts`.
"""

from typing import Any, Final

import msgspec
from msgspec import Struct, field

from officer_operator.transcript import build
from officer_operator.transcript.decoder import Decoder, line_of
from officer_operator.transcript.events import ERROR, PROMPT, TEXT, Event, Line
from officer_operator.transcript.harness import Harness, Identity, Json

_SILENT: Final = frozenset(
    {"step-start", "step-finish", "reasoning", "file", "patch", "snapshot", "compaction", "agent", "retry"}
    | {"message-end", "idle", "synthetic", "system", "skill", "agent-switched", "model-switched"}
)
_TARGET_KEY: Final = {
    **dict.fromkeys(("read", "write", "edit", "multiedit"), "filePath"),
    **dict.fromkeys(("grep", "glob"), "pattern"),
    "task": "description",
}


class _State(Struct, gc=False):
    status: Any = None
    input: Any = None
    output: Any = None
    content: Any = None
    error: Any = None


class _Part(Struct, gc=False):
    type: str
    text: str | None = None
    synthetic: Any = None
    ignored: Any = None
    tool: str | None = None
    name: str | None = None
    id: str | None = None
    call_id: str | None = field(default=None, name="callID")
    state: _State | None = None


class _Row(_Part, gc=False):
    role: Any = field(default=None, name="_role")
    at: Any = field(default=None, name="_ts")
    content: list[_Part] | None = None
    tokens: Any = None
    error: Any = None
    command: Any = None
    output: Any = None
    prompt: Any = None


class OpenCodeDecoder(Decoder[_Row]):
    parser = msgspec.json.Decoder(_Row)
    conversation_types = frozenset({"text", "tool", "user", "assistant"})

    def read(self, row: _Row, end: int) -> Line | None:
        match row.type:
            case "user" | "subtask":
                events = build.said(PROMPT, row.text or build.text_of(row.prompt))
            case "assistant":
                events = [event for part in row.content or () for event in self._part(part, "assistant")]
            case "shell":
                output = build.dig(row.output, "output") or row.output
                events = [build.shell_escape(build.text_of(row.command), build.text_of(output))]
            case _:
                events = self._part(row, row.role)
        return line_of(end, build.millis(row.at), events + _failure(row.error), count_tokens(row.tokens))

    def _part(self, part: _Part, role: Any) -> list[Event]:
        if part.type == "text":
            if part.synthetic or part.ignored or role == "summary":
                return [build.injected(part.text or "", whole=self.options.whole)]
            return build.said(PROMPT if role == "user" else TEXT, part.text)
        if part.type == "tool":
            return self._tool(part, part.state or _State())
        if part.type not in _SILENT:
            self.count_unknown(part.type)
        return []

    def _tool(self, part: _Part, state: _State) -> list[Event]:
        """One part holds the call and its result. That of a killed CLI never gets one."""
        tool_id, name = part.call_id or part.id, part.tool or part.name or ""
        call = build.call(tool_id, name, state.input, whole=self.options.whole, key=_TARGET_KEY.get(name, ""))
        if state.status == "completed":
            return [call, build.result(tool_id, build.text_of(state.output or state.content), ok=True)]
        if state.status == "error":
            return [call, build.result(tool_id, _message(state.error), ok=False)]
        return [call]


def count_tokens(tokens: Any) -> int:
    if not isinstance(tokens, dict):
        return 0
    cached = build.dig(tokens, "cache", "read"), build.dig(tokens, "cache", "write")
    return build.count(tokens.get("input"), tokens.get("output"), tokens.get("reasoning"), *cached)


def _failure(error: Any) -> list[Event]:
    if not error:
        return []
    if build.dig(error, "name") == "MessageAbortedError" or build.dig(error, "type") == "aborted":
        return [build.notice(build.INTERRUPTED)]
    return build.said(ERROR, _message(error) or build.FAILED)


def _message(error: Any) -> str:
    """The rest of an API error holds response headers."""
    if isinstance(error, dict):
        error = build.dig(error, "data", "message") or error.get("message") or error.get("name")
    return build.text_of(error)


def _recognises(record: Json) -> bool:
    return "_role" in record and "type" in record


def _identify(record: Json, identity: Identity) -> None:
    identity.subagent = False
    identity.note(cwd=record.get("_cwd"))


HARNESS: Final = Harness(
    name="opencode",
    decoder=OpenCodeDecoder,
    recognises=_recognises,
    identify=_identify,
    default_home=".local/share/opencode",
    home_variable="XDG_DATA_HOME",
    under_variable="opencode",
    sessions=(),
    session_id=lambda _: "",
    database="opencode.db",
)
