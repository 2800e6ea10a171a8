"""kubectl's flags, for the commands that talk to a cluster."""

import functools
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from officer_operator.kube.cluster import Cluster

T = TypeVar("T")

kubeconfig_option = click.option("--kubeconfig", metavar="FILE", help="In place of KUBECONFIG.")
context_option = click.option("--context", metavar="NAME", help="The kubeconfig context to use.")


@dataclass(frozen=True)
class Target:
    kubeconfig: str | None
    context: str | None
    namespace: str | None

    def run(self, work: Callable[["Cluster", str], Awaitable[T]]) -> T:
        """Connects, and calls `work` with the cluster and the namespace in force."""
        import asyncio

        from officer_operator.kube.cluster import connect

        async def connected() -> T:
            async with connect(self.kubeconfig, self.context) as cluster:
                return await work(cluster, self.namespace or cluster.namespace)

        return asyncio.run(connected())


def cluster_options(command: Callable[..., T]) -> Callable[..., T]:
    """Adds -n, --context and --kubeconfig, and passes them as `target`."""

    @click.option("-n", "--namespace", metavar="NAME", help="Default: the context's.")
    @context_option
    @kubeconfig_option
    @functools.wraps(command)
    def with_target(kubeconfig: str | None, context: str | None, namespace: str | None, **rest: Any) -> T:
        return command(target=Target(kubeconfig, context, namespace), **rest)

    return with_target
