"""Decides which repository owns each transcript: by its session, then by the store, then by the file."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Final, NamedTuple, Protocol

UNIDENTIFIED: Final = "?"
"""Stands for a repository whose root commit cannot be told, such as a shallow clone."""

OwnerOf = Callable[[str], str | None]
"""The root commit of the repository around a folder, if it is in one."""


class Transcript(Protocol):
    @property
    def session_id(self) -> str: ...
    @property
    def agent_id(self) -> str: ...
    @property
    def cwds(self) -> Sequence[str]: ...


class Placement(NamedTuple):
    """With neither an owner nor ambiguity, the transcript is an orphan."""

    owner: str = ""
    via: str = ""
    ambiguous: bool = False


def place(
    transcripts: Sequence[Transcript], owner_of: OwnerOf, claims: Callable[[], Mapping[str, Sequence[str]]]
) -> list[Placement]:
    """`claims` gives the repositories whose records know each session. It is called only if needed."""
    main_cwds: dict[str, list[str]] = defaultdict(list)
    spawner = {}
    for transcript in transcripts:
        if transcript.agent_id:
            spawner[transcript.agent_id] = transcript.session_id
        else:
            main_cwds[transcript.session_id] += transcript.cwds
    by_session = {session: _by_folders(cwds, owner_of, "session-cwd") for session, cwds in main_cwds.items()}

    def by_store(session: str) -> Placement | None:
        owners = claims().get(session, ())
        return Placement(owners[0], "store") if len(owners) == 1 else None

    def one(transcript: Transcript) -> Placement:
        session = _outermost(transcript.session_id, spawner)
        return (
            by_session.get(session)
            or by_store(session)
            or _by_folders(transcript.cwds, owner_of, "file-cwd")
            or Placement()
        )

    return [one(transcript) for transcript in transcripts]


def _by_folders(cwds: Iterable[str], owner_of: OwnerOf, via: str) -> Placement | None:
    owners = {owner for cwd in cwds if (owner := owner_of(cwd))}
    if len(owners) > 1:
        return Placement(via=via, ambiguous=True)
    return Placement(owners.pop(), via) if owners - {UNIDENTIFIED} else None


def _outermost(session: str, spawner: Mapping[str, str]) -> str:
    """A Codex or Grok sub-agent names only the one above it, which may be a sub-agent too."""
    seen = set()
    while session in spawner and session not in seen:
        seen.add(session)
        session = spawner[session]
    return session
