"""Grok Build: a folder a session.

`updates.jsonl` is only appended to and has times, so it is the one that is served. `chat_history.jsonl` is
the model's context, which compaction replaces. It can be read too, without times.
"""

from pathlib import PurePath
from typing import Any, Final

import msgspec
from msgspec import Raw, Struct, field

from officer_operator.transcript import build
from officer_operator.transcript.decoder import Decoder, Options, Recent, line_of, parse
from officer_operator.transcript.events import ERROR, PROMPT, TEXT, Event, Line
from officer_operator.transcript.harness import Harness, Identity, Json, Process
from officer_operator.transcript.harnesses.grok_reply import Reply

_SILENT_UPDATES: Final = (
    *("agent_thought_chunk", "plan", "available_commands_update", "current_mode_update", "rewind_marker"),
    *("compaction_", "auto_", "subagent_", "task_", "hook", "memory_", "session_", "model_", "response_"),
)
"""By how their names begin."""
_CONTEXT_TAGS: Final = ("user_info", "git_status", "project_layout", "system-reminder", "system_reminder")
_TARGET_KEY: Final = {"grep": "pattern", "read_file": "target_file", "list_dir": "target_directory"}
_ENDS_A_REPLY: Final = ("user_message_chunk", "agent_message_chunk", "tool_call", "turn_completed")
"""Any other update can come between two chunks, `response_completed` too."""
_SAME_MOMENT_MILLISECONDS: Final = 5000
_NULL: Final = Raw(b"null")


class _Update(Struct, rename="camel", gc=False):
    session_update: str = ""
    # A running tool's updates repeat all of its output so far. Raw leaves that undecoded.
    content: Raw = _NULL
    raw_output: Raw = _NULL
    raw_input: Any = None
    tool_call_id: str | None = None
    title: str | None = None
    status: Any = None
    usage: Any = None
    stop_reason: Any = field(default=None, name="stop_reason")
    reason: Any = None
    message: Any = None
    meta: Any = field(default=None, name="_meta")


class _Notification(Struct):
    update: _Update | None = None
    meta: Any = field(default=None, name="_meta")


class _Row(_Notification):
    timestamp: Any = None
    params: _Notification | None = None

    # A chat row
    type: str = ""
    role: str = ""
    content: Any = None
    synthetic_reason: Any = None
    prior_turn_interrupt: Any = None
    tool_calls: list[dict[str, Any]] | None = None
    tool_call_id: str | None = None
    kind: Any = None


class GrokDecoder(Decoder[_Row]):
    parser = msgspec.json.Decoder(_Row)
    conversation_types = frozenset({"user", "assistant", "tool_result"})

    def __init__(self, options: Options | None = None) -> None:
        super().__init__(options)
        self._answered = Recent()
        self._reply: Reply | None = None
        self._deferred: Line | None = None

    def read(self, row: _Row, end: int) -> Line | None:
        notification = row.params or row
        if (update := notification.update) is None:
            return line_of(end, None, self._chat_row(row))
        at = build.millis(build.dig(notification.meta, "agentTimestampMs") or row.timestamp)
        kind = update.session_update
        earlier, self._deferred = (self._deferred.events or []) if self._deferred else [], None
        if kind == "agent_message_chunk" and not build.dig(update.meta, "hostTurn"):
            return line_of(end, at, earlier + self._chunk(update, at))
        reply, events = self._reply, self._update(update)
        if reply and (ended := self._end_reply(reply, update)):
            earlier += ended
            # A line has one time, and what a killed CLI left must not pass for part of the next claim.
            if kind == "user_message_chunk" and _long_before(reply.at, at):
                self._deferred, events = Line(end, at, events), []
            at = at if events else reply.at
        if kind != "turn_completed":
            return line_of(end, at, earlier + events)
        if update.stop_reason == "cancelled":
            self._reply = reply if reply and not reply.given else Reply(self.number)
            self._reply.given = True
        return line_of(end, at, earlier + events, _tokens(update.usage))

    def rest(self, end: int) -> Line | None:
        if self._reply:
            return line_of(end, self._reply.at, self._reply.events())
        return self._deferred and Line(end, self._deferred.at, self._deferred.events)

    def _end_reply(self, reply: Reply, update: _Update) -> list[Event]:
        if update.session_update not in _ENDS_A_REPLY and not reply.is_stale(self.number):
            return []
        self._reply = None
        return reply.events()

    def _chunk(self, update: _Update, at: int | None) -> list[Event]:
        """A cancelled turn's last chunk is written after its end, and no line need follow that one."""
        reply = self._reply or Reply(self.number)
        late = reply.given
        reply.add(_text(update), at, self.number)
        self._reply = None if late else reply
        return reply.events() if late else []

    def _update(self, update: _Update) -> list[Event]:
        match update.session_update:
            case "user_message_chunk":
                content = _decoded(update.content)
                if isinstance(command := build.dig(content, "_meta", "bash_command"), str):
                    return [build.shell_escape(command, "")]
                hidden = build.dig(update.meta, "hideFromScrollback") or build.dig(update.meta, "hostTurn")
                return self._user(build.text_of([content]), typed=not hidden)
            case "agent_message_chunk":
                return build.said(TEXT, _text(update))
            case "tool_call":
                self._answered.forget(update.tool_call_id)
                name = build.dig(update.meta, "x.ai/tool", "name") or update.title
                return [self._call(update.tool_call_id, name, update.raw_input), *self._result(update)]
            case "tool_call_update":
                return self._result(update)
            case "turn_completed":
                return [build.notice(build.INTERRUPTED)] if update.stop_reason == "cancelled" else []
            case "retry_state":
                return build.said(ERROR, build.text_of(update.reason or update.message))
        if not update.session_update.startswith(_SILENT_UPDATES):
            self.count_unknown(update.session_update)
        return []

    def _result(self, update: _Update) -> list[Event]:
        if update.status not in ("completed", "failed") or self._answered.repeats(
            update.tool_call_id, self.number
        ):
            return []
        content = _decoded(update.content)
        parts = content if isinstance(content, list) else [content]
        output = build.text_of(
            [build.dig(part, "content") or build.dig(part, "path") or part for part in parts]
        )
        output = output or _raw_output(_decoded(update.raw_output))
        return [build.result(update.tool_call_id, output, ok=update.status == "completed")]

    def _chat_row(self, row: _Row) -> list[Event]:
        match kind := row.type or row.role:
            case "user":
                typed = row.synthetic_reason in (None, "interjection")
                interrupt = [build.notice(build.INTERRUPTED)] if row.prior_turn_interrupt else []
                return interrupt + self._user(build.text_of(row.content), typed=typed)
            case "assistant":
                events = build.said(TEXT, build.text_of(row.content))
                for call in row.tool_calls or ():
                    function = call.get("function") or call
                    arguments = build.from_json(build.dig(function, "arguments"))
                    events.append(self._call(call.get("id"), build.dig(function, "name"), arguments))
                return events
            case "tool_result" | "tool":
                return [build.result(row.tool_call_id, build.text_of(row.content), ok=True)]
            case "backend_tool_call":
                return [self._call(*(build.dig(row.kind, key) for key in ("id", "tool_type", "action")))]
        if kind not in ("system", "reasoning"):
            self.count_unknown(kind)
        return []

    def _user(self, text: str, *, typed: bool) -> list[Event]:
        context, prompt = build.split_context(text, _CONTEXT_TAGS) if typed else (text, "")
        events = [build.injected(context, whole=self.options.whole)] if context else []
        wrapped = prompt.startswith(("<user_query>", "The user ")) and build.between(prompt, "user_query")
        return events + build.said(PROMPT, wrapped or prompt)

    def _call(self, tool_id: Any, name: Any, arguments: Any) -> Event:
        name = build.text_of(name)
        key = _TARGET_KEY.get(name, "")
        return build.call(build.text_of(tool_id), name, arguments, whole=self.options.whole, key=key)


def _decoded(raw: Raw) -> Any:
    return parse(memoryview(raw))


def _text(update: _Update) -> str:
    return build.text_of([_decoded(update.content)])


def _long_before(earlier: int | None, later: int | None) -> bool:
    return bool(earlier and later and later - earlier > _SAME_MOMENT_MILLISECONDS)


def _raw_output(value: Any) -> str:
    """A command's output is recorded as a list of byte values, which no redactor could read."""
    output = build.dig(value, "output_for_prompt") or build.dig(value, "output") or value
    if isinstance(output, list) and all(type(byte) is int and 0 <= byte < 256 for byte in output):
        return bytes(output).decode(errors="replace")
    return build.text_of(output)


def _tokens(usage: Any) -> int:
    def total(counts: Any) -> int:
        return build.count(build.dig(counts, "inputTokens"), build.dig(counts, "outputTokens"))

    by_model = build.dig(usage, "modelUsage")
    return total(usage) or sum(map(total, by_model.values() if isinstance(by_model, dict) else ()))


def _recognises(record: Json) -> bool:
    if build.dig(record.get("params", record), "update", "sessionUpdate"):
        return True
    if "content" not in record or not record.keys().isdisjoint({"uuid", "sessionId", "message", "timestamp"}):
        return False
    # Rows of the first format look like any chat's, so one must name the model.
    older = "type" not in record and "role" in record and "model_id" in record
    return older or record.get("type") in ("system", "user", "assistant", "tool_result")


def _identify(record: Json, identity: Identity) -> None:
    """From a row, or from the session's summary."""
    session = build.dig(record, "params", "sessionId") or build.dig(record, "info", "id")
    identity.note(session=session, cwd=build.dig(record, "info", "cwd"))
    if identity.subagent is None:
        identity.subagent = str(record.get("session_kind")).startswith("subagent")
        if identity.subagent and isinstance(parent := record.get("parent_session_id"), str):
            identity.parent_session_id = parent


def _session_id(path: PurePath) -> str:
    return path.parent.name


def _processes(records: Any) -> list[Process]:
    """A CLI can have several sessions open. It is in the one that it opened last."""
    opened: dict[int, list[tuple[int, str]]] = {}
    for record in records if isinstance(records, list) else ():
        match record:
            case {"session_id": str(session), "pid": int(pid)}:
                opened.setdefault(pid, []).append((build.millis(record.get("opened_at")) or 0, session))
    return [Process(max(sessions)[1], pid, min(sessions)[0]) for pid, sessions in opened.items()]


HARNESS: Final = Harness(
    name="grok",
    decoder=GrokDecoder,
    recognises=_recognises,
    identify=_identify,
    default_home=".grok",
    home_variable="GROK_HOME",
    sessions=("sessions/*/*/updates.jsonl",),
    session_id=_session_id,
    summary="summary.json",
    process_records="active_sessions.json",
    processes=_processes,
)
