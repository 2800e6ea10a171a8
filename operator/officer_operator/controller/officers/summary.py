"""An Officer's conditions, from what was found."""

from collections.abc import Sequence

from officer_operator.api.base import Condition
from officer_operator.api.names import OFFICER_LABEL
from officer_operator.api.pods import Pod
from officer_operator.controller.claims.target import switched_off
from officer_operator.controller.config import ConfigOutcome
from officer_operator.controller.reasons import PASSING, Outlook, Verdict
from officer_operator.controller.records import ClaimRecord, OfficerRecord


def readiness(officer: OfficerRecord, obstacle: Verdict | None, config: ConfigOutcome | None) -> Verdict:
    """Ready means valid and in force, with or without pods."""
    if not officer.spec and (invalid := switched_off(officer)):
        return invalid
    if config and config.condition and config.condition.status != "True":
        outlook = Outlook.STUCK if config.stalled else Outlook.WAITING
        return Verdict(config.condition.reason, config.condition.message, outlook)
    return obstacle or Verdict("InForce", "The spec is valid and in force.")


def forwarding(
    officer: OfficerRecord,
    obstacle: Verdict | None,
    running: Sequence[Pod],
    open_claims: Sequence[ClaimRecord],
) -> Condition:
    verdict = switched_off(officer) or obstacle or _stuck(open_claims) or _idle(officer, running, open_claims)
    if verdict:
        return verdict.condition("Forwarding", False)
    return Verdict("Forwarding", "The open claims are being forwarded.").condition("Forwarding", True)


def _stuck(open_claims: Sequence[ClaimRecord]) -> Verdict | None:
    stuck = [
        (claim.metadata.name, ready)
        for claim in open_claims
        if (ready := claim.status.condition("Ready"))
        and ready.status != "True"
        and ready.reason not in PASSING
    ]
    if not stuck:
        return None
    name, ready = min(stuck, key=lambda pair: pair[0])
    others = f" and {len(stuck) - 1} more" if len(stuck) > 1 else ""
    return Verdict(ready.reason, f"ClaimedItem {name}{others}: {ready.message}")


def _idle(
    officer: OfficerRecord, running: Sequence[Pod], open_claims: Sequence[ClaimRecord]
) -> Verdict | None:
    assert officer.spec
    (namespace, name), instances = officer.key, officer.spec.instances
    if not running:
        wanted = (
            "match instances.selector" if instances.selector else f"have the label {OFFICER_LABEL}={name}"
        )
        return Verdict("NoPods", f"No running pod is this Officer's. Make its pods {wanted}.")
    named = next((found for pod in running if (found := officer.instance_name(pod))), None)
    if not named:
        return Verdict(
            "NoPods", f"No pod has a name as an instance. Give each the label {instances.name_label}."
        )
    if open_claims:
        return None
    remedy = {
        "Manual": f"Run: officerctl claim ITEM -n {namespace} --officer {name} --instance INSTANCE,"
        " or set claims: PerPod.",
        "PerPod": "Each pod's claim is over. Restart a pod to get a new one.",
        "HQ": "HQ lists none for these instances.",
    }[officer.spec.claims]
    return Verdict("NoClaims", f"No instance holds an item. {remedy}")
