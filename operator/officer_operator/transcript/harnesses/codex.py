"""Codex: a flat rollout, in which each message is recorded twice, as an event and as a response item."""

import re
from pathlib import PurePath
from typing import Any, Final

import msgspec
from msgspec import Struct

from officer_operator.transcript import build
from officer_operator.transcript.decoder import LOOK_BACK, Decoder, Options, line_of, parse
from officer_operator.transcript.events import ERROR, PROMPT, TEXT, Event, Line
from officer_operator.transcript.harness import Harness, Identity, Json

_ENVELOPES: Final = frozenset({"session_meta", "turn_context", "response_item", "event_msg", "compacted"})
_SILENT: Final = frozenset(
    {"", "turn_context", "compacted", "compaction", "world_state", "inter_agent_communication_metadata"}
    | {"thread_settings_applied", "token_usage_record", "reasoning", "ghost_snapshot", "task_started"}
    | {"task_complete", "context_compacted", "agent_reasoning", "agent_reasoning_raw_content"}
    | {"sub_agent_activity", "thread_rolled_back", "entered_review_mode", "exited_review_mode"}
)
_CONTEXT: Final = re.compile(r"\s*(?:# AGENTS\.md instructions|Warning: |</?[a-z][\w -]*[>=])")
_FAILURE: Final = re.compile(r"\n(?:(?:Process exited with code|Exit code:) -?[1-9]|Script failed)")
"""With a newline for `^`, the search leaps from line to line."""
_PATCHED_FILE: Final = re.compile(r"^\*\*\* \w+ File: (.+)", re.MULTILINE)
_UUID_V7: Final = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7[0-9a-f]{3}-")
_FILE_NAME: Final = re.compile(r"rollout-(?:\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-)?(.+)\.jsonl(?:\.zst)?")
_RESULT_HEADER_CHARACTERS: Final = 4096
_COPY_GAP_MILLISECONDS: Final = 1000


class _Completed(Struct, gc=False):
    type: Any = None
    content: Any = None


class _Item(Struct, gc=False):
    type: str = ""
    id: Any = None
    role: Any = None
    content: Any = None
    message: Any = None
    item: _Completed | None = None
    name: str | None = None
    call_id: str | None = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: Any = None
    info: Any = None
    turn_id: Any = None
    forked_from_id: Any = None
    subagent_history_start_ordinal: Any = None
    internal_chat_message_metadata_passthrough: Any = None


class _Row(_Item, gc=False):
    """The oldest files have no envelope: the row is the item."""

    timestamp: Any = None
    ordinal: Any = None
    payload: _Item | None = None


class _Inheritance:
    """Tells the history that a fork or a sub-agent copied from its parent, with new times, from its own."""

    def __init__(self) -> None:
        self._header: _Item | None = None
        self._copying = False
        self._certain = False
        self._last_at = 0

    def is_copy(self, row: _Row, item: _Item, at: int) -> bool:
        gap, self._last_at = at - self._last_at, at
        if self._header is None:
            self._header = item if row.type == "session_meta" else None
            return False
        own_start = self._header.subagent_history_start_ordinal
        if isinstance(own_start, int) and isinstance(row.ordinal, int):
            return row.ordinal < own_start
        if not self._header.forked_from_id:
            return False
        if row.type == "session_meta":
            self._copying = item.id != self._header.id
        elif item.turn_id and (turn := _created(item.turn_id)) and (thread := _created(self._header.id)):
            self._copying, self._certain = turn < thread, True
        elif not self._certain and gap > _COPY_GAP_MILLISECONDS:  # a copy is written in one burst
            self._copying = False
        return self._copying


class CodexDecoder(Decoder[_Row]):
    parser = msgspec.json.Decoder(_Row)
    conversation_types = _ENVELOPES

    def __init__(self, options: Options | None = None) -> None:
        super().__init__(options)
        self._inheritance = _Inheritance()
        self._total_tokens = 0
        self._message: tuple[str, str, int] | None = None
        self._forms: list[str] = []

    def read(self, row: _Row, end: int) -> Line | None:
        item = row.payload or row
        at = build.millis(row.timestamp)
        tokens = self._new_tokens(item.info) if item.type == "token_count" else 0
        if self._inheritance.is_copy(row, item, at or 0):
            return None
        if item.type in ("task_started", "task_complete") or item.call_id:
            self._message = None
        if row.type == "event_msg":
            events = self._event(item)
        elif row.type == "response_item" or row.payload is None:
            events = self._response_item(item)
        else:
            events = self._other(row.type)
        return line_of(end, at, events, tokens)

    def _event(self, item: _Item) -> list[Event]:
        match item.type:
            case "user_message":
                return self._once(PROMPT, "event", build.text_of(item.message))
            case "agent_message":
                return self._once(TEXT, "event", build.text_of(item.message))
            case "item_completed":
                if item.item and item.item.type in ("UserMessage", "AgentMessage"):
                    kind = PROMPT if item.item.type == "UserMessage" else TEXT
                    return self._once(kind, "completed", build.text_of(item.item.content))
                return []
            case "turn_aborted":
                return [build.notice(build.INTERRUPTED)]
            case "error":
                return build.said(ERROR, build.text_of(item.message))
        return (
            []
            if item.type == "token_count" or item.type.endswith(("_begin", "_end"))
            else self._other(item.type)
        )

    def _response_item(self, item: _Item) -> list[Event]:
        if item.type == "message" and item.role == "assistant":
            return self._once(TEXT, "item", build.text_of(item.content))
        if item.type == "message" and item.role == "user":
            return self._user(item)
        if item.type in ("message", "agent_message"):
            return [build.injected(build.text_of(item.content), whole=self.options.whole)]
        if item.type.endswith("_call"):
            name = item.name or item.type.removesuffix("_call")
            return [build.call(item.call_id, name, _arguments(item), whole=self.options.whole, key="cmd")]
        if item.type.endswith("_output"):
            return [_result(item)]
        return self._other(item.type)

    def _other(self, name: str) -> list[Event]:
        if name not in _SILENT and name != "session_meta":
            self.count_unknown(name)
        return []

    def _user(self, item: _Item) -> list[Event]:
        """If a typed prompt looks like context, its event follows and gives it."""
        parts = item.content if isinstance(item.content, list) else [item.content]
        metadata = item.internal_chat_message_metadata_passthrough
        labels = metadata.get("content_item_kinds") if isinstance(metadata, dict) else None
        if not isinstance(labels, list) or len(labels) != len(parts):
            labels = [None] * len(parts)
        events, typed = [], []
        for part, label in zip(parts, labels, strict=True):
            text = build.text_of([part])
            if text.startswith("<user_shell_command>"):
                events.append(
                    build.shell_escape(build.between(text, "command"), build.between(text, "result"))
                )
            elif str(label).startswith("user.") if label else not _CONTEXT.match(text):
                typed.append(text)
            else:
                events.append(build.injected(text, whole=self.options.whole))
        return events + self._once(PROMPT, "item", "\n".join(typed))

    def _once(self, kind: str, form: str, text: str) -> list[Event]:
        """Gives a message in the form that comes first."""
        events = build.said(kind, text)
        if not events:
            return events
        if self._message and form not in self._forms:
            last_kind, last_text, number = self._message
            # An item can hold more than its event shows, such as a plan or an image.
            same = form == "item" or text.strip() in last_text or last_text in text
            if same and kind == last_kind and self.number - number <= LOOK_BACK:
                self._forms.append(form)
                return []
        self._message, self._forms = (kind, text.strip(), self.number), [form]
        return events

    def _new_tokens(self, info: Any) -> int:
        """The same count is recorded again whenever the rate limits change."""
        if not isinstance(info, dict):
            return 0
        total, last = _tokens(info.get("total_token_usage")), _tokens(info.get("last_token_usage"))
        if not total:
            return last
        before, self._total_tokens = self._total_tokens, total
        return 0 if total == before else last or max(0, total - before)


def _tokens(usage: Any) -> int:
    if not isinstance(usage, dict):
        return 0
    return build.count(usage.get("total_tokens")) or build.count(
        usage.get("input_tokens"), usage.get("output_tokens")
    )


def _arguments(item: _Item) -> Any:
    arguments = build.from_json(item.arguments) if item.arguments is not None else item.input or item.action
    if isinstance(arguments, str) and item.name == "apply_patch":
        return {"path": " ".join(_PATCHED_FILE.findall(arguments)), "input": arguments}
    if isinstance(words := build.dig(arguments, "command"), list):
        script = words[2:] if words[1:2] in (["-lc"], ["-c"]) else words
        return {**arguments, "command": " ".join(map(str, script))}
    return arguments


def _result(item: _Item) -> Event:
    """No field says whether a call failed, but a command's exit code is in its output."""
    output = item.output
    if isinstance(output, str) and output.startswith('{"output":'):
        output = parse(output) or output
    if isinstance(output, dict) and (text := output.get("output", output.get("content"))) is not None:
        failed = build.dig(output, "metadata", "exit_code") or output.get("success") is False
        return build.result(item.call_id, build.text_of(text), ok=not failed)
    text = build.text_of(output)
    header = text[:_RESULT_HEADER_CHARACTERS].partition("Output:\n")[0]
    return build.result(item.call_id, text, ok=not _FAILURE.search(f"\n{header}"))


def _created(identifier: Any) -> int:
    """The time in a version 7 UUID, as threads and turns have. 0 for any other id."""
    found = _UUID_V7.match(identifier) if isinstance(identifier, str) else None
    return int(found[1] + found[2], 16) if found else 0


def _is_bare_header(record: Json) -> bool:
    return "type" not in record and {"id", "timestamp", "instructions"} <= record.keys()


def _recognises(record: Json) -> bool:
    wrapped = isinstance(record.get("payload"), dict) and str(record.get("type")) in _ENVELOPES
    return wrapped or _is_bare_header(record)


def _identify(record: Json, identity: Identity) -> None:
    header = record if _is_bare_header(record) else record.get("payload")
    if not isinstance(header, dict):
        return
    if header is record or record.get("type") == "session_meta":
        if identity.subagent is not None:
            return  # a later header is a copy of the parent's
        spawn = build.dig(header, "source", "subagent")
        parent = build.dig(spawn, "thread_spawn", "parent_thread_id") or header.get("parent_thread_id")
        identity.subagent = bool(spawn or parent) or header.get("thread_source") == "subagent"
        identity.parent_session_id = parent if isinstance(parent, str) else ""
        identity.note(session=header.get("id"), cwd=header.get("cwd"))
    elif record.get("type") == "turn_context":
        identity.note(cwd=header.get("cwd"))


def _session_id(path: PurePath) -> str:
    found = _FILE_NAME.fullmatch(path.name)
    return found[1] if found else ""


HARNESS: Final = Harness(
    name="codex",
    decoder=CodexDecoder,
    recognises=_recognises,
    identify=_identify,
    default_home=".codex",
    home_variable="CODEX_HOME",
    sessions=tuple(
        f"{folder}/rollout-*.jsonl{suffix}"
        for folder in ("sessions/*/*/*", "sessions", "archived_sessions")
        for suffix in ("", ".zst")
    ),
    session_id=_session_id,
)
