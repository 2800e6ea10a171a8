"""One step of a config's rollout.

The rule: the ConfigMap is never newer than the schema that admission enforces, which it reads from status.
So on the way up, status goes first (the fence) and the data follows. On the way down, the data goes first.
The caller writes a plan's text and then its status, and may crash between the two.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from officer_operator.api.base import Condition
from officer_operator.api.officer import ConfigStatus, Officer
from officer_operator.api.pods import Pod
from officer_operator.rollout import document
from officer_operator.rollout.consumers import Consumer, Template, consumers_of, describe, pod_templates
from officer_operator.rollout.declared import OLDEST_SCHEMA
from officer_operator.rollout.document import Document, config_map_name

CONDITION = "ConfigApplied"
FIRST_FENCE_SECONDS = 2
"""Before the first publication consumers cannot start at all, so the fence is kept short."""

_WAKING = timedelta(seconds=10)
_OUTDATED_NAMED = 20
# Neither the ConfigMap nor workloads are watched, so we come back to look.
_SOON, _WHILE_HELD, _AT_REST = 1.0, 5.0, 10.0


class Found(NamedTuple):
    """The ConfigMap that has the Officer's name. A predecessor is a deleted Officer of the same name."""

    owner: Literal["officer", "predecessor", "other"]
    text: str | None


class Facts(NamedTuple):
    config_map: Found | None
    pods: Sequence[Pod]
    """Those that reference the ConfigMap. Listed afresh if `fence_has_stood`."""
    workloads: Sequence[Template]
    """Needed only if `needs_workloads`."""


@dataclass(frozen=True)
class Plan:
    """The Officer's ConfigMap is to hold `status.applied_config`, or be gone if there is none."""

    status: ConfigStatus
    condition: Condition | None = None
    stalled: bool = False
    recheck_after: float | None = None
    wake: list[Template] = field(default_factory=list)


def enforced_schema(status: ConfigStatus) -> int:
    """Admission refuses a consumer pod below this."""
    return max(status.applied_schema_version or OLDEST_SCHEMA, status.fence_schema_version or OLDEST_SCHEMA)


def is_idle(officer: Officer) -> bool:
    """There is nothing to publish, and nothing to take back."""
    status = officer.status
    return not (
        officer.spec.config
        or status.applied_schema_version
        or status.waking_until
        or status.condition(CONDITION)
    )


def needs_workloads(officer: Officer) -> bool:
    applied = _applied(officer.status)
    raising = document.schema_version(officer.spec) > (applied.schema if applied else OLDEST_SCHEMA)
    return bool((officer.spec.config and raising) or officer.status.waking_until)


def fence_has_stood(status: ConfigStatus, now: datetime, fence_seconds: float) -> bool:
    return status.fenced_at is not None and _fence_left(status, now, fence_seconds) <= 0


def decide(officer: Officer, facts: Facts, now: datetime, fence_seconds: float) -> Plan:
    consumers = consumers_of(officer, [*facts.workloads, *pod_templates(facts.pods)])
    if not officer.spec.config:
        plan = Plan(ConfigStatus())
    elif facts.config_map and facts.config_map.owner != "officer":
        plan = _stand_back(officer, facts.config_map)
    else:
        plan = _publish(officer, consumers, now, fence_seconds)
        plan = _name_outdated(plan, officer.status, facts.pods, now)
    return _wake_refused(plan, officer, consumers, now)


def _stand_back(officer: Officer, found: Found) -> Plan:
    name, before = config_map_name(officer.metadata.name), officer.status
    if found.owner == "predecessor":
        message = f"The ConfigMap {name} belongs to a deleted Officer. Kubernetes is about to remove it."
        return Plan(ConfigStatus(), _not_applied("WaitingForCleanup", message), recheck_after=_SOON)
    message = (
        f"The ConfigMap {name} exists and this Officer does not own it, so it is left alone."
        " Delete it, or remove spec.config."
    )
    # Old pods are refused only as long as it holds what we know them to be too old for.
    status = _status(_applied(before) if found.text == before.applied_config else None)
    return Plan(status, _not_applied("ConfigMapNotOwned", message), stalled=True, recheck_after=_WHILE_HELD)


def _publish(officer: Officer, consumers: list[Consumer], now: datetime, fence_seconds: float) -> Plan:
    spec, before = officer.spec, officer.status
    wanted, applied = document.whole(spec), _applied(before)
    if applied and not spec.consumer_forwards:
        applied = document.without_transcript(applied)  # never held, or events would be forwarded twice
    in_force = applied.schema if applied else OLDEST_SCHEMA
    too_old = [consumer for consumer in consumers if consumer.schema < wanted.schema]

    if too_old and wanted.schema > in_force:
        step = applied or document.readable_by(spec, min(consumer.schema for consumer in too_old))
        plan = Plan(_status(step), _waiting_for_image(officer, too_old), recheck_after=_WHILE_HELD)
    else:
        step = wanted
        plan = Plan(_status(step), _in_force(officer, too_old), recheck_after=_AT_REST)

    fenced = (before.fence_schema_version or OLDEST_SCHEMA) >= step.schema
    if step.schema <= in_force or (fenced and fence_has_stood(before, now, fence_seconds)):
        return plan
    # The clock starts only once we have read the fence back: storing it may have taken long.
    fenced_at = (before.fenced_at or now) if fenced else None
    status = _status(applied).model_copy(update={"fence_schema_version": step.schema, "fenced_at": fenced_at})
    message = (
        f"Consumer pods below schema {step.schema} are now refused. The config follows after"
        f" {_fence_length(status, fence_seconds):g} s, when none can still be on its way in."
    )
    condition = plan.condition if too_old else _not_applied("Fencing", message)
    return Plan(status, condition, recheck_after=min(_fence_left(status, now, fence_seconds), _WHILE_HELD))


def _name_outdated(plan: Plan, before: ConfigStatus, pods: Sequence[Pod], now: datetime) -> Plan:
    live = [pod for pod in pods if not pod.finished]
    changed_at = before.config_changed_at
    # Pods that are pending at the first publication have been waiting for it.
    if plan.status.applied_config != before.applied_config and (
        before.applied_config or any(pod.phase != "Pending" for pod in live)
    ):
        changed_at = now.replace(microsecond=0)  # as precise as a pod's creation time
    outdated = sorted(pod.name for pod in live if changed_at and pod.created < changed_at)
    update = {"config_changed_at": changed_at, "outdated_consumers": outdated[:_OUTDATED_NAMED] or None}
    return replace(plan, status=plan.status.model_copy(update=update))


def _wake_refused(plan: Plan, officer: Officer, consumers: list[Consumer], now: datetime) -> Plan:
    """A controller whose pods were refused backs off for minutes. A touch makes it try at once."""
    before = officer.status
    was, enforced = enforced_schema(before), enforced_schema(plan.status)
    # A new spec may declare more for the same image, through imageSchemas.
    respecified = was > OLDEST_SCHEMA and before.observed_generation != officer.metadata.generation
    wake = [c.template for c in consumers if c.template.short_of_pods and c.schema >= enforced]
    if enforced < was or respecified:
        until, wake = now + _WAKING, []  # not before admission can see the new status
    elif wake and before.waking_until and now < before.waking_until:
        until = before.waking_until
    else:
        return plan
    status = plan.status.model_copy(update={"waking_until": until})
    return replace(plan, status=status, wake=wake, recheck_after=_SOON)


def _applied(status: ConfigStatus) -> Document | None:
    if status.applied_schema_version and status.applied_config:
        return Document(status.applied_schema_version, status.applied_config)
    return None


def _status(applied: Document | None) -> ConfigStatus:
    if not applied:
        return ConfigStatus()
    return ConfigStatus(applied_schema_version=applied.schema, applied_config=applied.text)


def _fence_length(status: ConfigStatus, fence_seconds: float) -> float:
    return fence_seconds if status.applied_config else min(fence_seconds, FIRST_FENCE_SECONDS)


def _fence_left(status: ConfigStatus, now: datetime, fence_seconds: float) -> float:
    stood = (now - (status.fenced_at or now)).total_seconds()
    return max(0, _fence_length(status, fence_seconds) - stood)


def _in_force(officer: Officer, too_old: list[Consumer]) -> Condition:
    name, schema = config_map_name(officer.metadata.name), document.schema_version(officer.spec)
    message = f"The ConfigMap {name} holds this config, at schema {schema}."
    if pods := [consumer for consumer in too_old if consumer.template.kind == "Pod"]:
        message += f" Pods that cannot read it exist all the same, and need replacing: {describe(pods)}."
    return Condition(type=CONDITION, status="True", reason="Applied", message=message)


def _waiting_for_image(officer: Officer, too_old: list[Consumer]) -> Condition:
    schema = document.schema_version(officer.spec)
    return _not_applied(
        "WaitingForImage",
        f"The config needs schema {schema}, and is held until every consumer reads that: {describe(too_old)}."
        f" Roll out an image that reads schema {schema}, and declare it in spec.imageSchemas or the pod label"
        " officer-operator.dev/schema.",
    )


def _not_applied(reason: str, message: str) -> Condition:
    return Condition(type=CONDITION, status="False", reason=reason, message=message)
