"""The second half of an ingest: store what the destination owns or adopts, under its own rules."""

import functools
import os
from collections import defaultdict
from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Final, NamedTuple

from officer_operator.errors import OfficerError
from officer_operator.history import disk, lineage, workers
from officer_operator.history.capture import UNCHANGED, Outcome, capture
from officer_operator.history.config import Config
from officer_operator.history.ownership import Placement
from officer_operator.history.probe import read_as_probed
from officer_operator.history.record import NATIVE, Header, Lineage
from officer_operator.history.repository import Repository
from officer_operator.history.store import Failure, Shelf, Stored
from officer_operator.history.survey import Candidate, Entry, Options, Survey

if TYPE_CHECKING:
    from officer_operator.history.scrub import Scrubber

_ADOPTED: Final = "adopted"


@dataclass
class Report:
    captured: list[Entry]
    skipped: list[Entry]
    orphans: list[Entry]
    failed: list[Entry]


class _Thread(NamedTuple):
    """The files of one session and agent. One worker takes them in turn, as each may extend the last."""

    candidates: list[Candidate]
    records: list[Stored]
    adopted_project: str


def ingest(
    repository: Repository, config: Config, found: Survey, adopt: Collection[str], options: Options
) -> Report:
    """Never asks anything: a caller that prompts passes the answers in `adopt`."""
    adopted, orphans = _adopt(found.orphans, adopt)
    candidates = [*found.owned, *adopted]
    shelf = Shelf(options.store, repository.root_commit)
    work = functools.partial(_capture_thread, shelf, repository, config, write=not options.dry_run)
    with shelf.writing() if candidates and not options.dry_run else nullcontext():
        results, threads = _sort_out(candidates, shelf.scan()[0])
        for done in options.progress(workers.spread(work, threads, options.jobs), len(threads), "Storing"):
            results += done
    failed = [*found.failed, *(result for result in results if isinstance(result, Failure))]
    return Report(
        captured=sorted((result for result in results if isinstance(result, dict)), key=lambda e: e["path"]),
        skipped=found.skipped,
        orphans=[orphan.entry() | {"project": orphan.project, "cwd": _shown(orphan)} for orphan in orphans],
        failed=[failure._asdict() for failure in sorted(failed)],
    )


def _adopt(orphans: list[Candidate], projects: Collection[str]) -> tuple[list[Candidate], list[Candidate]]:
    """A session is adopted whole, wherever its sub-agents' files lie."""
    sessions = {orphan.probe.session_id: orphan.project for orphan in orphans if orphan.project in projects}
    adopted = [
        orphan._replace(project=project, placement=Placement(via=_ADOPTED))
        for orphan in orphans
        if (project := sessions.get(orphan.probe.session_id)) is not None
    ]
    return adopted, [orphan for orphan in orphans if orphan.probe.session_id not in sessions]


def _sort_out(
    candidates: list[Candidate], records: list[Stored]
) -> tuple[list[Entry | Failure], list[_Thread]]:
    """Those that the store holds already, and the work that is left, main threads first."""
    kin: dict[tuple[str, str], list[Stored]] = defaultdict(list)
    adoptions = {}
    for stored in records:
        header = stored.header
        if header.source_kind == NATIVE:
            kin[header.thread].append(stored)
        if header.adopted_project:
            adoptions[header.session_id] = header.adopted_project
    held: list[Entry | Failure] = []
    threads: dict[tuple[str, str], _Thread] = {}
    for candidate in sorted(candidates, key=lambda c: (bool(c.probe.agent_id), -c.probe.size)):
        key = session, _ = candidate.probe.session_id, candidate.probe.agent_id
        if same := [stored for stored in kin[key] if stored.header.source_sha256 == candidate.probe.sha256]:
            held.append(_entry(candidate, Outcome(UNCHANGED, same[0]), write=False))
            continue
        # The rest of an adopted session is placed by the store, and is no less adopted for that.
        project = {_ADOPTED: candidate.project, "store": adoptions.get(session, "")}.get(
            candidate.placement.via, ""
        )
        threads.setdefault(key, _Thread([], kin[key], project)).candidates.append(candidate)
    return held, list(threads.values())


def _capture_thread(
    shelf: Shelf, repository: Repository, config: Config, thread: _Thread, *, write: bool
) -> list[Entry | Failure]:
    results: list[Entry | Failure] = []
    kin = {stored.path: stored for stored in thread.records}
    for candidate in thread.candidates:
        path, probed = candidate.path, candidate.probe
        learned, problem = lineage.read(lineage.beside(path)) if probed.agent_id else (Lineage(), "")
        header = Header(
            session_id=probed.session_id,
            root_commit=shelf.root_commit,
            source_sha256=probed.sha256,
            agent_id=probed.agent_id,
            lineage_source="ingest",
            adopted_project=thread.adopted_project,
            lineage=learned,
        )
        try:
            source = read_as_probed(path, probed)
            outcome = capture(
                shelf, _scrubber(repository, config), header, source, [*kin.values()], write=write
            )
        except (OfficerError, OSError) as error:
            results.append(Failure(path, disk.cause(error)))
            continue
        if write:
            kin[outcome.stored.path] = outcome.stored
        results.append(_entry(candidate, outcome, write=write, problem=problem))
    return results


@functools.lru_cache(maxsize=1)
def _scrubber(repository: Repository, config: Config) -> "Scrubber":
    """Once a worker, and never in a run with nothing new."""
    from officer_operator.history.personal import Person
    from officer_operator.history.scrub import Scrubber

    return Scrubber(config, Person.working_in(repository))


def _entry(candidate: Candidate, outcome: Outcome, *, write: bool, problem: str = "") -> Entry:
    if outcome.unfinished_bytes:
        problem = f"its unfinished last line ({outcome.unfinished_bytes:,} bytes) is left for a later run"
    return candidate.entry() | {
        "adopted_project": outcome.stored.header.adopted_project,
        "record_path": outcome.stored.path,
        "via": candidate.placement.via,
        "change": outcome.change,
        "wrote": write and outcome.change != UNCHANGED,
        "note": problem,
    }


def _shown(orphan: Candidate) -> str:
    cwd = next(iter(orphan.probe.cwds), "")
    home = os.path.expanduser("~")
    return f"~{cwd[len(home) :]}" if f"{cwd}/".startswith(f"{home}/") else cwd
