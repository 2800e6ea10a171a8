"""The parent session that a user names by its file: its harness, its folder and its roster."""

import os
import re
from pathlib import Path
from typing import Final

from officer_operator.errors import OfficerError
from officer_operator.transcript.hosts.database import main_sessions
from officer_operator.transcript.hosts.local import LocalHost
from officer_operator.transcript.hosts.source import open_source
from officer_operator.transcript.subagents.child import ChildSource
from officer_operator.transcript.subagents.claude import ClaudeRoster
from officer_operator.transcript.subagents.codex import CodexRoster
from officer_operator.transcript.subagents.opencode import OpenCodeRoster
from officer_operator.transcript.subagents.rosters import Rosters
from officer_operator.transcript.view.database_pages import DatabasePager
from officer_operator.transcript.view.opening import read_opening
from officer_operator.transcript.view.pages import Page, Pager

# A file that was copied out of its home has only its own folder, or its tree of dates.
_LAYOUT: Final = re.compile(
    r"(.*?/)((?:projects/[^/]+/|(?:sessions/)?\d{4}/\d\d/\d\d/|(?:archived_)?sessions/)?[^/]+)", re.DOTALL
)


class Parent:
    def __init__(self, file: Path, session: str = "") -> None:
        """In a database, `session` defaults to the main one that was written last."""
        layout = _LAYOUT.fullmatch(os.path.abspath(file))
        if layout is None:
            raise OfficerError(f"{file} is not a file")
        source = open_source(LocalHost(), layout[1], layout[2])
        self.others = 0
        """How many main sessions were passed over for lack of a choice."""
        if source.is_database():
            self.harness = "opencode"
            if not session:
                if not (sessions := main_sessions(source.home, source.path)):
                    raise OfficerError(f"{file} holds no session")
                session, self.others = sessions[0].id, len(sessions) - 1
        elif session:
            raise OfficerError(f"{file} holds one session: only a database has several to choose from")
        else:
            self.harness = read_opening(source).harness.name
        self.session = session or source.path
        if (roster := Rosters().of(self.harness, source.home, source.path, session)) is None:
            raise OfficerError(
                f"{file} is from {self.harness}; sub-agents are read for claude, codex and opencode"
            )
        self.roster = roster

    def child_page(self, child_id: str, cursor: str | None, limit: int) -> Page:
        """The child's tail, or what changed after a cursor that this same child gave."""
        scope = f"{os.path.basename(self.session)}/{child_id}"
        if isinstance(self.roster, ClaudeRoster | CodexRoster):
            return _page(Pager(ChildSource(self.roster, child_id), child_of=scope), cursor, limit)
        if not isinstance(self.roster, OpenCodeRoster):
            raise OfficerError("an export holds no child sessions: give OpenCode's database")
        child = self.roster.child(child_id)
        page = _page(DatabasePager(child, child_of=scope), cursor, limit)
        if self.roster.child(child_id) != child:
            raise OfficerError("that task is refused: its child changed while it was being read")
        return page


def _page(pager: Pager | DatabasePager, cursor: str | None, limit: int) -> Page:
    return pager.after(cursor, limit) if cursor else pager.tail(limit)
