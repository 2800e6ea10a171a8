"""Repairs records filed under a composite id, `<prefix>[--wf_<workflow>]--agent-<agent>`."""

import functools
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import asdict, replace

from officer_operator.errors import OfficerError
from officer_operator.history import config, disk, lineage
from officer_operator.history.capture import redacted
from officer_operator.history.personal import Person
from officer_operator.history.record import SCHEMA, is_id
from officer_operator.history.repository import Repository
from officer_operator.history.scrub import Scrubber
from officer_operator.history.store import Shelf, Stored
from officer_operator.transcript.harnesses import objects


class Composite(NamedTuple):
    prefix: str
    extra_segment: str
    agent_id: str


@dataclass
class Migration:
    applied: bool
    scanned: int = 0
    composite: int = 0
    migrated: list[dict[str, Any]] = field(default_factory=list)
    refused: list[dict[str, Any]] = field(default_factory=list)


def split(session_id: str) -> Composite | None:
    session, _, agent = session_id.rpartition("--agent-")
    prefix, _, extra = session.partition("--")
    return Composite(prefix, extra, agent) if prefix and is_id(agent) else None


def parent_session(body: bytes, prefix: str) -> str:
    """The prefix is a cut copy: it can confirm a session id, but never supply one."""
    named = (line.get(key) for line in objects(body) for key in ("sessionId", "parentSessionId"))
    sessions = {value for value in named if isinstance(value, str) and is_id(value) and not split(value)}
    matching = [session for session in sessions if session.startswith(prefix)]
    if len(matching) == 1:
        return matching[0]
    if not sessions:
        raise OfficerError("its body names no session")
    raise OfficerError(f"{len(matching) or 'none'} of the sessions in its body begin with the stored prefix")


def migrate(repository: Repository, store: Path, sidecar_roots: Sequence[Path], *, apply: bool) -> Migration:
    settings = config.load(repository)
    declared = [root for root in settings.ingest_roots if root.exists()]
    sidecars = lineage.Sidecars(sidecar_roots or declared)
    scrubber = functools.cache(lambda: Scrubber(settings, Person.working_in(repository)))
    shelf = Shelf(store, repository.root_commit)

    def repair(stored: Stored, composite: Composite) -> dict[str, Any]:
        body = stored.body()
        session = parent_session(body, composite.prefix)
        learned, problem = lineage.read(sidecars.find(session, composite.agent_id))
        header = replace(
            stored.header,
            schema=max(stored.header.schema, SCHEMA),
            session_id=session,
            agent_id=composite.agent_id,
            lineage_source="migrated",
            lineage=learned,
        )
        header, _ = redacted(scrubber(), header)
        if apply:
            shelf.write(Stored(stored.path, header), body)
        return {"session_id": session, **asdict(header.lineage), "note": problem, "wrote": apply}

    with shelf.writing() if apply and shelf.folder.exists() else nullcontext():
        records, damaged = shelf.scan()
        result = Migration(apply, scanned=len(records))
        result.refused += [{"path": path, "refused": error} for path, error in damaged]
        for stored in records:
            if stored.header.agent_id or not (composite := split(stored.header.session_id)):
                continue
            result.composite += 1
            entry = {
                "path": stored.path,
                "stored_session_id": stored.header.session_id,
                "agent_id": composite.agent_id,
                "extra_segment": composite.extra_segment,
            }
            try:
                result.migrated.append(entry | repair(stored, composite))
            except (OfficerError, OSError) as error:
                result.refused.append(entry | {"refused": disk.cause(error)})
    return result
