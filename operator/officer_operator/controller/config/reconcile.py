"""One pass over an Officer's config."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from officer_operator.api.base import Condition
from officer_operator.api.names import GROUP
from officer_operator.api.officer import ConfigStatus, Officer
from officer_operator.api.pods import Pod, config_maps_used
from officer_operator.controller.config import config_map
from officer_operator.kube.cluster import Cluster, KubeError
from officer_operator.kube.resources import PODS
from officer_operator.kube.workloads import WORKLOADS, list_workloads
from officer_operator.rollout.consumers import Template, template_of
from officer_operator.rollout.document import config_map_name
from officer_operator.rollout.plan import Facts, decide, fence_has_stood, is_idle, needs_workloads

WOKEN_ANNOTATION = f"{GROUP}/woken-at"


class ConfigOutcome(NamedTuple):
    condition: Condition | None
    stalled: bool
    """A person must act."""
    status: dict[str, object]
    """Fields of OfficerStatus, by their Python names."""
    recheck_after: float | None


async def reconcile_config(
    cluster: Cluster, officer: Officer, pods: Sequence[Pod], now: datetime, fence_seconds: float
) -> ConfigOutcome:
    """`pods` are the cached ones that reference the ConfigMap. The caller stores the outcome's status."""
    if is_idle(officer):
        return ConfigOutcome(None, False, dict(ConfigStatus()), None)
    namespace = officer.metadata.namespace
    body = await config_map.read(cluster, officer)
    found = config_map.summarize(officer, body) if body else None
    workloads = await _workloads(cluster, namespace) if needs_workloads(officer) else []
    if fence_has_stood(officer.status, now, fence_seconds):
        pods = await _uncached_pods(cluster, officer)

    plan = decide(officer, Facts(found, pods, workloads), now, fence_seconds)

    if not found or found.owner == "officer":
        await config_map.write(cluster, officer, body, plan.status.applied_config)
    for workload in plan.wake:
        await _touch(cluster, namespace, workload, now)
    return ConfigOutcome(plan.condition, plan.stalled, dict(plan.status), plan.recheck_after)


async def _workloads(cluster: Cluster, namespace: str) -> list[Template]:
    bodies = await list_workloads(cluster, namespace)
    return [template for body in bodies if (template := template_of(body["kind"], body))]


async def _uncached_pods(cluster: Cluster, officer: Officer) -> list[Pod]:
    name = config_map_name(officer.metadata.name)
    return [
        Pod.from_api(body)
        async for page in cluster.pages(PODS, officer.metadata.namespace)
        for body in page
        if name in config_maps_used(body["spec"])
    ]


async def _touch(cluster: Cluster, namespace: str, workload: Template, now: datetime) -> None:
    """Through the status subresource, so that the operator needs no right to change what a workload runs."""
    path = f"{WORKLOADS[workload.kind].path(namespace, workload.name)}/status"
    changes = {"metadata": {"annotations": {WOKEN_ANNOTATION: now.isoformat(timespec="seconds")}}}
    try:
        await cluster.request("PATCH", path, changes, content_type="application/merge-patch+json")
    except KubeError as error:
        if error.status != 404:
            raise
