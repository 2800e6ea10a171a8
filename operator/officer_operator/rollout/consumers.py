"""The pods and workload templates that reference an Officer's ConfigMap."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from officer_operator.api.names import SCHEMA_LABEL
from officer_operator.api.officer import Officer
from officer_operator.api.pods import Json, Pod, config_maps_used, containers
from officer_operator.rollout.declared import OLDEST_SCHEMA, declared_schema, is_schema
from officer_operator.rollout.document import config_map_name

_NAMED = 5


class Template(NamedTuple):
    """A pod, or the pods that a workload makes."""

    kind: str
    name: str
    labels: Mapping[str, str]
    images: Sequence[str]
    config_maps: Sequence[str]
    short_of_pods: bool = False


class Consumer(NamedTuple):
    template: Template
    declared: int | None

    @property
    def schema(self) -> int:
        return self.declared or OLDEST_SCHEMA

    @property
    def declaration(self) -> str:
        if self.declared is None:
            return "declares no schema, which means 1"
        if self.declared == OLDEST_SCHEMA and not is_schema(self.template.labels.get(SCHEMA_LABEL, "1")):
            return f"has a malformed label {SCHEMA_LABEL}, which means schema 1"
        return f"declares schema {self.declared}"


def consumers_of(officer: Officer, templates: Iterable[Template]) -> list[Consumer]:
    name = config_map_name(officer.metadata.name)
    return [
        Consumer(template, declared_schema(officer.spec.image_schemas, template.images, template.labels))
        for template in templates
        if name in template.config_maps
    ]


def pod_templates(pods: Iterable[Pod]) -> list[Template]:
    return [Template("Pod", p.name, p.labels, p.images, p.config_maps) for p in pods if not p.finished]


def template_path(kind: str) -> list[str]:
    return {"Pod": [], "CronJob": ["spec", "jobTemplate", "spec", "template"]}.get(kind, ["spec", "template"])


def template_of(kind: str, body: Json) -> Template | None:
    """None for a pod or workload that will never start a container again."""
    if _is_spent(kind, body):
        return None
    pod = body
    for key in template_path(kind):
        pod = pod.get(key, {})
    spec = pod.get("spec", {})
    return Template(
        kind,
        body.get("metadata", {}).get("name", ""),
        pod.get("metadata", {}).get("labels", {}),
        [container.get("image", "") for container in containers(spec)],
        list(config_maps_used(spec)),
        _is_short_of_pods(kind, body),
    )


def describe(consumers: Iterable[Consumer]) -> str:
    """Workloads first, as they are what a person changes."""
    ordered = sorted(consumers, key=lambda c: (c.template.kind in ("Pod", "ReplicaSet"), *c.template[:2]))
    named = [f"{c.template.kind}/{c.template.name} {c.declaration}" for c in ordered[:_NAMED]]
    return "; ".join(named) + (f"; and {len(ordered) - _NAMED} more" if len(ordered) > _NAMED else "")


def _is_spent(kind: str, body: Json) -> bool:
    if kind == "Pod":
        return body.get("status", {}).get("phase") in ("Succeeded", "Failed")
    return (
        "deletionTimestamp" in body.get("metadata", {})
        or (kind == "ReplicaSet" and body.get("spec", {}).get("replicas") == 0)
        or (kind == "Job" and bool(_true_conditions(body) & {"Complete", "Failed"}))
    )


def _is_short_of_pods(kind: str, body: Json) -> bool:
    spec, status = body.get("spec", {}), body.get("status", {})
    match kind:
        case "ReplicaSet" | "ReplicationController":
            return "ReplicaFailure" in _true_conditions(body)
        case "StatefulSet":
            return bool(status.get("replicas", 0) != spec.get("replicas", 1))
        case "DaemonSet":
            return bool(status.get("currentNumberScheduled") != status.get("desiredNumberScheduled"))
        case "Job":
            return not spec.get("suspend") and status.get("active", 0) != spec.get("parallelism", 1)
    return False


def _true_conditions(body: Json) -> set[str]:
    return {c["type"] for c in body.get("status", {}).get("conditions", ()) if c["status"] == "True"}
