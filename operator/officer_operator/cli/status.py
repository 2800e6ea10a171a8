"""officerctl status: what is being forwarded, and why anything is not."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING

import click

from officer_operator.cli import structured, terminal
from officer_operator.cli.cluster import Target, cluster_options

if TYPE_CHECKING:
    from officer_operator.daily.overview import Overview
    from officer_operator.kube.cluster import Cluster


@click.command()
@click.option("-A", "--all-namespaces", is_flag=True, help="Every namespace.")
@structured.output_option("Print all of it as data. wide keeps every finished item in the table.", "wide")
@cluster_options
def command(target: Target, all_namespaces: bool, output: str | None) -> None:
    """Show officers, instances and items, and why any is stuck.

    Counts are up to 15 s old. LAG is how long an item has been held up. It exits with 0 whatever it finds.
    """
    from officer_operator.cli import status_output

    namespace, found = target.run(lambda cluster, own: _gather(cluster, None if all_namespaces else own))
    if output in ("json", "yaml"):
        structured.show(found, output)
        return
    if not (found.officers or found.items):
        where = f"namespace {namespace}: try -A, or" if namespace else "any namespace:"
        click.echo(f"No Officers in {where} make one with `officerctl init`.", err=True)
    layout = status_output.Layout(all_namespaces, output == "wide", terminal.wants_colour())
    terminal.write(status_output.render(found, layout, datetime.now(UTC)))


async def _gather(cluster: "Cluster", namespace: str | None) -> tuple[str | None, "Overview"]:
    from officer_operator.daily import inventory, presence
    from officer_operator.daily.overview import overview

    officers, claims = await inventory.officers_and_claims(cluster, namespace)
    pods = await inventory.instances(cluster, officers)
    return namespace, overview(officers, claims, pods, await presence.replicas(cluster), datetime.now(UTC))
