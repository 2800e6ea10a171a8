"""officerctl claim: gives an instance's work to an item."""

import click

from officer_operator.cli import durations, structured, terminal
from officer_operator.cli.cluster import Target, cluster_options
from officer_operator.cli.completion import from_cluster


@click.command()
@click.argument("item")
@click.option(
    "--officer",
    metavar="NAME",
    shell_complete=from_cluster("officers"),
    help="The Officer's name or id. Default: the only one, or the instance's.",
)
@click.option(
    "--instance",
    metavar="NAME",
    shell_complete=from_cluster("instances"),
    help="The instance, or NAMESPACE/NAME under a grant. Default: the only one.",
)
@click.option(
    "--lease",
    metavar="DURATION",
    callback=durations.parse,
    help="End the claim after this long, such as 10m, unless it is claimed again. Default: never.",
)
@structured.output_option("Print the ClaimedItem.")
@cluster_options
def command(
    target: Target,
    item: str,
    officer: str | None,
    instance: str | None,
    lease: float | None,
    output: str | None,
) -> None:
    """Start forwarding an instance's work to an item.

    ITEM is the item's id at HQ. Claiming it again for the same instance only renews the lease. The claim ends
    any earlier one of that instance or item.
    """
    if lease is not None and lease < 1:
        raise click.BadParameter("it must be at least 1s; leave it out for none", param_hint="--lease")

    from officer_operator.daily import claiming

    item_id = claiming.typed_id(item.strip())
    body, verb, warnings = target.run(
        lambda cluster, namespace: claiming.claim(cluster, namespace, item_id, officer, instance, lease)
    )
    for warning in warnings:
        terminal.warn(warning)
    if output:
        structured.show(body, output)
        return
    spec = body["spec"]
    until = f" until {spec['leaseExpiresAt']}" if "leaseExpiresAt" in spec else ""
    click.echo(
        f"claimeditem/{body['metadata']['name']} {verb}:"
        f" {spec['instanceRef']['name']} holds item {spec['itemID']}{until}"
    )
