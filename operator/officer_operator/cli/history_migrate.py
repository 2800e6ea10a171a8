"""officerctl history migrate"""

from pathlib import Path

import click

from officer_operator.cli.history_common import (
    counted,
    json_option,
    named_path,
    print_json,
    print_lines,
    store_option,
)


@click.command("migrate")
@click.option("--apply", is_flag=True, help="Write the repairs. Without it, they are only reported.")
@click.option(
    "--sidecar-root",
    "sidecar_roots",
    metavar="DIR",
    multiple=True,
    help="Where the harness keeps agent-*.meta.json. Repeatable.  [default: ingest_roots]",
)
@click.option("--repo", metavar="REPO", default=".", help="The repository whose records to repair.")
@store_option
@json_option
def command(apply: bool, sidecar_roots: tuple[str, ...], repo: str, store: Path, as_json: bool) -> None:
    """Repair sub-agents' records that were filed under a composite session id."""
    from officer_operator.history.migrate import migrate
    from officer_operator.history.repository import Repository

    result = migrate(
        Repository.at(named_path(repo)), store, list(map(named_path, sidecar_roots)), apply=apply
    )
    if as_json:
        print_json(vars(result))
    else:
        lines = []
        for entry in result.migrated:
            known = entry["spawn_attribution"] == "sidecar"
            lineage = entry["agent_type"] if known else f"lineage unknown  {entry['note']}"
            repaired = f"session {entry['session_id']}, agent {entry['agent_id']}"
            lines.append(f"{entry['stored_session_id']} -> {repaired}  {lineage}".rstrip())
        lines += [f"refused  {entry['path']}: {entry['refused']}" for entry in result.refused]
        repairs = f"{len(result.migrated):,} {'repaired' if apply else 'to repair'}"
        lines.append(f"{counted(result.scanned, 'record')}, {repairs}, {len(result.refused):,} refused")
        if result.migrated and not apply:
            lines.append("Nothing was written: run again with --apply.")
        print_lines(lines)
    if result.refused:
        raise click.exceptions.Exit(1)
