"""officerctl history ingest"""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final

import click

from officer_operator.cli import terminal
from officer_operator.cli.history_common import (
    counted,
    json_option,
    named_path,
    print_json,
    print_lines,
    store_option,
)
from officer_operator.history.walk import DEFAULT_DEPTH

if TYPE_CHECKING:
    from officer_operator.history.ingest import Report
    from officer_operator.history.survey import Candidate

_REMEDIES: Final = {
    "too-deep": "raise --max-depth to look inside",
    "symlink": "name its target as a source to take it",
    "ambiguous-owner": "it ran in more than one repository",
}


@click.command("ingest")
@click.argument("sources", metavar="[SOURCE]...", nargs=-1)
@click.option("--into", metavar="REPO", help="The repository whose history and rules to use.  [required]")
@click.option("--adopt", metavar="PROJECT", multiple=True, help="Take this project's orphans. Repeatable.")
@click.option("--max-depth", type=click.IntRange(1), default=DEFAULT_DEPTH, help="Levels to look down.")
@click.option("--jobs", type=click.IntRange(1), help="Workers.  [default: one a core, up to 8]")
@click.option("--dry-run", is_flag=True, help="Redact and report, but write nothing.")
@store_option
@json_option
def command(
    sources: tuple[str, ...],
    into: str | None,
    adopt: tuple[str, ...],
    max_depth: int,
    jobs: int | None,
    dry_run: bool,
    store: Path,
    as_json: bool,
) -> None:
    """Store the transcripts that a repository owns, redacted under its rules.

    A SOURCE is a transcript or a folder of them, such as ~/.claude/projects. Without one, the ingest_roots of
    the repository's .officer/history.json are read.
    """
    if not into or into.isspace():
        raise click.UsageError("--into has no default: name the repository, such as --into . for this one")
    from officer_operator.history import config, workers
    from officer_operator.history.ingest import ingest
    from officer_operator.history.repository import Repository
    from officer_operator.history.survey import Options, survey

    repository = Repository.at(named_path(into))
    settings = config.load(repository)
    paths = [named_path(source) for source in sources] or settings.ingest_roots
    if not paths:
        raise click.UsageError("name a SOURCE, or declare ingest_roots in .officer/history.json")
    options = Options(store, max_depth, dry_run, jobs or workers.default_count(), _progress)
    found = survey(repository, paths, options)
    projects = {*adopt, *settings.adopt_projects}
    if settings.prompt_for_orphans and not dry_run:
        projects |= _ask([orphan for orphan in found.orphans if orphan.project not in projects])
    report = ingest(repository, settings, found, projects, options)
    if as_json:
        destination = {"repo_root": str(repository.root), "root_sha": repository.root_commit}
        print_json({"destination": destination, "dry_run": dry_run, **vars(report)})
    else:
        into = f"Into {repository.root} ({repository.root_commit[:12]}), in {store}"
        print_lines([into, *_details(report), _summary(report, dry_run)])
    if report.failed:
        raise click.exceptions.Exit(1)


def _progress(results: Iterator[Any], count: int, label: str) -> Iterable[Any]:
    hidden = count == 0 or not sys.stderr.isatty()
    with click.progressbar(results, count, label, hidden=hidden, show_pos=True, file=sys.stderr) as bar:
        yield from bar


def _ask(orphans: list["Candidate"]) -> set[str]:
    chosen = set()
    for project, count in sorted(Counter(orphan.project for orphan in orphans).items()):
        question = f"Adopt {terminal.one_line(project)} ({counted(count, 'orphan')})? [y/N] "
        click.echo(question, nl=False, err=True)
        if not (answer := sys.stdin.readline()):
            click.echo(err=True)
            break
        if answer.strip().lower() in ("y", "yes"):
            chosen.add(project)
    return chosen


def _details(report: "Report") -> Iterator[str]:
    """Other repositories' transcripts and orphans come by the thousand, so they are counted in groups."""
    for entry in report.captured:
        if entry["note"]:
            yield f"note     {entry['path']}: {entry['note']}"
    owners = Counter(entry["root_sha"] for entry in report.skipped if "root_sha" in entry)
    for owner, count in owners.most_common():
        yield f"skipped  {counted(count, 'transcript')}: owned-elsewhere ({owner})"
    for entry in report.skipped:
        if "root_sha" not in entry:
            detail = entry.get("detail") or _REMEDIES.get(entry["reason"])
            yield f"skipped  {entry['path']}: {entry['reason']}" + (f" ({detail})" if detail else "")
    folders = {entry["project"]: entry["cwd"] or "an unknown folder" for entry in reversed(report.orphans)}
    for project, count in sorted(Counter(entry["project"] for entry in report.orphans).items()):
        yield f"orphans  {project}: {counted(count, 'transcript')} from {folders[project]}"
    if report.orphans:
        yield "Orphans ran in no repository that is known here. To take some, add --adopt=PROJECT."
    for entry in report.failed:
        yield f"failed   {entry['path']}: {entry['error']}"


def _summary(report: "Report", dry_run: bool) -> str:
    changes = Counter(entry["change"] for entry in report.captured)
    return (
        f"{changes['new']:,} new, {changes['grown']:,} grown, {changes['unchanged']:,} unchanged, "
        f"{len(report.skipped):,} skipped, {counted(len(report.orphans), 'orphan')}, "
        f"{len(report.failed):,} failed"
    ) + (" (a dry run: nothing was written)" if dry_run else "")
