"""`complete` and `release`, which differ only in the state that they set."""

from typing import Any

import click

from officer_operator.cli import durations, structured, terminal
from officer_operator.cli.cluster import Target, cluster_options
from officer_operator.cli.completion import from_cluster
from officer_operator.errors import OfficerError

_DETAILS = """ITEM is an item's id or a ClaimedItem's name. It exits with 1 if forwarding stopped short or time ran out.
The claim stays ended either way, and running it again waits again."""


def ending_command(state: str, summary: str) -> click.Command:
    @click.command(help=f"{summary}\n\n{_DETAILS}")
    @click.argument("item", shell_complete=from_cluster("items"))
    @click.option(
        "--officer",
        metavar="NAME",
        shell_complete=from_cluster("officers"),
        help="The Officer's name or id, if several have this item.",
    )
    @click.option(
        "--timeout",
        metavar="DURATION",
        default="3m",
        callback=durations.parse,
        help="How long to wait. 0 looks once.",
    )
    @structured.output_option("Print the final ClaimedItem.")
    @cluster_options
    def command(target: Target, item: str, officer: str | None, timeout: float, output: str | None) -> None:
        from officer_operator.daily import ending

        bodies = target.run(
            lambda cluster, namespace: ending.end(
                cluster, namespace, item.strip(), officer, state, timeout, _tell
            )
        )
        if output:
            structured.show(bodies[-1], output)
        stops = [stop for body in bodies if (stop := _report(body, state, quiet=bool(output)))]
        if stops:
            raise OfficerError(terminal.one_line(stops[-1]))

    return command


def _tell(holdup: str) -> None:
    click.echo(f"Waiting. {terminal.one_line(holdup)}", err=True)


def _report(body: dict[str, Any], state: str, quiet: bool) -> str | None:
    """Returns why forwarding stopped short, if it did."""
    from officer_operator.daily.inventory import claim_record

    claim = claim_record(body)
    ready, doubt = claim.status.condition("Ready"), claim.status.condition("PossiblyIncomplete")
    reason, message = (ready.reason, ready.message) if ready else ("", "")
    if claim.status.phase == "Stopped":
        return f"forwarding of item {claim.item[1]} stopped short. {reason}: {message}"
    closed = claim.saved_window and claim.saved_window.closes
    if claim.spec.state != state or (closed and claim.ended and closed < claim.ended):
        terminal.warn(f"the claim on item {claim.item[1]} had ended before, and later work is not part of it")
    if doubt:
        terminal.warn(f"PossiblyIncomplete: {doubt.message}")
    if not quiet:
        click.echo(f"claimeditem/{claim.metadata.name} finished. {terminal.one_line(message)}")
    return None
