"""Codex's sub-agents: child rollouts, settled by what their parent heard, else by going idle."""

from contextlib import suppress

from officer_operator.errors import OfficerError
from officer_operator.transcript.hosts.source import Compressed, Source, open_source
from officer_operator.transcript.subagents.codex_headers import Header, Headers, parse_header
from officer_operator.transcript.subagents.codex_reports import Reports, Turns, settle
from officer_operator.transcript.subagents.roster import Subagent
from officer_operator.transcript.subagents.tail import Tail


class CodexRoster:
    def __init__(self, parent: Source, headers: Headers) -> None:
        self.tail = Tail(parent, Reports)
        self._headers = headers
        self._own = Header()
        self._turns: dict[str, Tail[Turns]] = {}

    def read(self, now: int) -> list[Subagent]:
        children = self._children()
        self._turns = {path: self._turns.get(path) or Tail(self._beside(path), Turns) for path in children}
        subagents = []
        for path, header in children.items():
            with suppress(OfficerError):  # one child that is gone or unreadable hides no other
                if subagent := self._subagent(header, self._turns[path], now):
                    subagents.append(subagent)
        return subagents

    def child(self, thread: str) -> Source:
        for path, header in self._children().items():
            if header.thread == thread and parse_header(self._beside(path).head()) == header:
                return self._beside(path)
        raise OfficerError(f"{self.tail.source} has no direct child with that id in its own Codex home")

    def _children(self) -> dict[str, Header]:
        starts = self.tail.starts
        self.tail.advance()
        if self.tail.starts != starts or not self._own.thread:
            self._own = parse_header(self.tail.source.first_lines())
        return self._headers.children(self.tail.source, self._own.thread)

    def _subagent(self, header: Header, turns: Tail[Turns], now: int) -> Subagent | None:
        child, starts = turns.source, turns.starts
        if isinstance(child, Compressed):  # Codex packs only what has been idle for days
            turn_started, written = 0, child.host.read(child.home, child.path, 0, 0).modified
        else:
            turn_started, written = turns.advance().last_started, turns.modified
        if turns.starts != starts and parse_header(child.head()) != header:
            self._headers.forget(child)
            return None
        names = {header.thread, header.task_path, header.task_path.rpartition("/")[2]}
        reports = (report for report in self.tail.state.made if report.target in names)
        running, ended_at = settle(reports, turn_started, written, now)
        return Subagent(header.thread, header.label, running, header.started_at, ended_at)

    def _beside(self, path: str) -> Source:
        return open_source(self.tail.source.host, self.tail.source.home, path)
