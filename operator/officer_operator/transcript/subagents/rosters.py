"""The rosters of the sessions that a caller has asked about."""

import os
from typing import Final

from officer_operator.errors import OfficerError
from officer_operator.transcript.hosts.database import StoredSession
from officer_operator.transcript.hosts.local import LocalHost
from officer_operator.transcript.hosts.source import open_source
from officer_operator.transcript.subagents.claude import ClaudeRoster
from officer_operator.transcript.subagents.codex import CodexRoster
from officer_operator.transcript.subagents.codex_headers import Headers
from officer_operator.transcript.subagents.opencode import ExportRoster, OpenCodeRoster
from officer_operator.transcript.subagents.roster import Roster

MAX_PARENTS: Final = 32

StrPath = str | os.PathLike[str]


class Rosters:
    """Keep one and ask it after each append. Below `home` it opens only regular files, through no symlink."""

    def __init__(self) -> None:
        self._recent: dict[tuple[str, str, str, str], Roster] = {}
        self._headers = Headers()

    def running(self, harness: str, home: StrPath, path: StrPath, now: int, session: str = "") -> int | None:
        """How many sub-agents are running at `now` (Unix ms). None if that cannot be told."""
        roster = self.of(harness, home, path, session)
        try:
            return sum(subagent.running for subagent in roster.read(now)) if roster else None
        except OfficerError:
            return None

    def of(self, harness: str, home: StrPath, path: StrPath, session: str = "") -> Roster | None:
        """`path` is relative to `home`. `session` picks one where a database holds many.

        None for a harness that records no sub-agents.
        """
        key = harness, os.fspath(home), os.fspath(path), session
        roster = self._recent.pop(key, None) or self._open(*key)
        if roster:
            self._recent[key] = roster
        if len(self._recent) > MAX_PARENTS:
            del self._recent[next(iter(self._recent))]
        return roster

    def _open(self, harness: str, home: str, path: str, session: str) -> Roster | None:
        if harness == "claude":
            return ClaudeRoster(open_source(LocalHost(), home, path))
        if harness == "codex":
            return CodexRoster(open_source(LocalHost(), home, path), self._headers)
        if harness == "opencode" and session:
            return OpenCodeRoster(StoredSession(home, path, session))
        return ExportRoster(open_source(LocalHost(), home, path)) if harness == "opencode" else None
