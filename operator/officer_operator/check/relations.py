"""Faults between an Officer and the objects around it: above all, their schema order."""

import re
from collections.abc import Iterator, Sequence

from officer_operator.api.names import HQ_URL_ANNOTATION, OFFICER_LABEL, SCHEMA_LABEL, TRANSCRIPT_SCHEMA
from officer_operator.api.officer import Officer
from officer_operator.check.findings import Finding, Manifest
from officer_operator.check.neighbours import Found, Neighbours
from officer_operator.rollout.consumers import Template, consumers_of, template_of, template_path
from officer_operator.rollout.declared import declared_schema, is_schema
from officer_operator.rollout.document import config_map_name, needs, schema_version

_RELATED = {
    "": ("ConfigMap", "Secret", "Pod", "ReplicationController"),
    "apps": ("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"),
    "batch": ("Job", "CronJob"),
}


def is_related(manifest: Manifest) -> bool:
    return manifest.kind in _RELATED.get(manifest.group, ())


class Relations:
    def __init__(self, officers: Sequence[Found]) -> None:
        self._by_config_map, self._by_token, self._by_label = Neighbours(), Neighbours(), Neighbours()
        for found in officers:
            name, spec = found.officer.metadata.name, found.officer.spec
            if spec.config:
                self._by_config_map.add(config_map_name(name), found)
            if spec.hq.token_secret_ref:
                self._by_token.add(spec.hq.token_secret_ref.name, found)
            if spec.operator_forwards:
                # One label that its pods must have, if there is any, to spare trying every selector.
                labels = (
                    spec.instances.selector.match_labels if spec.instances.selector else {OFFICER_LABEL: name}
                )
                self._by_label.add(next(iter(labels.items()), None), found)

    def check(self, manifest: Manifest) -> Iterator[Finding]:
        checks = {"ConfigMap": self._check_config_map, "Secret": self._check_token}
        return checks.get(manifest.kind, self._check_workload)(manifest)

    def _check_workload(self, manifest: Manifest) -> Iterator[Finding]:
        try:
            template = _template(manifest)
        except (AttributeError, KeyError, TypeError, ValueError):
            names = re.findall(r"[-.\w]+", str(manifest.body))
            if any(found for name in names for found in self._by_config_map.of(manifest, name)):
                yield manifest.fault("its pod spec is malformed: `kubectl apply --dry-run=server` says where")
            return
        if not template:
            return
        pod = template_path(manifest.kind)
        label_path = [*pod, "metadata", "labels", SCHEMA_LABEL]
        label = manifest.get(*label_path)
        if label is not None and not (isinstance(label, str) and is_schema(label)):
            message = f'the label {SCHEMA_LABEL} is malformed: write a whole number from 1 in quotes, as "2"'
            yield manifest.fault(message, label_path)
        at = label_path if label is not None else [*pod, "spec", "containers"]
        for name in dict.fromkeys(template.config_maps):
            for found in self._by_config_map.of(manifest, name):
                yield from (
                    manifest.fault(fault, at) for fault in _too_old_to_consume(manifest, found, template)
                )
        for key in (None, *template.labels.items()):
            for found in self._by_label.of(manifest, key):
                yield from (manifest.warning(text, at) for text in _too_old_to_read(found.officer, template))

    def _check_config_map(self, manifest: Manifest) -> Iterator[Finding]:
        for found in self._by_config_map.of(manifest, manifest.name):
            owners = manifest.get("metadata", "ownerReferences")
            if not (isinstance(owners, list) and any(_names(owner, found.officer) for owner in owners)):
                yield manifest.fault(
                    f"{_title(found)} publishes a ConfigMap of this name, and stalls on one that it does not"
                    " own: move its keys to spec.config.values and delete it",
                    ["metadata", "name"],
                )

    def _check_token(self, manifest: Manifest) -> Iterator[Finding]:
        at = ["metadata", "annotations", HQ_URL_ANNOTATION]
        for found in self._by_token.of(manifest, manifest.name):
            hq = found.officer.spec.hq
            if not hq.is_approved_by(manifest.get(*at)):
                message = f"{_title(found)} may not read it: annotate it with {HQ_URL_ANNOTATION}: {hq.url}"
                yield manifest.fault(message, at)


def _template(manifest: Manifest) -> Template | None:
    """Raises if the manifest has not the shape that the API server would have made sure of."""
    if template := template_of(manifest.kind, manifest.body):
        "".join([*template.images, *template.config_maps]).encode()
        return template._replace(labels={key: str(value) for key, value in template.labels.items()})
    return None


def _too_old_to_consume(manifest: Manifest, found: Found, template: Template) -> Iterator[str]:
    spec = found.officer.spec
    schema = schema_version(spec)
    for consumer in consumers_of(found.officer, [template]):
        if consumer.schema >= schema:
            continue
        keys = [key for key, since in needs(spec).items() if since > consumer.schema]
        cause = ", ".join([*keys, *(["spec.schemaVersion"] if spec.schema_version else [])])
        remedy = (
            f"use an image that reads schema {schema} and declare it (spec.imageSchemas, or the pod label"
            f" {SCHEMA_LABEL}), or revert the config with the image"
        )
        if consumer.declared is None and manifest.get("metadata", "labels", SCHEMA_LABEL):
            remedy = f"move the label {SCHEMA_LABEL} to the pod template"
        yield (
            f"{consumer.declaration}, but {_title(found)} needs schema {schema} ({cause}),"
            f" so either the config is held or new pods are refused: {remedy}"
        )


def _too_old_to_read(officer: Officer, template: Template) -> Iterator[str]:
    selector = officer.spec.instances.selector
    if selector and not selector.matches(template.labels):
        return
    declared = declared_schema(officer.spec.image_schemas, template.images, template.labels)
    if declared and declared < TRANSCRIPT_SCHEMA:
        yield (
            f"declares schema {declared}, so the Officer {officer.metadata.name} does not read its"
            f" transcript: use an image of schema {TRANSCRIPT_SCHEMA} or later"
        )


def _names(owner: object, officer: Officer) -> bool:
    return isinstance(owner, dict) and (owner.get("kind"), owner.get("name")) == (
        "Officer",
        officer.metadata.name,
    )


def _title(found: Found) -> str:
    return f"the Officer {found.manifest.name} in {found.manifest.source}"
