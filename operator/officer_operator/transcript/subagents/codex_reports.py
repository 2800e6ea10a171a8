"""What a Codex parent's records say about its children, and what a child's state follows from that."""

from collections import deque
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import Any, ClassVar, Final, NamedTuple

import msgspec
from msgspec import Struct

from officer_operator.transcript import build
from officer_operator.transcript.decoder import parse

IDLE_MS: Final = 5 * 60 * 1000

_MAX_REPORTS: Final = 4096
_MAX_OPEN_CALLS: Final = 256
_NAMESPACES: Final = (None, "collaboration", "multi_agent_v1")
_STOPPING: Final = ("close_agent", "interrupt_agent")
_WAKING: Final = ("followup_task", "send_input", "resume_agent")
_TOOLS: Final = ("wait", "wait_agent", "list_agents", *_STOPPING, *_WAKING)
_NOTIFICATION: Final = "subagent_notification"


class Said(Enum):
    RUNNING = auto()
    DONE = auto()
    WOKEN = auto()
    """Given more work. That undoes an ending, but is no status."""


_STATUSES: Final = {
    **dict.fromkeys(("pending_init", "running"), Said.RUNNING),
    **dict.fromkeys(("completed", "errored", "interrupted", "shutdown"), Said.DONE),
}


class Report(NamedTuple):
    target: str
    """A thread id, a task path, or a task's name under its parent."""
    said: Said
    at: int | None


class _Payload(Struct, gc=False):
    type: Any = None
    name: Any = None
    namespace: Any = None
    call_id: str | None = None
    arguments: Any = None
    output: Any = None
    author: Any = None
    role: Any = None
    content: Any = None


class _Row(Struct, gc=False):
    type: str
    payload: _Payload
    timestamp: Any = None


class Reports:
    """Folds the parent's rollout."""

    parser: ClassVar[msgspec.json.Decoder[Any]] = msgspec.json.Decoder(_Row)

    def __init__(self) -> None:
        self.made: deque[Report] = deque(maxlen=_MAX_REPORTS)
        self._open_calls: dict[str | None, tuple[str, str]] = {}

    def add(self, row: _Row) -> None:
        if row.type == "response_item":
            for target, said in self._says(row.payload):
                if said and target and isinstance(target, str):
                    self.made.append(Report(build.label(target), said, build.millis(row.timestamp)))

    def _says(self, item: _Payload) -> Iterator[tuple[object, Said | None]]:
        if item.type == "function_call" and item.name in _TOOLS and item.namespace in _NAMESPACES:
            arguments = _object(item.arguments)
            target = arguments.get("target") or arguments.get("id")
            self._open_calls[item.call_id] = item.name, build.label(target) if isinstance(target, str) else ""
            if len(self._open_calls) > _MAX_OPEN_CALLS:
                del self._open_calls[next(iter(self._open_calls))]
        elif item.type == "function_call_output" and item.call_id in self._open_calls:
            yield from _result(*self._open_calls.pop(item.call_id), build.text_of(item.output))
        elif item.type == "agent_message":
            if build.text_of(item.content).startswith("Message Type: FINAL_ANSWER"):
                yield item.author, Said.DONE
        elif item.type == "message" and item.role == "user":
            text = build.text_of(item.content)
            if text.startswith(f"<{_NOTIFICATION}>"):
                body = _object(build.between(text, _NOTIFICATION))
                yield body.get("agent_id") or body.get("agent_path"), _status(body.get("status"))


class _Kind(Struct, gc=False):
    type: Any = None


class _ChildRow(Struct, gc=False):
    type: str
    payload: _Kind
    timestamp: Any = None


class Turns:
    """Folds a child's rollout."""

    parser: ClassVar[msgspec.json.Decoder[Any]] = msgspec.json.Decoder(_ChildRow)

    def __init__(self) -> None:
        self.last_started = 0

    def add(self, row: _ChildRow) -> None:
        if (row.type, row.payload.type) == ("event_msg", "task_started"):
            self.last_started = build.millis(row.timestamp) or self.last_started


def settle(reports: Iterable[Report], turn_started: int, written: int, now: int) -> tuple[bool, int | None]:
    """Whether a child is running, and when it ended. Reports from before its last turn are stale."""
    current = None
    for report in reports:
        stale = report.at is not None and report.at < turn_started
        if not stale and not (current and current.said is report.said is Said.DONE):
            current = report
    if current and current.said is not Said.WOKEN:
        return (True, None) if current.said is Said.RUNNING else (False, current.at)
    idle_at = max(written, (current and current.at) or 0) + IDLE_MS
    return (True, None) if now < idle_at else (False, idle_at)


def _result(tool: str, target: str, output: str) -> Iterator[tuple[object, Said | None]]:
    """A tool that fails answers in plain words. One that succeeds answers with an object, or with nothing."""
    result = _object(output)
    if tool in _WAKING:
        if output.strip() in ("", "{}") or (result and not result.get("error")):
            yield target, _status(result.get("status")) if tool == "resume_agent" else Said.WOKEN
    elif tool in _STOPPING:
        if _status(result.get("previous_status") or result.get("status")):
            yield target, Said.DONE
    elif isinstance(statuses := result.get("status"), dict):
        yield from ((name, _status(status)) for name, status in statuses.items())
    elif isinstance(agents := result.get("agents"), list):
        for agent in agents:
            if isinstance(agent, dict):
                yield agent.get("agent_id") or agent.get("agent_name"), _status(agent.get("agent_status"))


def _status(status: object) -> Said | None:
    """A word, or an object whose one key is the word."""
    word = next(iter(status), None) if isinstance(status, dict) else status
    return _STATUSES.get(word) if isinstance(word, str) else None


def _object(text: object) -> dict[str, Any]:
    value = parse(text) if isinstance(text, str) else text
    return value if isinstance(value, dict) else {}
