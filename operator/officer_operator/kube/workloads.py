"""The built-in kinds that make pods."""

import asyncio

from officer_operator.kube.cluster import Cluster
from officer_operator.kube.resources import Object, Resource

WORKLOADS = {
    kind: Resource(api_version, kind, f"{kind.lower()}s")
    for api_version, kinds in {
        "apps/v1": ("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"),
        "batch/v1": ("Job", "CronJob"),
        "v1": ("ReplicationController",),
    }.items()
    for kind in kinds
}


async def list_workloads(cluster: Cluster, namespace: str) -> list[Object]:
    """Uncached, each with its apiVersion and kind, which lists leave out."""
    lists = await asyncio.gather(*(cluster.list(resource, namespace) for resource in WORKLOADS.values()))
    return [
        body | {"apiVersion": resource.api_version, "kind": resource.kind}
        for resource, bodies in zip(WORKLOADS.values(), lists, strict=True)
        for body in bodies
    ]
