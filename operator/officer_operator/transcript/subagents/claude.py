"""Claude's sub-agents: `Agent` and `Task` calls, ended by their results or by task notifications."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any, ClassVar, Final

import msgspec
from msgspec import Struct

from officer_operator.errors import OfficerError
from officer_operator.transcript import build
from officer_operator.transcript.harnesses import HARNESSES, identify
from officer_operator.transcript.hosts.source import Source
from officer_operator.transcript.subagents.roster import MAX_CHILDREN, Subagent, label
from officer_operator.transcript.subagents.tail import Tail

_SPAWNING_TOOLS: Final = ("Agent", "Task")
_NOTIFICATION: Final = "<task-notification>"
_AGENT_ID: Final = re.compile(r"[\w-]{1,128}", re.ASCII)


class _Message(Struct, gc=False):
    id: Any = None
    content: Any = None


class _Row(Struct, rename="camel", gc=False):
    type: str
    timestamp: Any = None
    session_id: Any = None
    is_sidechain: Any = None
    message: _Message | None = None
    tool_use_result: Any = None
    attachment: Any = None
    content: Any = None


@dataclass
class _Call:
    label: str
    started_at: int | None
    reply: object
    """The id of the assistant message that made it."""
    session: object
    background: bool
    answered: bool = False
    agent: str = ""
    running: bool = True
    ended_at: int | None = None

    def end(self, row: _Row) -> None:
        if self.running:
            self.running, self.ended_at = False, build.millis(row.timestamp)


class _Calls:
    parser: ClassVar[msgspec.json.Decoder[Any]] = msgspec.json.Decoder(_Row)

    def __init__(self) -> None:
        self.by_id: dict[str, _Call] = {}

    def add(self, row: _Row) -> None:
        if row.is_sidechain:
            return
        if row.type == "assistant" and row.message:
            self._reply(row, row.message)
        elif row.type == "user" and row.message:
            self._hear(row, row.message.content)
        elif row.type == "attachment" and isinstance(row.attachment, dict):
            self._hear(row, row.attachment.get("prompt"))
        elif row.type == "queue-operation":
            self._hear(row, row.content)

    def _reply(self, row: _Row, message: _Message) -> None:
        for call in self.by_id.values():
            # The model speaks again only once a foreground call is over, even if its result was lost.
            if not (call.answered or call.background) and call.reply and message.id not in (None, call.reply):
                call.end(row)
        for block in _blocks(message.content):
            match block:
                case {"type": "tool_use", "id": str(call_id), "name": name} if name in _SPAWNING_TOOLS:
                    self._spawn(build.label(call_id), block.get("input"), row, message)

    def _spawn(self, call_id: str, arguments: Any, row: _Row, message: _Message) -> None:
        arguments = arguments if isinstance(arguments, dict) else {}
        title = label(arguments.get("subagent_type"), arguments.get("description"))
        background = arguments.get("run_in_background") is True
        call = _Call(title, build.millis(row.timestamp), message.id, row.session_id, background)
        self.by_id.setdefault(call_id, call)
        if len(self.by_id) > MAX_CHILDREN:
            del self.by_id[min(self.by_id, key=lambda known: self.by_id[known].running)]

    def _hear(self, row: _Row, content: Any) -> None:
        for block in _blocks(content):
            match block:
                case {"type": "tool_result", "tool_use_id": str(call_id)} if call_id in self.by_id:
                    _answer(self.by_id[call_id], block, row)
                case {"type": "text", "text": str(text)} if text.lstrip().startswith(_NOTIFICATION):
                    for notification in text.split(f"</task-notification>\n{_NOTIFICATION}"):
                        self._notify(row, notification.partition("<result>")[0])

    def _notify(self, row: _Row, text: str) -> None:
        """Some versions name only the agent, not the call."""
        if build.between(text, "status") == "running":
            return
        call_id, agent = build.between(text, "tool-use-id"), build.between(text, "task-id")
        for known, call in self.by_id.items():
            if known == call_id or (agent and call.agent == agent):
                call.answered = True
                call.end(row)


def _answer(call: _Call, block: dict[str, Any], row: _Row) -> None:
    details = row.tool_use_result if isinstance(row.tool_use_result, dict) else {}
    if isinstance(agent := details.get("agentId"), str):
        call.agent = call.agent or build.label(agent)
    if call.answered:
        return
    launched = details["status"] == "async_launched" if "status" in details else call.background
    call.answered, call.running, call.ended_at = True, True, None
    if block.get("is_error") or not (launched or details.get("isAsync")):
        call.end(row)


def _blocks(content: Any) -> list[Any]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return content if isinstance(content, list) else []


class ClaudeRoster:
    def __init__(self, parent: Source) -> None:
        self.tail = Tail(parent, _Calls)

    def read(self, now: int) -> list[Subagent]:
        return [
            Subagent(call_id, call.label, call.running, call.started_at, call.ended_at)
            for call_id, call in self.tail.advance().by_id.items()
        ]

    def child(self, call_id: str) -> Source:
        """The call's own transcript, found from its result and confirmed by its header."""
        parent = self.tail.source
        call = self.tail.advance().by_id.get(call_id)
        if call is None:
            raise OfficerError(f"{parent} has no recent sub-agent with that id")
        if not call.agent:
            raise OfficerError("that call has no result that names its agent, so its file is unknown")
        if not _AGENT_ID.fullmatch(call.agent):
            raise OfficerError("that call's agent id is refused: it could lead out of the session's folder")
        folder = PurePosixPath(parent.path).with_suffix("")
        child = Source(parent.host, parent.home, f"{folder}/subagents/agent-{call.agent}.jsonl")
        identity = identify(HARNESSES["claude"], child.first_lines())
        if identity.agent_ids[:1] != [call.agent] or identity.session_ids[:1] != [
            call.session or folder.name
        ]:
            raise OfficerError(f"{child} is refused: its header does not name this parent and agent")
        return child
