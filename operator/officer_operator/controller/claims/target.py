"""Whether a claim may be forwarded at all, and from which pod."""

from collections.abc import Sequence
from typing import Final, NamedTuple

from officer_operator.api.names import OFFICER_LABEL, SCHEMA_LABEL, TRANSCRIPT_SCHEMA
from officer_operator.api.officer import OfficerSpec
from officer_operator.api.pods import Pod
from officer_operator.controller.reasons import Verdict
from officer_operator.controller.records import ClaimRecord, OfficerRecord
from officer_operator.controller.settings import Settings
from officer_operator.rollout.declared import declared_schema

_RECREATED_WITHIN: Final = 15.0
_REPLACED_WITHIN: Final = 120.0


def invalid(kind: str, faults: Sequence[str]) -> Verdict:
    return Verdict(
        "InvalidSpec",
        f"The {kind} is not valid: {'; '.join(faults)}. Correct it, or upgrade the operator if the field is new.",
    )


def switched_off(officer: OfficerRecord) -> Verdict | None:
    namespace, name = officer.key
    patch = f"kubectl -n {namespace} patch officer {name} --type merge -p"
    if not officer.spec:
        return invalid(f"Officer {name}", officer.faults)
    if not officer.spec.transcript.enabled:
        enable = '{"spec":{"transcript":{"enabled":true}}}'
        return Verdict(
            "Disabled", f"Transcripts are off, so nothing is read or sent. Run: {patch} '{enable}'"
        )
    if officer.spec.consumer_forwards:
        return Verdict(
            "ForwardedByConsumer", "The image that reads the config forwards; the operator does not."
        )
    if officer.spec.suspend:
        resume = '{"spec":{"suspend":false}}'
        return Verdict(
            "Suspended", f"The Officer is suspended. To resume and catch up, run: {patch} '{resume}'"
        )
    return None


def out_of_bounds(claim: ClaimRecord, settings: Settings) -> Verdict | None:
    namespace, officer = claim.officer
    there = claim.instance[0]
    if not settings.reaches(namespace, officer, there):
        return Verdict(
            "NamespaceNotAllowed",
            f"Officer {officer} has no grant for pods in namespace {there}. Add one to the chart's grants,"
            f" or run the operator with --grant {namespace}/{officer}={there}",
        )
    if settings.namespaces and there not in settings.namespaces:
        return Verdict(
            "NamespaceNotAllowed", f"The operator does not watch namespace {there}. Add it to its namespaces."
        )
    return None


def standing(claim: ClaimRecord, officer: OfficerRecord | None, settings: Settings) -> Verdict | None:
    """What keeps the claim from being forwarded, whatever its pod does."""
    if claim.faults:
        return invalid("ClaimedItem", claim.faults)
    if not officer:
        namespace, name = claim.officer
        return Verdict("OfficerNotFound", f"There is no Officer {name} in namespace {namespace}. Create it.")
    return switched_off(officer) or out_of_bounds(claim, settings)


class Choice(NamedTuple):
    pod: Pod | None
    verdict: Verdict | None = None
    """With a pod, a warning."""


def choose_pod(
    claim: ClaimRecord, officer: OfficerRecord, named: Sequence[Pod], current: str | None, has_tail: bool
) -> Choice:
    """Stays with the `current` pod to its end, and never guesses between two others."""
    mine = [pod for pod in named if officer.selects(pod) and claim.pod_uid in (None, pod.uid)]
    running = [pod for pod in mine if not pod.finished]
    staying = [pod for pod in running if not pod.deleting]
    kept = next((pod for pod in running if pod.name == current), None)
    if kept and kept.deleting and has_tail and staying:
        kept = None
    candidates = staying or running
    if len(staying) > 1 or (not kept and len(candidates) > 1):
        rivals = ", ".join(sorted(pod.name for pod in candidates)[:5])
        reading = f"only {kept.name} is read" if kept else "none is read"
        return Choice(
            kept,
            Verdict(
                "AmbiguousInstance",
                f"Pods {rivals} are all instance {claim.instance[1]}, and {reading}. Give each its own value of"
                " the Officer's instances.nameLabel, or remove all but one.",
            ),
        )
    if pod := kept or next(iter(candidates), None):
        return Choice(pod)
    return Choice(None, _no_pods(claim, officer, named, finished=bool(mine)))


def _no_pods(claim: ClaimRecord, officer: OfficerRecord, named: Sequence[Pod], finished: bool) -> Verdict:
    namespace, instance = claim.instance
    if finished or not named:
        return Verdict(
            "NoPods",
            f"No running pod in namespace {namespace} is instance {instance}."
            " Start one, or check the claim's instanceRef.",
        )
    if owner := other_owner(named[0], officer):
        return Verdict(
            "NoPods",
            f"Pod {named[0].name} belongs to Officer {owner}, not to {officer.key[1]}. Release this claim, and"
            " claim the item again with the right Officer and instance.",
        )
    assert officer.spec
    remedy = (
        "Make its labels match the Officer's instances.selector."
        if officer.spec.instances.selector
        else f"Run: kubectl -n {namespace} label pod {named[0].name} {OFFICER_LABEL}={officer.key[1]}"
    )
    return Verdict("NoPods", f"Pod {named[0].name} is not one of Officer {officer.key[1]}'s. {remedy}")


def other_owner(pod: Pod, officer: OfficerRecord) -> str | None:
    """The Officer that a pod's label names, if that keeps it from this one."""
    owner = pod.labels.get(OFFICER_LABEL)
    return None if officer.selects(pod) or owner == officer.key[1] else owner


def unreadable(spec: OfficerSpec, pod: Pod) -> Verdict | None:
    schema = declared_schema(spec.image_schemas, pod.images, pod.labels)
    if schema is not None and schema < TRANSCRIPT_SCHEMA:
        return Verdict(
            "WaitingForImage",
            f"Pod {pod.name} declares schema {schema}, and transcripts need {TRANSCRIPT_SCHEMA}. Upgrade its"
            f" image, and its label {SCHEMA_LABEL} or the Officer's imageSchemas.",
        )
    if not pod.ip:
        return Verdict(
            "PodNotRunning",
            f"Pod {pod.name} has no IP yet. See why with: kubectl -n {pod.namespace} describe pod {pod.name}",
        )
    return None


def takeover_seconds(claim: ClaimRecord, last: Pod | None) -> float:
    """How long a claim outlives its pod, in case another takes the instance's name."""
    if claim.pod_uid or (last and last.phase == "Succeeded"):
        return 0
    keeps_name = last is None or last.owner_kind == "StatefulSet" or last.name != claim.instance[1]
    return _REPLACED_WITHIN if keeps_name and (last is None or last.owner_kind) else _RECREATED_WITHIN
