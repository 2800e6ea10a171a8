"""The first half of an ingest: find the transcripts and their owners. It writes nothing to the store."""

import functools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final, NamedTuple

from officer_operator.errors import OfficerError
from officer_operator.history import disk, workers
from officer_operator.history.ownership import Placement, place
from officer_operator.history.probe import Probe, ProbeCache, probe
from officer_operator.history.repository import Owners, Repository
from officer_operator.history.store import Failure, session_claims
from officer_operator.history.walk import DEFAULT_DEPTH, Found, walk

_ENDINGS: Final = (".jsonl", ".jsonl.zst")

Entry = dict[str, Any]
Progress = Callable[[Iterator[Any], int, str], Iterable[Any]]
"""Passes results through, given how many there will be and a label."""


@dataclass(frozen=True)
class Options:
    store: Path
    max_depth: int = DEFAULT_DEPTH
    dry_run: bool = False
    jobs: int = 1
    progress: Progress = lambda results, count, label: results


class Candidate(NamedTuple):
    path: str
    project: str
    """The name of the harness's project folder: a label, never decoded into a path."""
    probe: Probe
    placement: Placement

    def entry(self) -> Entry:
        return {"path": self.path, "session_id": self.probe.session_id, "agent_id": self.probe.agent_id}


@dataclass
class Survey:
    owned: list[Candidate]
    orphans: list[Candidate]
    skipped: list[Entry]
    failed: list[Failure]


def survey(destination: Repository, sources: Sequence[Path], options: Options) -> Survey:
    found = walk(sources, _ENDINGS, options.max_depth)
    skipped = [{"path": path, "reason": reason} for path, reason in sorted(found.passed_over.items())]
    result = Survey([], [], skipped, found.failed)
    transcripts = {}
    for path, probed in _probe_all(sorted(found.files), options).items():
        if isinstance(probed, Failure):
            result.failed.append(probed)
        elif probed.refusal:
            result.skipped.append({"path": path, "reason": probed.refusal, "detail": probed.detail})
        else:
            transcripts[path] = probed
    claims = functools.cache(lambda: session_claims(options.store))
    placements = place(list(transcripts.values()), Owners(destination), claims)
    for (path, probed), placement in zip(transcripts.items(), placements, strict=True):
        candidate = Candidate(path, _project(found.files[path], probed), probed, placement)
        if placement.ambiguous:
            result.skipped.append(candidate.entry() | {"reason": "ambiguous-owner"})
        elif not placement.owner:
            result.orphans.append(candidate)
        elif placement.owner == destination.root_commit:
            result.owned.append(candidate)
        else:
            result.skipped.append(
                candidate.entry() | {"reason": "owned-elsewhere", "root_sha": placement.owner}
            )
    return result


def _probe_all(paths: list[str], options: Options) -> dict[str, Probe | Failure]:
    cache = ProbeCache()
    cached = {path: cache.get(path) for path in paths}
    unread = [path for path, probed in cached.items() if probed is None]
    results = options.progress(workers.spread(_try_probe, unread, options.jobs), len(unread), "Reading")
    fresh = dict(zip(unread, results, strict=True))
    if not options.dry_run:
        cache.save((path, probed) for path, probed in fresh.items() if isinstance(probed, Probe))
    return {path: probed or fresh[path] for path, probed in cached.items()}


def _try_probe(path: str) -> Probe | Failure:
    try:
        return probe(path)
    except (OfficerError, OSError) as error:
        return Failure(path, disk.cause(error))


def _project(found: Found, probed: Probe) -> str:
    # A folder named for the session lies inside a project's, so then the source is the project.
    name = found.source if found.first_folder in ("", probed.session_id) else found.first_folder
    # Codex files by date. To adopt a year would be to adopt every project's orphans.
    return re.sub(r"[^A-Za-z0-9]", "-", probed.cwds[0]) if name.isdigit() and probed.cwds else name
