"""Reads the objects in a cluster."""

from collections.abc import Sequence

from officer_operator.api.claimed_item import FINAL_PHASES
from officer_operator.check.findings import Manifest
from officer_operator.kube.cluster import Cluster, KubeError
from officer_operator.kube.resources import CLAIMED_ITEMS, CONFIG_MAPS, OFFICERS, PODS, Object, Resource
from officer_operator.kube.workloads import list_workloads
from officer_operator.rollout import config_map_name

SOURCE = "cluster"


async def read(cluster: Cluster, namespaces: Sequence[str]) -> list[Manifest]:
    """Our resources, and what their schema order depends on. No namespaces means all of them."""
    ours = await _ours(cluster, namespaces)
    officers = [manifest for manifest in ours if manifest.kind == OFFICERS.kind]
    others: list[Object] = []
    for namespace in sorted({officer.namespace for officer in officers}):
        others += await list_workloads(cluster, namespace)
        others += await _list(cluster, PODS, namespace)
    for officer in officers:
        if officer.get("spec", "config") is not None:
            found = await cluster.get(CONFIG_MAPS, officer.namespace, config_map_name(officer.name))
            others += [found] if found else []
    return ours + [Manifest(SOURCE, body) for body in others]


async def read_in_force(cluster: Cluster, namespaces: Sequence[str]) -> list[Manifest]:
    """What an upgrade could break. One tenant's Officer that is invalid already must not block it."""
    try:
        return [manifest for manifest in await _ours(cluster, namespaces) if not _is_out_of_force(manifest)]
    except KubeError as error:
        if error.status == 404:  # no CRDs yet
            return []
        raise


def _is_out_of_force(manifest: Manifest) -> bool:
    return manifest.get("status", "phase") in FINAL_PHASES or any(
        condition["reason"] == "InvalidSpec"
        and manifest.get("status", "observedGeneration") == manifest.get("metadata", "generation")
        for condition in manifest.get("status", "conditions") or ()
    )


async def _ours(cluster: Cluster, namespaces: Sequence[str]) -> list[Manifest]:
    return [
        Manifest(SOURCE, body)
        for resource in (OFFICERS, CLAIMED_ITEMS)
        for namespace in dict.fromkeys(namespaces or [""])
        for body in await _list(cluster, resource, namespace)
    ]


async def _list(cluster: Cluster, resource: Resource, namespace: str) -> list[Object]:
    type_ = {"apiVersion": resource.api_version, "kind": resource.kind}
    return [body | type_ for body in await cluster.list(resource, namespace)]
