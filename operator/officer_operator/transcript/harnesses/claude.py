"""Claude Code: one JSON record a line, chained by `parentUuid`."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Any, Final

import msgspec
from msgspec import Struct

from officer_operator.transcript import build
from officer_operator.transcript.decoder import LOOK_BACK, Decoder, Options, Recent, line_of
from officer_operator.transcript.events import DELIVERY, ERROR, NOTICE, PROMPT, TEXT, Event, Line, Record
from officer_operator.transcript.harness import Harness, Identity, Json, Process

_CONVERSATION: Final = frozenset({"user", "assistant", "attachment", "system"})
_BOOKKEEPING: Final = frozenset(
    {"progress", "queue-operation", "file-history-snapshot", "summary", "last-prompt", "permission-mode"}
    | {"mode", "ai-title", "custom-title", "agent-name", "worktree-state", "atis-latch"}
)
_CONTEXT_TAGS: Final = ("system-reminder", "ide_opened_file", "ide_selection", "local-command-caveat")
_OUTPUT_TAGS: Final = ("local-command-stdout", "local-command-stderr", "bash-stdout", "bash-stderr")
_REPLIES_IN_FLIGHT: Final = 1000


class _Block(Struct, gc=False):
    type: str = ""
    text: str | None = None
    id: str | None = None
    name: str | None = None
    input: Any = None
    tool_use_id: str | None = None
    content: Any = None
    is_error: Any = None


class _Usage(Struct, gc=False):
    input_tokens: Any = 0
    output_tokens: Any = 0
    cache_creation_input_tokens: Any = 0
    cache_read_input_tokens: Any = 0


class _Message(Struct, gc=False):
    id: str | None = None
    content: str | list[_Block | str] | None = None
    usage: _Usage | None = None


_EMPTY: Final = _Message()


class _Attachment(Struct, gc=False):
    type: str = ""
    prompt: Any = None
    source_uuid: str | None = None
    is_meta: Any = msgspec.field(default=None, name="isMeta")


class _Row(Struct, rename="camel", gc=False):
    type: str
    uuid: str | None = None
    timestamp: Any = None
    message: _Message | None = None
    is_sidechain: Any = None
    parent_uuid: str | None = None
    logical_parent_uuid: str | None = None
    request_id: str | None = None
    is_meta: Any = None
    is_compact_summary: Any = None
    is_api_error_message: Any = None
    prompt_source: Any = None
    attachment: _Attachment | None = None
    subtype: Any = None
    error: Any = None


class ClaudeDecoder(Decoder[_Row]):
    parser = msgspec.json.Decoder(_Row)
    conversation_types = _CONVERSATION

    def __init__(self, options: Options | None = None) -> None:
        super().__init__(options)
        self._seen = Recent()
        self._counted: dict[int, int] = {}
        self._unanswered: dict[tuple[str, int], int] = {}

    def read(self, row: _Row, end: int) -> Line | None:
        kind = row.type
        if kind not in _CONVERSATION:
            if kind not in _BOOKKEEPING:
                self.count_unknown(kind)
            return None
        repeated = row.uuid and self._seen.repeats(row.uuid, self.number)
        attachment = row.attachment
        if attachment is not None and (source := attachment.source_uuid) and source != row.uuid:
            repeated = self._seen.repeats(source, self.number) or repeated
        if repeated:
            return None
        message = row.message or _EMPTY
        usage = message.usage
        tokens = 0 if usage is None else self._new_tokens(usage, message.id, row.request_id)
        content = message.content or ()
        blocks = (content,) if type(content) is str else content
        if row.is_sidechain and not self.options.sidechains:
            events = []
        elif kind == "assistant":
            events = self._reply(blocks, ERROR if row.is_api_error_message else TEXT)
        elif kind == "user":
            events = [] if row.is_compact_summary else self._user(blocks, row)
        elif attachment is not None:
            events = self._attachment(attachment)
        else:
            events = build.said(ERROR, _api_error(row.error)) if row.subtype == "api_error" else []
        return line_of(end, build.millis(row.timestamp), events, tokens) if events or tokens else None

    def link(self, row: _Row, record: Record) -> None:
        record.id = row.uuid or ""
        record.parent = row.parent_uuid or row.logical_parent_uuid or ""
        record.sidechain = bool(row.is_sidechain)

    def _new_tokens(self, usage: _Usage, message_id: str | None, request_id: str | None) -> int:
        """A reply spans several lines, each with its usage so far."""
        total = build.count(
            usage.input_tokens,
            usage.output_tokens,
            usage.cache_creation_input_tokens,
            usage.cache_read_input_tokens,
        )
        if not message_id:
            return total
        reply = hash((message_id, request_id))
        counted = self._counted.get(reply, 0)
        if total <= counted:
            return 0
        self._counted[reply] = total
        if len(self._counted) > 2 * _REPLIES_IN_FLIGHT:
            self._counted = dict(list(self._counted.items())[-_REPLIES_IN_FLIGHT:])
        return total - counted

    def _reply(self, blocks: Sequence[_Block | str], kind: str) -> list[Event]:
        if self._unanswered:
            self._unanswered = {}
        events = []
        for block in blocks:
            if isinstance(block, str):
                events += build.said(kind, block)
            elif block.type == "tool_use":
                events.append(build.call(block.id, block.name, block.input, whole=self.options.whole))
            elif block.type == "text":
                events += build.said(kind, block.text)
        return events

    def _user(self, blocks: Sequence[_Block | str], row: _Row) -> list[Event]:
        events = []
        has_image = has_text = False
        for block in blocks:
            if isinstance(block, str) or block.type == "text":
                has_text = True
                text = block if isinstance(block, str) else block.text or ""
                events += self._once(
                    "user", self._user_text(text, meta=row.is_meta, typed=row.prompt_source != "system")
                )
            elif block.type == "tool_result":
                events.append(
                    build.result(block.tool_use_id, build.text_of(block.content), ok=not block.is_error)
                )
            elif block.type == "image":
                has_image = not row.is_meta
        return build.said(PROMPT, build.IMAGE) if has_image and not has_text and not events else events

    def _attachment(self, attachment: _Attachment) -> list[Event]:
        if attachment.type == "queued_command":
            text = build.text_of(attachment.prompt)
            return self._once("attachment", self._user_text(text, meta=attachment.is_meta, typed=True))
        return [build.injected(attachment.type, whole=True)] if self.options.whole else []

    def _user_text(self, text: str, *, meta: bool, typed: bool) -> list[Event]:
        """The harness speaks in the user's role too, and marks what it says with an opening tag."""
        opening = text.lstrip()
        if opening.startswith(("<channel ", "<channel>")):
            return build.said(DELIVERY, text) if self.options.deliveries else []
        if meta:
            return []
        if opening.startswith("<task-notification>"):
            summary = build.between(text, "summary") or "A background task ended"
            return [build.notice(summary, about="task", status=build.between(text, "status"))]
        if opening.startswith(("<command-name>", "<command-message>")):
            name = build.between(text, "command-name") or build.between(text, "command-message")
            return build.said(
                PROMPT, f"/{name.removeprefix('/')} {build.between(text, 'command-args')}".rstrip()
            )
        if opening.startswith("<bash-input>"):
            return [build.shell_escape(build.between(text, "bash-input"), "")]
        if opening.startswith(("<local-command-std", "<bash-std")):
            output = "\n".join(filter(None, (build.between(text, tag) for tag in _OUTPUT_TAGS)))
            return [build.notice(output, about="command-output")] if output else []
        context, prompt = build.split_context(text, _CONTEXT_TAGS) if typed else (text, "")
        events = [build.injected(context, whole=self.options.whole)] if context else []
        return events + build.said(PROMPT, prompt)

    def _once(self, form: str, events: list[Event]) -> list[Event]:
        """What is typed mid-turn can be recorded both as an attachment and as a user line."""
        if not events or events[-1].kind not in (PROMPT, NOTICE):
            return events
        text = hash(events[-1].text.strip())
        twin = self._unanswered.pop(("user" if form == "attachment" else "attachment", text), None)
        if twin is not None and self.number - twin <= LOOK_BACK:
            return events[:-1]
        self._unanswered[form, text] = self.number
        if len(self._unanswered) > _REPLIES_IN_FLIGHT:
            del self._unanswered[next(iter(self._unanswered))]
        return events


def _api_error(error: Any) -> str:
    """The status and the innermost message. The rest holds response headers."""
    status = message = None
    while isinstance(error, dict):
        status = status or error.get("status")
        message = error.get("message") or error.get("code") or message
        error = error.get("error") or error.get("cause")
    parts = [str(part) for part in (status, message or error) if isinstance(part, str | int)]
    return " ".join(parts) or build.FAILED


def _recognises(record: Json) -> bool:
    kind = record.get("type")
    if kind in ("user", "assistant"):
        return isinstance(record.get("message"), dict)
    marked = any(key in record for key in ("sessionId", "parentUuid", "leafUuid", "messageId"))
    return marked and isinstance(kind, str) and kind in _CONVERSATION | _BOOKKEEPING


def _identify(record: Json, identity: Identity) -> None:
    identity.note(session=record.get("sessionId"), agent=record.get("agentId"), cwd=record.get("cwd"))
    if identity.subagent is None and record.get("type") in ("user", "assistant"):
        identity.subagent = bool(record.get("isSidechain"))
        if identity.subagent and identity.session_ids:
            identity.parent_session_id = identity.session_ids[0]


def _session_id(path: PurePath) -> str:
    return "" if path.name.startswith("agent-") else path.stem


def _processes(record: Any) -> list[Process]:
    match record:
        case {"sessionId": str(session), "pid": int(pid)}:
            ticks = str(record.get("procStart"))[:20]
            started = build.millis(record.get("startedAt")) or 0
            return [Process(session, pid, started, int(ticks) if ticks.isdecimal() else 0)]
    return []


HARNESS: Final = Harness(
    name="claude",
    decoder=ClaudeDecoder,
    recognises=_recognises,
    identify=_identify,
    default_home=".claude",
    home_variable="CLAUDE_CONFIG_DIR",
    sessions=("projects/*/*.jsonl",),
    session_id=_session_id,
    process_records="sessions/*.json",
    processes=_processes,
)
