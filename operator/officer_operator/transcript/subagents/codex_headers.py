"""Finds a Codex thread's direct children: separate rollouts whose headers name it as their parent."""

import heapq
from pathlib import Path
from typing import Final, NamedTuple

from officer_operator.errors import OfficerError
from officer_operator.transcript import build
from officer_operator.transcript.decoder import parse
from officer_operator.transcript.harnesses import HARNESSES
from officer_operator.transcript.hosts.folder import Folder
from officer_operator.transcript.hosts.source import HEAD_BYTES, Source, open_source
from officer_operator.transcript.subagents.roster import MAX_CHILDREN, label

MAX_HEADERS: Final = 4096

_ROLLOUT: Final = "rollout-*.jsonl*"
_IN_A_HOME: Final = {glob.removesuffix(".zst") + "*" for glob in HARNESSES["codex"].sessions}


class Header(NamedTuple):
    thread: str = ""
    parent: str = ""
    task_path: str = ""
    label: str = ""
    started_at: int | None = None


def parse_header(head: bytes) -> Header:
    """The first line's. A child may go on with a copy of its parent's header."""
    record = parse(head.lstrip().partition(b"\n")[0])
    match record:
        case {"type": "session_meta", "payload": {"id": str(thread)} as meta}:
            pass
        case _:
            return Header()
    match meta:
        case {"source": {"subagent": {"thread_spawn": dict(spawn)}}}:
            meta = meta | {key: value for key, value in spawn.items() if value}
        case {"thread_source": "subagent"}:
            pass
        case _:
            return Header(build.label(thread))
    parent, task_path = (
        build.label(value) if isinstance(value, str) else ""
        for value in (meta.get("parent_thread_id"), meta.get("agent_path"))
    )
    title = label(meta.get("agent_nickname"), task_path or meta.get("agent_role"), separator=" · ")
    started_at = build.millis(meta.get("timestamp")) or build.millis(record.get("timestamp"))
    return Header(build.label(thread), parent, task_path, title, started_at)


class Headers:
    """The headers of the newest rollouts. Each is read once."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, str, int], Header] = {}

    def children(self, parent: Source, thread: str) -> dict[str, Header]:
        """The newest direct children in the parent's own home, by path, oldest first."""
        depth = parent.path.count("/")
        at_home = parent.path.startswith(("sessions/", "archived_sessions/"))
        globs = _IN_A_HOME if at_home else ("*/" * depth + _ROLLOUT,)
        rollouts = (
            (entry.name.removesuffix(".zst"), entry.name.endswith(".jsonl"), "/".join(parts), entry.inode())
            for parts, entry in Folder(Path(parent.home)).entries([tuple(glob.split("/")) for glob in globs])
            if entry.name.endswith((".jsonl", ".jsonl.zst"))
        )
        known: dict[tuple[str, str, int], Header] = {}
        children: dict[str, tuple[str, Header]] = {}
        for _, _, path, inode in heapq.nlargest(MAX_HEADERS, rollouts):
            key = parent.home, path, inode
            if (header := self._known.get(key) or _read(open_source(parent.host, parent.home, path))) is None:
                continue
            known[key] = header
            if thread and header.parent == thread != header.thread and len(children) < MAX_CHILDREN:
                children.setdefault(header.thread, (path, header))
        self._known = known
        return dict(reversed(children.values()))

    def forget(self, source: Source) -> None:
        self._known = {
            key: known for key, known in self._known.items() if key[:2] != (source.home, source.path)
        }


def _read(source: Source) -> Header | None:
    """None while the first line may still be being written."""
    try:
        head = source.head()
    except OfficerError:
        return None
    return parse_header(head) if b"\n" in head or len(head) == HEAD_BYTES else None
