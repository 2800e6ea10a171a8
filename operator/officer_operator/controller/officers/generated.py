"""The ClaimedItems that the operator makes, and when finished ones may go."""

import hashlib
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Final

from officer_operator.api import names
from officer_operator.api.claimed_item import item_id
from officer_operator.api.pods import Pod
from officer_operator.controller.reasons import Verdict
from officer_operator.controller.records import ClaimRecord, OfficerRecord
from officer_operator.kube.resources import OFFICERS, Object

HELD: Final = "held"
ENDED: Final = "ended"
"""Values of the mirrored annotation: whether HQ still lists the claim."""


def claim_for(
    officer: OfficerRecord,
    pod: Pod,
    item: int | str,
    identity: str,
    annotations: Object,
    **spec: datetime | None,
) -> Object:
    """Its name follows from `identity`, so that two leaders cannot make it twice."""
    namespace, name = officer.key
    suffix = hashlib.sha256(f"{officer.metadata.uid}/{identity}".encode()).hexdigest()[:8]
    owner = {
        "apiVersion": OFFICERS.api_version,
        "kind": OFFICERS.kind,
        "name": name,
        "uid": officer.metadata.uid,
    }
    elsewhere = {} if pod.namespace == namespace else {"namespace": pod.namespace}
    return {
        "metadata": {
            "name": f"{pod.name[:54].rstrip('-.')}-{suffix}",
            "namespace": namespace,
            "labels": {names.MANAGED_BY_LABEL: names.OPERATOR},
            "annotations": annotations,
            "ownerReferences": [owner],
        },
        "spec": {
            "officerRef": {"name": name},
            "itemID": item,
            "instanceRef": {"name": officer.instance_name(pod)} | elsewhere,
        }
        | {field: moment.isoformat() for field, moment in spec.items() if moment},
    }


def per_pod(
    officer: OfficerRecord, pods: Iterable[Pod], claims: Iterable[ClaimRecord]
) -> tuple[list[Object], Verdict | None]:
    """The claims that are missing, and why any cannot be made."""
    covered = {claim.pod_uid for claim in claims if not claim.deleted_at}
    missing, fault = [], None
    for pod in pods:
        # A pod that ran while the operator was down gets its claim too, so that the loss shows.
        before_our_time = pod.finished and pod.created < (officer.metadata.creation_timestamp or pod.created)
        if pod.uid in covered or before_our_time or not officer.instance_name(pod):
            continue
        try:
            item = item_id((pod.item or "").strip() or pod.name)
        except ValueError as error:
            fault = Verdict(
                "InvalidItem", f"Correct annotation {names.ITEM_ANNOTATION} of pod {pod.name}: {error}."
            )
        else:
            pinned = {names.POD_UID_ANNOTATION: pod.uid}
            missing.append(claim_for(officer, pod, item, pod.uid, pinned, claimedAt=pod.created))
    return missing, fault


def has_expired(claim: ClaimRecord, pod_uids: Collection[str], ttl: float, now: datetime) -> bool:
    """One that would only be made again stays."""
    finished = claim.status.finished_at
    return (
        claim.metadata.labels.get(names.MANAGED_BY_LABEL) in (names.OPERATOR, names.CLI)
        and not claim.deleted_at
        and finished is not None
        and (now - finished).total_seconds() >= ttl
        and claim.pod_uid not in pod_uids
        and claim.metadata.annotations.get(names.MIRRORED_ANNOTATION) != HELD
    )
