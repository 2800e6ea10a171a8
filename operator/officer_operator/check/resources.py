"""Faults within one Officer or ClaimedItem."""

import difflib
import functools
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from officer_operator.api import crds
from officer_operator.api.base import Metadata, Name, Namespace, Spec, problems
from officer_operator.api.claimed_item import ClaimedItemSpec
from officer_operator.api.names import API_VERSION
from officer_operator.api.officer import Officer, OfficerSpec
from officer_operator.check.documents import Fields
from officer_operator.check.findings import FieldPath, Finding, Manifest
from officer_operator.rollout import spec_faults

S = TypeVar("S", bound=Spec)

_RFC_3339 = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)")
_TIMES = ("claimedAt", "leaseExpiresAt", "endedAt")
_OBJECT_META = (
    *("name", "generateName", "namespace", "labels", "annotations", "ownerReferences", "finalizers", "uid"),
    *("resourceVersion", "generation", "managedFields", "selfLink", "creationTimestamp", "deletionTimestamp"),
    "deletionGracePeriodSeconds",
)
_REMEDIES = {
    "missing": "add it",
    "string_type": "write it as text, in quotes",
    "int_type": "write a whole number, without quotes",
    "bool_type": "write true or false, without quotes",
    "model_type": "check its indentation",
    "dict_type": "check its indentation",
}


class _Metadata(Spec, extra="ignore"):
    name: Name
    namespace: Namespace | None = None
    labels: dict[str, str] | None = None
    annotations: dict[str, str] | None = None


def check_resource(manifest: Manifest) -> tuple[Officer | None, list[Finding]]:
    """The Officer too, if enough of one is there to check others against."""
    findings = list(_envelope_faults(manifest))
    if manifest.kind not in _schemas():
        return None, findings
    metadata = manifest.get("metadata")
    if isinstance(metadata, dict):
        findings += _unknown_metadata(manifest, metadata)
        metadata = {key: value for key, value in metadata.items() if value != ""}
        if prefix := manifest.text("metadata", "generateName"):
            metadata.setdefault("name", f"{prefix}x")
    _validate(manifest, "metadata", _Metadata, metadata, findings)
    if manifest.kind == "ClaimedItem":
        findings += _time_faults(manifest)
        _validate(manifest, "spec", ClaimedItemSpec, manifest.get("spec"), findings)
        return None, findings
    if not (spec := _validate(manifest, "spec", OfficerSpec, manifest.get("spec"), findings)):
        return None, findings
    findings += [manifest.fault(fault, fault.partition(":")[0].split(".")) for fault in spec_faults(spec)]
    findings += _doubts(manifest, spec)
    return Officer(metadata=Metadata(name=manifest.name, namespace=manifest.namespace), spec=spec), findings


def _envelope_faults(manifest: Manifest) -> Iterator[Finding]:
    if manifest.get("apiVersion") != API_VERSION:
        yield manifest.fault(f"apiVersion: must be {API_VERSION}", ["apiVersion"])
    if manifest.kind not in _schemas():
        yield manifest.fault(f"kind: must be {' or '.join(_schemas())}", ["kind"])
        return
    for key in manifest.body:
        if key not in _schemas()[manifest.kind]["properties"]:
            yield manifest.fault(f"{key}: unknown field: {_instead_of(manifest, [key])}", [key])
    yield from _repeated_keys(manifest, manifest.body, [])


def _unknown_metadata(manifest: Manifest, metadata: dict[str, Any]) -> Iterator[Finding]:
    for key in metadata.keys() - _OBJECT_META:
        close = _closest(str(key), _OBJECT_META)
        remedy = f"did you mean {close}?" if close else "remove it"
        yield manifest.fault(f"metadata.{key}: unknown field: {remedy}", ["metadata", key])


def _repeated_keys(manifest: Manifest, value: Any, path: list[str | int]) -> Iterator[Finding]:
    if isinstance(value, Fields):
        for key in value.repeated:
            yield manifest.fault(f"{'.'.join(map(str, [*path, key]))}: appears twice: keep one", [*path, key])
        for key, child in value.items():
            yield from _repeated_keys(manifest, child, [*path, key])
    elif isinstance(value, list):
        for index, child in enumerate(value):
            yield from _repeated_keys(manifest, child, [*path, index])


def _validate(manifest: Manifest, root: str, model: type[S], given: Any, findings: list[Finding]) -> S | None:
    """An unknown field hides the rules about its parent, so it is taken out and the rest is tried again."""
    if given is None:
        findings.append(manifest.fault(f"{root}: Field required: add it"))
        return None
    reported: set[tuple[str | int, ...]] = set()
    while True:
        try:
            return model.model_validate(given)
        except ValidationError as error:
            details = error.errors()
            for problem, detail in zip(problems(error, root), details, strict=True):
                if detail["loc"] not in reported:
                    findings.append(_explain(manifest, problem, detail, [root, *detail["loc"]]))
        unknown = {detail["loc"] for detail in details if detail["type"] == "extra_forbidden"}
        if not unknown:
            return None
        reported |= {detail["loc"] for detail in details}
        given = _without(json.loads(json.dumps(given)), unknown)


def _without(value: Any, paths: set[tuple[str | int, ...]]) -> Any:
    for *parents, key in paths:
        del functools.reduce(lambda found, step: found[step], parents, value)[key]
    return value


def _explain(manifest: Manifest, problem: str, detail: ErrorDetails, path: FieldPath) -> Finding:
    if detail["type"] == "extra_forbidden":
        return manifest.fault(f"{problem}: {_instead_of(manifest, path)}", path)
    problem = problem.partition(" or instance of ")[0]  # a class of ours
    return manifest.fault(": ".join(filter(None, (problem, _REMEDIES.get(detail["type"])))), path)


def _instead_of(manifest: Manifest, path: FieldPath) -> str:
    schema = _schemas()[manifest.kind]
    for step in path[:-1]:
        schema = schema["items"] if isinstance(step, int) else schema["properties"][step]
    known = {name.lower(): name for name in schema["properties"]}
    if close := _closest(str(path[-1]).lower(), known):
        return f"did you mean {known[close]}?"
    return f"remove it, or use a release that knows it (this one has {', '.join(known.values())})"


def _closest(word: str, known: Iterable[str]) -> str | None:
    """What a misspelt word most likely stands for."""
    return next(iter(difflib.get_close_matches(word, known, 1, 0.75)), None)


def _time_faults(manifest: Manifest) -> Iterator[Finding]:
    """The model reads more spellings than the API server does."""
    for key in _TIMES:
        if (time := manifest.get("spec", key)) is not None and not _RFC_3339.fullmatch(str(time).upper()):
            yield manifest.fault(f"spec.{key}: not RFC 3339: write it as 2027-01-02T10:00:00Z", ["spec", key])


def _doubts(manifest: Manifest, spec: OfficerSpec) -> Iterator[Finding]:
    if spec.consumer_forwards and not spec.config:
        yield manifest.warning(
            "forwarder is Consumer, but no config is published for one to read: add `config: {}`",
            ["spec", "transcript", "forwarder"],
        )
    if spec.config:
        unstated = [key for key in spec.config.values if key not in spec.config.since]
        for key in spec.config.since:
            if key not in spec.config.values and (close := _closest(key, unstated)):
                yield manifest.warning(
                    f"spec.config.since.{key}: values has no such key: did you mean {close}?",
                    ["spec", "config", "since", key],
                )


@functools.cache
def _schemas() -> dict[str, crds.Schema]:
    return {
        definition["spec"]["names"]["kind"]: definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
        for definition in crds.definitions()
    }
