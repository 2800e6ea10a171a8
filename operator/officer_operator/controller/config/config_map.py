"""Reads and writes the ConfigMap that an Officer publishes."""

from officer_operator.api.names import MANAGED_BY_LABEL, OPERATOR
from officer_operator.api.officer import Officer
from officer_operator.kube.cluster import Cluster, KubeError
from officer_operator.kube.resources import CONFIG_MAPS, OFFICERS, Object
from officer_operator.rollout.document import CONFIG_KEY, config_map_name
from officer_operator.rollout.plan import Found


async def read(cluster: Cluster, officer: Officer) -> Object | None:
    return await cluster.get(CONFIG_MAPS, officer.metadata.namespace, config_map_name(officer.metadata.name))


def summarize(officer: Officer, body: Object) -> Found:
    text = body.get("data", {}).get(CONFIG_KEY)
    owners = body["metadata"].get("ownerReferences", ())
    if any(owner["uid"] == officer.metadata.uid for owner in owners):
        return Found("officer", text)
    if [(owner["kind"], owner["name"]) for owner in owners] == [(OFFICERS.kind, officer.metadata.name)]:
        return Found("predecessor", text)
    return Found("other", text)


async def write(cluster: Cluster, officer: Officer, body: Object | None, text: str | None) -> None:
    """Makes the Officer's own ConfigMap, last seen as `body`, hold `text` alone. No text removes it."""
    data = {CONFIG_KEY: text} if text else None
    if (body.get("data", {}) if body else None) == data:
        return
    await _confirm_current(cluster, officer)
    namespace, name = officer.metadata.namespace, config_map_name(officer.metadata.name)
    if body and data and not body.get("immutable"):
        changes = {
            "metadata": {"resourceVersion": body["metadata"]["resourceVersion"]},
            "data": dict.fromkeys(body.get("data", ())) | data,
            "binaryData": None,
        }
        await cluster.patch(CONFIG_MAPS, namespace, name, changes)
        return
    if body:
        await cluster.delete(CONFIG_MAPS, namespace, name, body["metadata"]["uid"])
    if data:
        await cluster.create(CONFIG_MAPS, {"metadata": _metadata(officer), "data": data})


async def _confirm_current(cluster: Cluster, officer: Officer) -> None:
    """A stale status could vouch for a schema that admission no longer enforces."""
    meta = officer.metadata
    stored = await cluster.get(OFFICERS, meta.namespace, meta.name)
    if not stored or stored["metadata"]["resourceVersion"] != meta.resource_version:
        raise KubeError(409, f"the Officer {meta.namespace}/{meta.name} has changed since it was read")


def _metadata(officer: Officer) -> Object:
    meta = officer.metadata
    owner = {"apiVersion": OFFICERS.api_version, "kind": OFFICERS.kind, "name": meta.name, "uid": meta.uid}
    return {
        "namespace": meta.namespace,
        "name": config_map_name(meta.name),
        "labels": {MANAGED_BY_LABEL: OPERATOR},
        "ownerReferences": [owner | {"controller": True}],
    }
