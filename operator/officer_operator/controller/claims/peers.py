"""The other claims that bear on one: those of its instance, and those of its item."""

from typing import NamedTuple

from officer_operator.api.pods import Pod
from officer_operator.controller.cache import Cache
from officer_operator.controller.reasons import PASSING
from officer_operator.controller.records import ClaimRecord
from officer_operator.forward.checkpoint import Checkpoint
from officer_operator.forward.steps import Predecessor

_MOVING = (None, *PASSING, "Forwarding", "WaitingForEarlierClaim")
_HOLDS_THE_ITEM = ("HQUnreachable", "HQRefused", "Suspended", "OfficerNotFound")
"""What holds up one claim for these reasons holds up the next as well."""


class Peers(NamedTuple):
    same_instance: list[ClaimRecord]
    same_item: list[ClaimRecord]


def peers_of(claim: ClaimRecord, pod: Pod | None, cache: Cache) -> Peers:
    def shares_instance(other: ClaimRecord) -> bool:
        if other.officer == claim.officer:
            other_pod = claim.pod_uid and other.pod_uid and claim.pod_uid != other.pod_uid
            return not other_pod or other.item == claim.item
        # Another Officer's claim counts only if it is on this very pod, and never from another namespace.
        officer = cache.officer(other.officer) if other.officer[0] == claim.officer[0] else None
        return bool(pod and officer and officer.selects(pod))

    def distinct(other: ClaimRecord) -> bool:
        return other.uid != claim.uid and not is_recreated_as(other, claim)

    return Peers(
        [x for x in cache.claims_of_instance[claim.instance] if distinct(x) and shares_instance(x)],
        [x for x in cache.claims_of_item[claim.item] if distinct(x)],
    )


def is_recreated_as(old: ClaimRecord, new: ClaimRecord) -> bool:
    """A claim that is deleted and made again, as by a restore, is one claim whose status was lost."""
    return (
        old.deleted_at is not None
        and new.deleted_at is None
        and old.spec.claimed_at is not None
        and (old.item, old.instance, old.spec.claimed_at) == (new.item, new.instance, new.spec.claimed_at)
    )


class Succession(NamedTuple):
    predecessor: Predecessor | None
    must_wait: bool
    """HQ skips what is numbered below its latest event, so an earlier claim's tail has to go first."""
    superseded: bool
    faults: set[str | None]
    """Why other earlier claims are held up. The cause may lie with their pods alone."""


def succession(claim: ClaimRecord, same_item: list[ClaimRecord]) -> Succession:
    order = claim.tenure.order
    earlier = [other for other in same_item if other.tenure.order < order]
    reasons = {reason_of(other) for other in earlier if not other.status.is_final and not other.deleted_at}
    faults = reasons.difference(_MOVING, _HOLDS_THE_ITEM)
    known = [found for other in earlier if (found := _as_predecessor(other))]
    latest = max(known, key=lambda found: found.checkpoint.last_seq, default=None)
    return Succession(latest, reasons != faults, len(earlier) < len(same_item), faults)


def reason_of(claim: ClaimRecord) -> str | None:
    ready = claim.status.condition("Ready")
    return ready.reason if ready else None


def _as_predecessor(claim: ClaimRecord) -> Predecessor | None:
    checkpoint = Checkpoint.from_status(claim.status.checkpoint)
    return None if checkpoint.shift is None else Predecessor(checkpoint, claim.status.phase == "Finished")
