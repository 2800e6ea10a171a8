"""Shell completion: names from the cluster, and kubectl's protocol for its plugins."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from officer_operator.cli.cluster import Target
from officer_operator.errors import OfficerError

if TYPE_CHECKING:
    from officer_operator.kube.cluster import Cluster

_PATIENCE = 3
_FILES, _NO_FILES = ":0", ":4"


def from_cluster(what: str) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    """Completes officers, instances or open items."""

    def complete(ctx: click.Context, param: click.Parameter, begun: str) -> list[str]:
        import asyncio

        target = Target(*(ctx.params.get(name) for name in ("kubeconfig", "context", "namespace")))
        try:
            names = target.run(lambda *place: asyncio.wait_for(_names(what, *place), _PATIENCE))
        except (OfficerError, OSError):
            return []
        return sorted(name for name in names if name.startswith(begun))

    return complete


async def _names(what: str, cluster: "Cluster", namespace: str) -> set[str]:
    from officer_operator.daily import inventory

    officers, claims = await inventory.officers_and_claims(cluster, namespace)
    if what == "officers":
        return {officer.key[1] for officer in officers}
    if what == "items":
        return {claim.item[1] for claim in claims if not claim.status.is_final}
    pods = await inventory.instances(cluster, officers) or {}
    return {name for x in officers for pod in pods.get(x.key, ()) if (name := x.instance_name(pod))}


def for_kubectl() -> None:
    """kubectl runs `kubectl_complete-officer` with the words so far, and reads a candidate a line."""
    from click.shell_completion import ShellComplete

    from officer_operator.cli.main import main

    *words, begun = sys.argv[1:] or [""]
    found = ShellComplete(main, {}, "kubectl-officer", "").get_completions(words, begun)
    for one in found:
        if one.type == "plain":
            click.echo(f"{one.value}\t{one.help}" if one.help else one.value)
    click.echo(_NO_FILES if all(one.type == "plain" for one in found) else _FILES)
