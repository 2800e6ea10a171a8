"""officerctl subagents: who a session has put to work."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from officer_operator.cli import terminal
from officer_operator.transcript.view.entries import MAX_ENTRIES

if TYPE_CHECKING:
    from officer_operator.cli.sessions_output import Printer
    from officer_operator.transcript.subagents import Subagent

_LABEL_BYTES = 256


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, readable=False, path_type=Path))
@click.option("--session", metavar="ID", help="In OpenCode's database. Default: the one written last.")
@click.option("--child", metavar="ID", help="Show this sub-agent's own session.")
@click.option("--cursor", help="With --child: show only what changed since.")
@click.option(
    "--limit", type=click.IntRange(1, MAX_ENTRIES), default=MAX_ENTRIES, help="With --child: entries."
)
@click.option("--json", "as_json", is_flag=True, help="An array of {id, label, state, startedAt, endedAt}.")
def command(
    file: Path, session: str | None, child: str | None, cursor: str | None, limit: int, as_json: bool
) -> None:
    """List a session's sub-agents: labels and states, never content.

    FILE is the parent's transcript from Claude Code or Codex, or OpenCode's database.
    """
    from officer_operator.cli.sessions_output import Printer
    from officer_operator.transcript.subagents.opencode import RECENT_ENTRIES
    from officer_operator.transcript.subagents.parent import Parent

    if cursor and child is None:
        raise click.UsageError("--cursor needs --child")
    parent = Parent(file, session or "")
    if parent.others:
        terminal.warn(
            f"this is session {parent.session}; pick one of the other {parent.others} with --session"
        )
    if child is not None:
        page = parent.child_page(child, cursor, limit)
        Printer(as_json=as_json).page(page)
        return
    subagents = parent.roster.read(time.time_ns() // 1_000_000)
    shown = subagents[-RECENT_ENTRIES:] if parent.harness == "opencode" else subagents
    _print(shown, Printer(as_json=as_json))
    if not as_json:
        running = sum(subagent.running for subagent in subagents)
        hidden = f", of which the last {len(shown)} are shown" if len(shown) < len(subagents) else ""
        click.echo(f"{running} running of {len(subagents)} recent{hidden}", err=True)


def _print(subagents: list["Subagent"], printer: "Printer") -> None:
    from officer_operator.cli.sessions_output import local_time
    from officer_operator.forward.render import moment
    from officer_operator.redact import cut

    ids = printer.cells([subagent.id for subagent in subagents])
    labels = [cut(text, _LABEL_BYTES) for text in printer.cells([subagent.label for subagent in subagents])]
    objects, rows = [], []
    for subagent, id, label in zip(subagents, ids, labels, strict=True):
        state = "running" if subagent.running else "done"
        times = {"startedAt": subagent.started_at, "endedAt": subagent.ended_at}
        known = {name: moment(at) for name, at in times.items() if at}
        objects.append({"id": id, "label": label, "state": state, **known})
        rows.append((id, state, *map(local_time, times.values()), label))
    if printer.as_json:
        printer.json(objects)
    elif rows:
        printer.table([("ID", "STATE", "STARTED", "ENDED", "LABEL"), *rows])
