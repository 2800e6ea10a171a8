"""Puts a forwarder's troubles and endings into words, each with its remedy."""

from officer_operator.api.officer import OfficerSpec
from officer_operator.api.pods import Pod
from officer_operator.controller.reasons import Verdict
from officer_operator.controller.records import ClaimRecord
from officer_operator.forward.checkpoint import Checkpoint
from officer_operator.forward.steps import Cause, Trouble


def trouble(found: Trouble, claim: ClaimRecord, spec: OfficerSpec, pod: Pod | None) -> Verdict:
    ccd = f"The ccd of pod {pod.name if pod else claim.status.pod} on port {spec.ccd.port}"
    match found.cause:
        case Cause.CCD_UNREACHABLE:
            message = (
                f"{ccd} gives no transcript ({found.detail}). Check that it runs, that the Officer's ccd.port is"
                " right, and that no NetworkPolicy keeps the operator out."
            )
        case Cause.CCD_UNAUTHORIZED:
            message = (
                f"{ccd} refuses the bearer ({found.detail}). Make the Secret in the Officer's"
                " ccd.bearerSecretRef hold the ccd's CCD_BEARER. If the Secret was rotated, put the former value"
                " back until the claim has caught up: a pod that is replaced takes its unread lines with it."
            )
        case Cause.CCD_TOO_OLD:
            message = f"{ccd} has no transcript route ({found.detail}). Upgrade the pod's image."
        case Cause.NO_TRANSCRIPT:
            message = (
                f"{ccd} has no transcript yet. If the agent is at work, check the ccd's --harness and --root,"
                " and that it can read the agent's files."
            )
        case Cause.HQ_UNREACHABLE:
            message = (
                f"HQ at {spec.hq.url} takes nothing ({found.detail}). Sending is retried."
                " Check that HQ is up, and the Officer's hq.url and hq.caSecretRef."
            )
        case Cause.HQ_REFUSED:
            message = hq_refusal(found, spec, f"item {claim.spec.item_id}")
        case Cause.REDACTION_FAILED:
            message = (
                f"Nothing is sent, as redaction failed ({found.detail}). Check the operator's log and RBAC."
            )
        case Cause.SEQUENCE_EXHAUSTED:
            message = f"The item takes no more events: {found.detail}. Claim another item."
    return Verdict(found.cause.value, message)


def hq_refusal(found: Trouble, spec: OfficerSpec, subject: str) -> str:
    secret = spec.hq.token_secret_ref.name if spec.hq.token_secret_ref else ""
    if found.status in (401, 403):
        remedy = (
            f"Put a token that HQ knows for officer {spec.id} into Secret {secret}."
            f" The bundled HQ issues one, where it runs, with `officerctl hq token {spec.id}`."
        )
    elif "officer_disabled" in found.detail:
        remedy = f"Enable officer {spec.id} at HQ, then make a new claim."
    elif found.status == 409:
        remedy = (
            "HQ does not see this instance holding it. Claim the item at HQ first and complete it there last,"
            " or set claims: HQ on the Officer. Then make a new claim."
        )
    else:
        remedy = (
            f"Check that HQ knows it for officer {spec.id}, and that hq.url ends in the API's base path,"
            " such as /api/v1."
        )
    return f"HQ refuses {subject} ({found.detail}). {remedy}"


def finished(claim: ClaimRecord, checkpoint: Checkpoint, pod_ended: bool) -> Verdict:
    if claim.ended is not None:
        how = "was released" if claim.spec.state == "Released" else "was completed"
    elif claim.deleted_at:
        how = "was deleted"
    elif pod_ended:
        how = "ended with its pod"
    elif claim.tenure.lapse_counts:
        how = "lapsed"
    else:
        how = "gave way to a later claim on its instance or item"
    return Verdict("Finished", f"The claim {how}. {tally(checkpoint)}")


def tally(checkpoint: Checkpoint) -> str:
    dropped = f", and {checkpoint.dropped} were dropped" if checkpoint.dropped else ""
    unreadable = f" {checkpoint.unreadable} lines were corrupt or too long." if checkpoint.unreadable else ""
    return f"HQ has {checkpoint.posted} of its events{dropped}.{unreadable}"


def doubt(checkpoint: Checkpoint) -> Verdict | None:
    if checkpoint.doubt:
        return Verdict("TailUnconfirmed", f"Events may be missing at HQ: {checkpoint.doubt}.")
    if checkpoint.dropped:
        return Verdict("EventsDropped", f"{checkpoint.dropped} events did not reach HQ.")
    return None
