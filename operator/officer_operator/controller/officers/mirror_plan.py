"""What to change so that an Officer's ClaimedItems match the claims that HQ lists."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime, timedelta
from typing import Final, NamedTuple

from officer_operator.api import names
from officer_operator.api.claimed_item import item_id
from officer_operator.api.pods import Pod
from officer_operator.controller.officers.generated import ENDED, HELD, claim_for
from officer_operator.controller.records import ClaimRecord, OfficerRecord, milliseconds
from officer_operator.forward.render import moment
from officer_operator.forward.window import SLACK
from officer_operator.kube.resources import Object
from officer_operator.wire.hq import Item

_SKEW: Final = timedelta(milliseconds=SLACK)


class Changes(NamedTuple):
    create: list[Object]
    """To be made first: a new claim, not the time of the listing, is where the one before it ends."""
    patch: list[tuple[ClaimRecord, Object]]
    unlisted: set[str]


def mirror(
    officer: OfficerRecord,
    listed: Sequence[Item],
    listed_at: datetime,
    pods: Sequence[Pod],
    claims: Sequence[ClaimRecord],
    may_end: Collection[str] | None,
) -> Changes:
    """An item can slip between two pages, so after a listing of several only `may_end` claims are ended."""
    items = {(str(item.id), item.claimed_by): _aware(item) for item in listed if _is_work(item)}
    ours = sorted(
        (claim for claim in claims if claim.mirrored and not claim.deleted_at), key=lambda x: x.claimed
    )
    changes, busy = Changes([], [], set()), set()
    for claim in filter(_is_held, ours):
        item = items.get((claim.item[1], claim.instance[1]))
        if item and _covers(claim, item) and not _lapsed(item, listed_at):
            if claim.ended is None and not claim.status.is_final:
                busy.add(claim.instance[1])
                if item.lease_expires_at != claim.spec.lease_expires_at:
                    lease = item.lease_expires_at and item.lease_expires_at.isoformat()
                    changes.patch.append((claim, {"spec": {"leaseExpiresAt": lease}}))
        elif item or may_end is None or claim.uid in may_end:
            changes.patch.append((claim, _ending(claim, item, listed_at)))
        else:
            changes.unlisted.add(claim.uid)

    instances = {officer.instance_name(pod): pod for pod in pods if not pod.finished}
    latest = {(claim.item[1], claim.instance[1]): claim for claim in ours}
    for key, item in sorted(items.items(), key=lambda pair: pair[1].claimed_at or listed_at, reverse=True):
        if not (pod := instances.get(item.claimed_by)) or _lapsed(item, listed_at):
            continue
        last, claimed_at = latest.get((key[0], key[1] or "")), item.claimed_at
        if last and _covers(last, item):
            if item.claimed_by in busy or not _may_resume(last, item):
                continue
            # The instance comes back to an item that it never gave up. What it did meanwhile is not this item's.
            ends = [
                x.saved_window.closes or 0 for x in ours if x.instance == last.instance and x.saved_window
            ]
            claimed_at = moment(max(ends)) if item.claimed_at and any(ends) else None
        busy.add(item.claimed_by or "")
        identity = f"{key}/{item.claimed_at}/{last.uid if last else ''}"
        marked = {names.MIRRORED_ANNOTATION: HELD}
        times = {"claimedAt": claimed_at, "leaseExpiresAt": item.lease_expires_at}
        changes.create.append(claim_for(officer, pod, item.id, identity, marked, **times))
    return changes


def _is_work(item: Item) -> bool:
    try:
        item_id(item.id)
    except ValueError:
        return False
    return item.status in ("claimed", "") and item.kind != "chat" and bool(item.claimed_by)


def _aware(item: Item) -> Item:
    for field in ("claimed_at", "lease_expires_at"):
        if (time := getattr(item, field)) and not time.tzinfo:
            setattr(item, field, time.replace(tzinfo=UTC))
    return item


def _is_held(claim: ClaimRecord) -> bool:
    return claim.metadata.annotations[names.MIRRORED_ANNOTATION] == HELD


def _covers(claim: ClaimRecord, item: Item) -> bool:
    """Every claim at HQ resets claimed_at, and a heartbeat keeps it."""
    return not item.claimed_at or claim.claimed >= milliseconds(item.claimed_at)


def _lapsed(item: Item, now: datetime) -> bool:
    return item.lease_expires_at is not None and item.lease_expires_at + _SKEW < now


def _may_resume(last: ClaimRecord, item: Item) -> bool:
    """A listing may lag, so a claim that HQ refused is not made again until HQ shows a new one."""
    if _is_held(last):
        return last.status.phase == "Finished" and last.ended is None
    return last.status.phase == "Finished" or (last.status.phase == "Stopped" and not item.claimed_at)


def _ending(claim: ClaimRecord, item: Item | None, listed_at: datetime) -> Object:
    changes: Object = {"metadata": {"annotations": {names.MIRRORED_ANNOTATION: ENDED}}}
    if claim.ended is None:
        lapsed = item is not None and _covers(claim, item)
        ended = max(
            (item.lease_expires_at if item and lapsed else None) or listed_at, moment(claim.claimed + 1)
        )
        changes["spec"] = {"state": "Released" if item else "Completed", "endedAt": ended.isoformat()}
    return changes
