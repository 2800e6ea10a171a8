"""Pi: a header, then entries that form a tree by `parentId`. Version 1 has no ids, and is flat."""

from pathlib import PurePath
from typing import Any, Final

import msgspec
from msgspec import Struct

from officer_operator.transcript import build
from officer_operator.transcript.decoder import Decoder, line_of
from officer_operator.transcript.events import ERROR, PROMPT, TEXT, Event, Line, Record
from officer_operator.transcript.harness import Harness, Identity, Json

_BOOKKEEPING: Final = frozenset(
    {"session", "compaction", "model_change", "thinking_level_change", "branch_summary", "label"}
    | {"session_info", "custom", "custom_message"}
)
_INJECTED_ROLES: Final = ("custom", "hookMessage", "branchSummary", "compactionSummary")
_TARGET_KEY: Final = {"grep": "pattern", "find": "pattern"}


class _Block(Struct, gc=False):
    type: str = ""
    text: str | None = None
    id: str | None = None
    name: str | None = None
    arguments: Any = None


class _Usage(Struct, rename="camel", gc=False):
    input: Any = 0
    output: Any = 0
    cache_read: Any = 0
    cache_write: Any = 0


class _Message(Struct, rename="camel", gc=False):
    role: str = ""
    content: str | list[_Block] | None = None
    timestamp: Any = None
    usage: _Usage | None = None
    stop_reason: Any = None
    error_message: str | None = None
    tool_call_id: str | None = None
    is_error: Any = None
    command: str | None = None
    output: str | None = None


class _Row(Struct, rename="camel", gc=False):
    type: str
    id: str | None = None
    parent_id: str | None = None
    timestamp: Any = None
    message: _Message | None = None


class PiDecoder(Decoder[_Row]):
    parser = msgspec.json.Decoder(_Row)
    conversation_types = frozenset({"message"})

    def read(self, row: _Row, end: int) -> Line | None:
        if row.type != "message" or row.message is None:
            if row.type not in _BOOKKEEPING:
                self.count_unknown(row.type)
            return None
        message = row.message
        tokens = build.count(*msgspec.structs.astuple(message.usage)) if message.usage else 0
        return line_of(end, build.millis(row.timestamp or message.timestamp), self._events(message), tokens)

    def link(self, row: _Row, record: Record) -> None:
        if row.type != "session":
            record.id, record.parent = row.id or "", row.parent_id or ""

    def _events(self, message: _Message) -> list[Event]:
        match message.role:
            case "user":
                return build.said(PROMPT, _text(message))
            case "assistant":
                return self._reply(message)
            case "toolResult":
                return [build.result(message.tool_call_id, _text(message), ok=not message.is_error)]
            case "bashExecution":
                return [build.shell_escape(message.command or "", message.output or "")]
        if message.role not in _INJECTED_ROLES:
            self.count_unknown(f"message/{message.role}")
        return []

    def _reply(self, message: _Message) -> list[Event]:
        events = []
        for block in _blocks(message):
            if block.type == "text":
                events += build.said(TEXT, block.text)
            elif block.type == "toolCall":
                key = _TARGET_KEY.get(block.name or "", "")
                events.append(
                    build.call(block.id, block.name, block.arguments, whole=self.options.whole, key=key)
                )
        if message.stop_reason == "aborted":
            events.append(build.notice(build.INTERRUPTED))
        elif message.stop_reason == "error":
            events += build.said(ERROR, message.error_message or build.FAILED)
        return events


def _blocks(message: _Message) -> list[_Block]:
    return [_Block("text", message.content)] if isinstance(message.content, str) else message.content or []


def _text(message: _Message) -> str:
    texts = (build.IMAGE if block.type == "image" else block.text for block in _blocks(message))
    return "\n".join(filter(None, texts))


def _recognises(record: Json) -> bool:
    if record.get("type") == "session":
        return "id" in record and ("cwd" in record or "version" in record)
    return record.get("type") == "message" and isinstance(build.dig(record, "message", "role"), str)


def _identify(record: Json, identity: Identity) -> None:
    identity.subagent = False
    if record.get("type") == "session":
        identity.note(session=record.get("id"), cwd=record.get("cwd"))


def _session_id(path: PurePath) -> str:
    return path.stem.partition("_")[2] or path.stem


HARNESS: Final = Harness(
    name="pi",
    decoder=PiDecoder,
    recognises=_recognises,
    identify=_identify,
    default_home=".pi/agent",
    home_variable="PI_CODING_AGENT_DIR",
    sessions=("sessions/*/*.jsonl", "agent/sessions/*/*.jsonl"),  # the second is for ~/.pi given as the home
    session_id=_session_id,
)
