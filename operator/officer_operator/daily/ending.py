"""Ends a claim, and waits until the operator has had its last word on it."""

import asyncio
import time
from collections.abc import Callable, Sequence
from typing import Final

from officer_operator.controller.records import ClaimRecord, OfficerRecord
from officer_operator.daily import inventory, presence
from officer_operator.daily.claiming import timestamp
from officer_operator.daily.inventory import choices, claim_record, is_open, latest
from officer_operator.errors import OfficerError
from officer_operator.kube.cluster import Cluster, KubeError
from officer_operator.kube.resources import CLAIMED_ITEMS, Object

_POLL_SECONDS: Final = 0.2
_PATIENCE: Final = 5.0
"""A drain that takes longer is worth an explanation."""


def claims_meant(
    officers: Sequence[OfficerRecord], claims: Sequence[ClaimRecord], item: str, officer: str | None
) -> list[ClaimRecord]:
    """The claim of that name, else the item's unfinished claims, else its last. Oldest first."""
    owners = {officer, *(x.key[1] for x in officers if x.spec and x.spec.id == officer)}
    claims = [claim for claim in claims if not officer or claim.officer[1] in owners]
    found = [x for x in claims if x.metadata.name == item] or [x for x in claims if x.item[1] == item]
    unfinished = [claim for claim in found if not claim.status.is_final]
    if len(holders := {claim.officer[1] for claim in unfinished or found}) > 1:
        raise OfficerError(f"several Officers have item {item}: add --officer with one of {choices(holders)}")
    last = latest(found)
    return sorted(unfinished, key=lambda claim: claim.tenure.order) or ([last] if last else [])


async def end(
    cluster: Cluster,
    namespace: str,
    item: str,
    officer: str | None,
    state: str,
    timeout: float,
    tell: Callable[[str], None],
) -> list[Object]:
    """Returns the final claims. `tell` hears what a slow one is waiting for."""
    officers, claims = await inventory.officers_and_claims(cluster, namespace)
    if not (meant := claims_meant(officers, claims, item, officer)):
        held = choices(claim.item[1] for claim in claims if is_open(claim))
        raise OfficerError(
            f"namespace {namespace} has no claim on {item!r}{f' by Officer {officer!r}' if officer else ''}"
            + (f"; its open items are {held}" if held else "")
        )
    for claim in meant:
        # An earlier end stands, and one that is set for the future is brought forward.
        if not claim.status.is_final and (claim.ended is None or claim.ended > inventory.now_ms()):
            ended = timestamp(max(inventory.now_ms(), claim.claimed))
            changes = {"metadata": {"uid": claim.uid}, "spec": {"state": state, "endedAt": ended}}
            await cluster.patch(CLAIMED_ITEMS, namespace, claim.metadata.name, changes)
    deadline = time.monotonic() + timeout
    return [await _until_final(cluster, claim, deadline, tell) for claim in meant]


async def _until_final(
    cluster: Cluster, claim: ClaimRecord, deadline: float, tell: Callable[[str], None]
) -> Object:
    namespace, name, uid = claim.metadata.namespace, claim.metadata.name, claim.uid
    explain_at, told = time.monotonic() + _PATIENCE, ""
    while True:
        cause = None
        try:
            body = await cluster.get(CLAIMED_ITEMS, namespace, name)
            if not body or body["metadata"]["uid"] != uid:
                raise OfficerError(f"ClaimedItem {name} was deleted before its tail was confirmed")
            if (claim := claim_record(body)).status.is_final:
                return body
            if time.monotonic() >= min(explain_at, deadline):
                cause = await _holdup(cluster, claim)
        except KubeError as error:
            if 0 < error.status < 500 and error.status != 429:
                raise
            cause = f"{error}."
        if cause and time.monotonic() >= deadline:
            raise OfficerError(
                f"timed out: item {claim.item[1]} has ended, but its tail is not yet at HQ. {cause}"
            )
        if cause:
            explain_at = time.monotonic() + _PATIENCE
            if cause != told:
                tell(told := cause)
        await asyncio.sleep(_POLL_SECONDS)


async def _holdup(cluster: Cluster, claim: ClaimRecord) -> str:
    if await presence.replicas(cluster) == 0:
        return presence.NOT_RUNNING
    ready = claim.status.condition("Ready")
    if not ready or claim.status.observed_generation < claim.metadata.generation:
        return presence.not_acting(claim.metadata.namespace)
    return f"{ready.reason}: {ready.message}"
