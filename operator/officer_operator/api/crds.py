"""Builds the CustomResourceDefinitions from the models."""

from typing import Any

import yaml

from officer_operator.api.base import Model
from officer_operator.api.claimed_item import ClaimedItem
from officer_operator.api.names import GROUP, VERSION
from officer_operator.api.officer import Officer

Schema = dict[str, Any]


def _column(name: str, path: str, type_: str = "string", wide: bool = False) -> Schema:
    return {"name": name, "type": type_, "jsonPath": path} | ({"priority": 1} if wide else {})


_READY = '.status.conditions[?(@.type=="Ready")]'
_AGE = _column("Age", ".metadata.creationTimestamp", "date")


def definitions() -> list[Schema]:
    return [
        _definition(
            Officer,
            short_names=["ofc"],
            columns=[
                _column("ID", ".spec.id"),
                _column("Ready", f"{_READY}.status"),
                _column("Forwarding", '.status.conditions[?(@.type=="Forwarding")].reason'),
                _column("Instances", ".status.instances", "integer"),
                _column("Claims", ".status.claims", "integer"),
                _column("Schema", ".status.appliedSchemaVersion", "integer", wide=True),
                _column("Message", f"{_READY}.message", wide=True),
                _AGE,
            ],
        ),
        _definition(
            ClaimedItem,
            short_names=["claim", "claims"],
            columns=[
                _column("Officer", ".spec.officerRef.name"),
                _column("Item", ".spec.itemID"),
                _column("Instance", ".spec.instanceRef.name"),
                _column("Phase", ".status.phase"),
                _column("Reason", f"{_READY}.reason"),
                _column("Posted", ".status.events.posted", "integer"),
                _column("Dropped", ".status.events.dropped", "integer"),
                _column("Message", f"{_READY}.message", wide=True),
                _AGE,
            ],
        ),
    ]


def to_yaml(definition: Schema) -> str:
    return yaml.safe_dump(definition, sort_keys=False, explicit_start=True, width=110)


def _definition(model: type[Model], short_names: list[str], columns: list[Schema]) -> Schema:
    kind = model.__name__
    generated = model.model_json_schema()
    schema = _structural(generated, generated["$defs"])
    schema["required"] = ["spec"]
    schema["properties"] |= {
        "apiVersion": {"type": "string"},
        "kind": {"type": "string"},
        "metadata": {"type": "object"},
    }
    # kstatus takes an object without a status for a healthy one.
    schema["properties"]["status"]["default"] = {"observedGeneration": -1}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{kind.lower()}s.{GROUP}"},
        "spec": {
            "group": GROUP,
            "scope": "Namespaced",
            "names": {
                "kind": kind,
                "listKind": f"{kind}List",
                "plural": f"{kind.lower()}s",
                "singular": kind.lower(),
                "shortNames": short_names,
                "categories": ["officer-operator"],
            },
            "versions": [
                {
                    "name": VERSION,
                    "served": True,
                    "storage": True,
                    "subresources": {"status": {}},
                    "additionalPrinterColumns": columns,
                    "schema": {"openAPIV3Schema": schema},
                }
            ],
        },
    }


def _structural(node: Schema, named: Schema) -> Schema:
    """JSON Schema in the subset that Kubernetes takes: no references, nulls or titles."""
    node = {key: value for key, value in node.items() if key not in ("title", "$defs") and value is not None}
    if "anyOf" in node:
        (only,) = (choice for choice in node.pop("anyOf") if choice.get("type") != "null")
        return _structural(only | node, named)
    if "$ref" in node:
        return _structural(named[node.pop("$ref").rpartition("/")[2]] | node, named)
    if isinstance(node.get("additionalProperties"), bool) and node.pop("additionalProperties"):
        node["x-kubernetes-preserve-unknown-fields"] = True
    for key in ("items", "additionalProperties"):
        if key in node:
            node[key] = _structural(node[key], named)
    if "properties" in node:
        node["properties"] = {name: _structural(field, named) for name, field in node["properties"].items()}
    return node
