"""Reads Officers, claims and instances as the operator sees them, and picks the ones that a user means."""

import asyncio
import time
from collections.abc import Collection, Iterable, Sequence
from typing import Final

from officer_operator.api.names import OFFICER_LABEL
from officer_operator.api.pods import Pod
from officer_operator.controller.records import ClaimRecord, Key, OfficerRecord
from officer_operator.errors import OfficerError
from officer_operator.kube.cluster import Cluster, KubeError
from officer_operator.kube.resources import CLAIMED_ITEMS, OFFICERS, PODS, Object, Resource

_NO_CRDS: Final = (
    "this cluster has no officer-operator CRDs: install the chart,"
    " or for an operator outside the cluster run: officerctl crds | kubectl apply -f -"
)
_CHOICES_SHOWN: Final = 20

Instances = dict[Key, list[Pod]]
"""The unfinished pods of each Officer, in its own namespace."""


def now_ms() -> int:
    return time.time_ns() // 10**6


def choices(names: Iterable[str]) -> str:
    ordered = sorted(set(names))
    more = len(ordered) - _CHOICES_SHOWN
    return ", ".join(ordered[:_CHOICES_SHOWN]) + (f" and {more} more" if more > 0 else "")


def claim_record(body: Object) -> ClaimRecord:
    return ClaimRecord.from_api(body, now_ms())


async def officers_and_claims(
    cluster: Cluster, namespace: str | None
) -> tuple[list[OfficerRecord], list[ClaimRecord]]:
    officers, claims = await asyncio.gather(
        _list_ours(cluster, OFFICERS, namespace), _list_ours(cluster, CLAIMED_ITEMS, namespace)
    )
    return list(map(OfficerRecord.from_api, officers)), list(map(claim_record, claims))


async def _list_ours(cluster: Cluster, resource: Resource, namespace: str | None) -> list[Object]:
    try:
        return await cluster.list(resource, namespace)
    except KubeError as error:
        raise (OfficerError(_NO_CRDS) if error.status == 404 else error) from None


async def instances(cluster: Cluster, officers: Sequence[OfficerRecord]) -> Instances | None:
    """None if the user may not list pods, as a dispatcher may not."""
    labels: dict[str, set[str]] = {}
    for officer in officers:
        labels.setdefault(_required_label(officer), set()).add(officer.key[0])
    namespaces = {officer.key[0] for officer in officers}
    scope = next(iter(namespaces)) if len(namespaces) == 1 else None
    pods: dict[str, dict[str, Pod]] = {namespace: {} for namespace in namespaces}
    try:
        for label, wanted_in in labels.items():
            async for page in cluster.pages(PODS, min(wanted_in) if len(wanted_in) == 1 else scope, label):
                for pod in map(Pod.from_api, page):
                    if pod.namespace in wanted_in and not pod.finished:
                        pods[pod.namespace][pod.name] = pod
    except KubeError as error:
        if error.status == 403:
            return None
        raise
    return {officer.key: list(filter(officer.selects, pods[officer.key[0]].values())) for officer in officers}


def _required_label(officer: OfficerRecord) -> str:
    """One that all its pods have, if there is one, so that the API server does most of the sifting."""
    selector = officer.spec and officer.spec.instances.selector
    return min(selector.match_labels, default="") if selector else OFFICER_LABEL


def named(officers: Sequence[OfficerRecord], wanted: str | None, namespace: str) -> list[OfficerRecord]:
    """The Officers with that name or id, or all. There is at least one."""
    found = [x for x in officers if not wanted or wanted in (x.key[1], x.spec and x.spec.id)]
    if found:
        return found
    if officers:
        known = choices(officer.key[1] for officer in officers)
        raise OfficerError(f"namespace {namespace} has no Officer {wanted!r}, only: {known}")
    raise OfficerError(
        f"namespace {namespace} has no Officer: pick another with -n, or make one with `officerctl init`"
    )


def is_open(claim: ClaimRecord) -> bool:
    window = claim.saved_window
    return claim.ended is None and not claim.status.is_final and not (window and window.closes)


def latest(claims: Collection[ClaimRecord]) -> ClaimRecord | None:
    return max(claims, key=lambda claim: claim.tenure.order, default=None)
