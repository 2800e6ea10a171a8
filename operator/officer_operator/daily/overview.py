"""What `status` shows, worked out from what was read. These structs are its JSON."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Final

from msgspec import Struct

from officer_operator.api.base import Condition
from officer_operator.controller.reasons import PASSING
from officer_operator.controller.records import ClaimRecord, Key, OfficerRecord
from officer_operator.daily import presence
from officer_operator.daily.inventory import Instances, is_open

_UNNOTICED_AFTER: Final = timedelta(seconds=10)
_COUNTS_AGE: Final = 15


class _Row(Struct, rename="camel"):
    namespace: str
    name: str


class OfficerRow(_Row):
    id: str | None
    claims: str | None
    state: str | None
    forwarding: str | None
    """The reasons of its conditions Ready and Forwarding."""
    instances: int
    open_items: int


class InstanceRow(_Row):
    officer: str
    pod: str
    phase: str
    item: int | str | None


class ItemRow(_Row):
    item: int | str
    officer: str
    instance: str
    phase: str | None
    reason: str | None
    posted: int
    pending: int
    dropped: int
    unreadable: int
    possibly_incomplete: bool
    lag_seconds: int | None
    last_post_at: datetime | None
    finished_at: datetime | None


class Notice(_Row):
    kind: str
    reason: str
    message: str


class Overview(Struct, rename="camel"):
    operator_replicas: int | None
    officers: list[OfficerRow]
    instances: list[InstanceRow]
    items: list[ItemRow]
    notices: list[Notice]


def overview(
    officers: Sequence[OfficerRecord],
    claims: Sequence[ClaimRecord],
    pods: Instances | None,
    replicas: int | None,
    now: datetime,
) -> Overview:
    claims = sorted(claims, key=lambda x: (x.metadata.namespace, x.status.is_final, -x.claimed))
    held = {(x.officer, x.instance): x for x in reversed(claims) if is_open(x)}
    down = [Notice("", "", "Operator", "NotRunning", presence.NOT_RUNNING)] if replicas == 0 else []
    records: list[OfficerRecord | ClaimRecord] = [*officers, *claims]
    return Overview(
        replicas,
        list(map(_officer_row, officers)),
        list(_instance_rows(officers, pods or {}, held)),
        [_item_row(claim, None if down else now) for claim in claims],
        down + [notice for record in records for notice in _notices(record, now, attended=not down)],
    )


def _officer_row(officer: OfficerRecord) -> OfficerRow:
    spec, status = officer.spec, officer.status
    ready, forwarding = status.condition("Ready"), status.condition("Forwarding")
    return OfficerRow(
        *officer.key,
        id=spec.id if spec else None,
        claims=spec.claims if spec else None,
        state=ready.reason if ready else None,
        forwarding=forwarding.reason if forwarding else None,
        instances=status.instances,
        open_items=status.claims,
    )


def _instance_rows(
    officers: Sequence[OfficerRecord], pods: Instances, held: dict[tuple[Key, Key], ClaimRecord]
) -> Iterator[InstanceRow]:
    for officer in officers:
        for pod in pods.get(officer.key, ()):
            name = officer.instance_name(pod) or ""
            claim = held.get((officer.key, (pod.namespace, name)))
            phase = "Terminating" if pod.deleting else pod.phase
            item = claim.spec.item_id if claim else None
            yield InstanceRow(pod.namespace, name, officer.key[1], pod.name, phase, item)


def _item_row(claim: ClaimRecord, now: datetime | None) -> ItemRow:
    status, (namespace, instance) = claim.status, claim.instance
    ready = status.condition("Ready")
    return ItemRow(
        claim.metadata.namespace,
        claim.metadata.name,
        item=claim.spec.item_id,
        officer=claim.officer[1],
        instance=instance if namespace == claim.metadata.namespace else f"{namespace}/{instance}",
        phase=status.phase,
        reason=ready.reason if ready else None,
        **status.events.to_api(),
        possibly_incomplete=status.condition("PossiblyIncomplete") is not None,
        lag_seconds=_lag(claim, ready, now) if ready and now and not status.is_final else None,
        last_post_at=status.last_post_at,
        finished_at=status.finished_at,
    )


def _lag(claim: ClaimRecord, ready: Condition, now: datetime) -> int:
    """For how long forwarding has been held up, or events that were read have waited for HQ."""
    if ready.status != "True":
        return max(0, int((now - (ready.last_transition_time or now)).total_seconds()))
    waited = int((now - (claim.status.last_read_at or now)).total_seconds())
    # Any sooner, they have most likely been sent, and the status has yet to say so.
    return waited if claim.status.events.pending and waited > _COUNTS_AGE else 0


def _notices(record: OfficerRecord | ClaimRecord, now: datetime, attended: bool) -> Iterator[Notice]:
    metadata, status = record.metadata, record.status
    said = {found.message: found.reason for found in status.conditions if _needs_saying(found)}
    if isinstance(record, ClaimRecord) and (lines := record.status.events.unreadable):
        said[f"{lines} transcript lines were corrupt or too long, and were passed over."] = "LinesUnreadable"
    if attended and not status.conditions and now - (metadata.creation_timestamp or now) > _UNNOTICED_AFTER:
        said[presence.not_acting(metadata.namespace)] = "Unattended"
    kind = "ClaimedItem" if isinstance(record, ClaimRecord) else "Officer"
    for message, reason in said.items():
        # An Officer repeats the trouble of one of its claims, which speaks for itself.
        if kind == "ClaimedItem" or not message.startswith("ClaimedItem "):
            yield Notice(metadata.namespace, metadata.name, kind, reason, message)


def _needs_saying(condition: Condition) -> bool:
    if condition.type == "PossiblyIncomplete" or condition.reason == "NoTranscript":
        return True
    return condition.status == "False" and condition.reason not in PASSING
