"""officerctl history list and show"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import click

from officer_operator.cli import read, terminal
from officer_operator.cli.history_common import json_option, named_path, print_json, print_lines, store_option
from officer_operator.errors import OfficerError
from officer_operator.history import browse, disk
from officer_operator.history.repository import NotInRepository, Repository
from officer_operator.history.store import Shelf, Stored, shelves


@click.command("list")
@click.option("--search", metavar="TEXT", help="Only the records that hold this text, in any letter case.")
@click.option("--repo", metavar="REPO", help="Whose records.  [default: this repository; outside one, all]")
@click.option("--all", "everything", is_flag=True, help="Every repository's records.")
@store_option
@json_option
def list_(search: str | None, repo: str | None, everything: bool, store: Path, as_json: bool) -> None:
    """List records, newest first, with sub-agents under their parent."""
    from officer_operator.history.search import excerpts

    if everything and repo is not None:
        raise click.UsageError("give --repo or --all, not both")
    try:
        records = _records(store, None if everything else "." if repo is None else repo)
    except NotInRepository:
        if repo is not None:
            raise
        records = _records(store, None)
    rows = browse.tree(records)
    found: dict[str, list[str]] = {}
    if search:
        for stored in records:
            try:
                found[stored.path] = excerpts(stored.body(), search)
            except (OfficerError, OSError) as error:
                terminal.warn(f"{stored.path} was not searched: {disk.cause(error)}")
        rows = [browse.Row(0, row.stored) for row in rows if found.get(row.stored.path)]
    if as_json:
        print_json([_fields(row) | ({"matches": found[row.stored.path]} if search else {}) for row in rows])
    elif not rows:
        click.echo(
            "No records." if everything else "No records here. --all looks in every repository's.", err=True
        )
    else:
        lines = []
        for row in rows:
            lines += [_line(row), *(f"    {excerpt}" for excerpt in found.get(row.stored.path, ()))]
        print_lines([f"{'CAPTURED (UTC)':18}{'REPO':10}TRANSCRIPT", *lines])


@click.command()
@click.argument("name", metavar="ID")
@click.option("--agent", metavar="ID", default="", help="This sub-agent of the session.")
@click.option("--raw", is_flag=True, help="The stored body, byte for byte.")
@click.option("--repo", metavar="REPO", help="Look only among this repository's records.")
@store_option
@json_option
def show(name: str, agent: str, raw: bool, repo: str | None, store: Path, as_json: bool) -> None:
    """Show a record, and name the sub-agents under it.

    ID is a session id, an agent id or a record's file name, or the start of one.
    """
    records = _records(store, repo)
    top, *below = browse.select(records, name, agent)
    for other in records:
        if other is not top.stored and other.header.thread == top.stored.header.thread:
            terminal.warn(f"another copy of this transcript differs: {Path(other.path).name}")
    body = top.stored.body()
    if as_json:
        text = body.decode(errors="replace")
        print_json(_fields(top) | {"subagents": list(map(_fields, below)), "body": text})
    elif raw and not sys.stdout.isatty():
        sys.stdout.buffer.write(body)
    elif raw:
        terminal.write(terminal.harmless(body.decode(errors="replace")))
    else:
        print_lines([*(f"{key}: {value}" for key, value in top.stored.header.fields().items()), ""])
        _print_body(body)
        print_lines(["", "Sub-agents:", *map(_line, below)] if below else [])


def _records(store: Path, repo: str | None) -> list[Stored]:
    chosen = shelves(store) if repo is None else [Shelf(store, Repository.at(named_path(repo)).root_commit)]
    records = []
    for shelf in chosen:
        whole, damaged = shelf.scan()
        records += whole
        for path, error in damaged:
            terminal.warn(f"{path} is not a record: {error}")
    return records


def _print_body(body: bytes) -> None:
    from officer_operator.transcript.harnesses import detect

    if detect(body) is None:  # another program's import, such as Markdown
        terminal.write(terminal.harmless(body.decode(errors="replace")))
        return
    with tempfile.NamedTemporaryFile() as file:
        file.write(body)
        file.flush()
        click.get_current_context().invoke(read.command, file=Path(file.name))


def _fields(row: browse.Row) -> dict[str, Any]:
    return {**row.stored.header.fields(), "path": row.stored.path, "depth": row.depth}


def _line(row: browse.Row) -> str:
    header = row.stored.header
    name = header.session_id
    if header.agent_id:
        name = "  " * row.depth + header.agent_id if row.depth else f"{name} agent {header.agent_id}"
    adopted = f"adopted from {header.adopted_project}" if header.adopted_project and not row.depth else ""
    when = header.captured_at[:16].replace("T", " ")
    return f"{when:18}{header.root_commit[:8]:10}" + "  ".join(
        filter(None, (name, header.lineage.agent_type, adopted))
    )
