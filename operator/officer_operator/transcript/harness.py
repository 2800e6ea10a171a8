"""What there is to know about a harness, besides how to decode its records."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any

from officer_operator.transcript.decoder import Decoder, Options

Json = dict[str, Any]


@dataclass
class Identity:
    """Whose transcript a file is. Each list is in order of first appearance."""

    session_ids: list[str] = field(default_factory=list)
    """A Claude sub-agent's file holds its parent's."""
    agent_ids: list[str] = field(default_factory=list)
    cwds: list[str] = field(default_factory=list)
    parent_session_id: str = ""
    subagent: bool | None = None
    """Whether the file is a sub-agent's own. None until a record tells."""

    def note(self, *, session: object = None, agent: object = None, cwd: object = None) -> None:
        for known, value in ((self.session_ids, session), (self.agent_ids, agent), (self.cwds, cwd)):
            if value and isinstance(value, str) and len(known) < 1000 and value not in known:
                known.append(value)


@dataclass(frozen=True)
class Process:
    """A harness's own record that a CLI is running. A killed CLI leaves it behind."""

    session: str
    pid: int
    started: int
    """Unix milliseconds."""
    start_ticks: int = 0
    """The process's start in clock ticks since boot, as /proc gives it."""


@dataclass(frozen=True)
class Harness:
    name: str
    decoder: Callable[[Options], Decoder[Any]]
    recognises: Callable[[Json], bool]
    """Whether only this harness writes such a record."""
    identify: Callable[[Json, Identity], None]
    """Adds what a record tells about its file."""

    default_home: str
    """Relative to the user's home folder."""
    home_variable: str
    """The environment variable that moves it."""
    sessions: tuple[str, ...]
    """Where conversations lie under the home, as globs in which `*` stays within one name."""
    session_id: Callable[[PurePath], str]
    """The id of the conversation at a path that matches `sessions`. Empty if the path says it is none."""
    summary: str = ""
    """The name of a JSON file beside a transcript, which `identify` gets before the records."""
    database: str = ""
    """The file under the home that holds all conversations, in a harness without `sessions`."""
    under_variable: str = ""
    """The home's place under the folder that `home_variable` names."""

    process_records: str = ""
    """A glob under the home for the files in which the harness records its running CLIs."""
    processes: Callable[[Any], list[Process]] = lambda _: []
    """Reads the JSON of one such file."""

    def home(self, environ: Mapping[str, str] = os.environ) -> Path:
        moved = environ.get(self.home_variable)
        return Path(moved, self.under_variable) if moved else Path.home() / self.default_home
