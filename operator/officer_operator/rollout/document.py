"""The config that an Officer publishes, and the schema that it needs."""

import json
from typing import Any, NamedTuple

from officer_operator.api.names import TRANSCRIPT_SCHEMA
from officer_operator.api.officer import Config, OfficerSpec
from officer_operator.rollout.declared import OLDEST_SCHEMA

CONFIG_KEY = "officer.json"
MAX_BYTES = 256 * 1024
_FIXED_SINCE = {"id": OLDEST_SCHEMA, "hq_url": OLDEST_SCHEMA, "transcript": TRANSCRIPT_SCHEMA}


class Document(NamedTuple):
    schema: int
    text: str


def config_map_name(officer_name: str) -> str:
    return f"{officer_name}-config"


def schema_version(spec: OfficerSpec) -> int:
    """spec.schemaVersion, or its default."""
    return spec.schema_version or max(_stated_needs(spec).values())


def needs(spec: OfficerSpec) -> dict[str, int]:
    """The first schema that reads each key in use."""
    return dict.fromkeys(_entry(spec), schema_version(spec)) | _stated_needs(spec)


def whole(spec: OfficerSpec) -> Document:
    return Document(schema_version(spec), _text(_entry(spec)))


def readable_by(spec: OfficerSpec, schema: int) -> Document:
    """Only the keys that an image of this schema knows."""
    known = {key: since for key, since in needs(spec).items() if since <= schema}
    entry = _entry(spec)
    return Document(max(known.values()), _text({key: entry[key] for key in known}))


def without_transcript(document: Document) -> Document:
    entry = json.loads(document.text)
    entry.pop("transcript", None)
    return document._replace(text=_text(entry))


def spec_faults(spec: OfficerSpec) -> list[str]:
    """What is wrong with a spec that the CRD lets through, each as "field: fault: remedy"."""
    faults = [
        f"spec.config.since.{key}: {key} always needs schema {fixed}: remove this entry"
        for key, fixed in _FIXED_SINCE.items()
        if spec.config and spec.config.since.get(key, fixed) != fixed
    ]
    schema = schema_version(spec)
    faults += [
        f"spec.schemaVersion: {schema} is below the {since} that the key {key} needs:"
        f" raise it to {since}, or remove the key"
        for key, since in needs(spec).items()
        if since > schema
    ]
    if (size := len(whole(spec).text)) > MAX_BYTES:
        faults.append(f"spec.config.values: {size} bytes as JSON: keep it within {MAX_BYTES}")
    return faults


def _entry(spec: OfficerSpec) -> dict[str, Any]:
    entry = {"id": spec.id, "hq_url": spec.hq.url, **(spec.config or Config()).values}
    # Even {"enabled": false} is an unknown key to an old image.
    return entry | {"transcript": {"enabled": True}} if spec.consumer_forwards else entry


def _stated_needs(spec: OfficerSpec) -> dict[str, int]:
    since = (spec.config or Config()).since | _FIXED_SINCE
    return {key: since[key] for key in _entry(spec) if key in since}


def _text(entry: dict[str, Any]) -> str:
    return json.dumps(entry, sort_keys=True, separators=(",", ":"))
