"""The API server and the models agree on what is valid, and say why not."""

import pytest
import yaml
from pydantic import ValidationError

from officer_operator.api import crds
from officer_operator.api.base import problems
from officer_operator.api.claimed_item import ClaimedItemSpec
from officer_operator.api.names import API_VERSION
from officer_operator.api.officer import OfficerSpec
from officer_operator.errors import OfficerError
from tests.support.cluster import merged
from tests.support.commands import ROOT, officerctl

OFFICER = {
    "id": "release:example-web",
    "hq": {"url": "https://hq.example.com/api/v1", "tokenSecretRef": {"name": "hq-token"}},
    "ccd": {"bearerSecretRef": {"name": "{instance}-env"}},
    "transcript": {"enabled": True},
}
CLAIM = {"officerRef": {"name": "release"}, "itemID": 4711, "instanceRef": {"name": "agent-0"}}
KINDS = {"Officer": (OFFICER, OfficerSpec), "ClaimedItem": (CLAIM, ClaimedItemSpec)}


def apply(plane, kind, changes, *flags, name="subject"):
    manifest = {"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name}}
    manifest["spec"] = merged(KINDS[kind][0], changes)
    return yaml.safe_load(
        plane.kubectl("apply", "-o", "yaml", "-f", "-", *flags, stdin=yaml.safe_dump(manifest))
    )


def test_the_committed_crds_are_what_the_models_generate():
    committed = [path.read_text() for path in sorted((ROOT / "crds").glob("*.yaml"), reverse=True)]
    assert "".join(committed) == officerctl("crds").stdout, "run `make crds`"


def test_every_field_has_a_description():
    def undescribed(schema, path):
        for name, field in (schema.get("items") or schema).get("properties", {}).items():
            yield from [] if "description" in field else [f"{path}.{name}"]
            yield from undescribed(field, f"{path}.{name}")

    for definition in crds.definitions():
        root = definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
        assert sorted(undescribed(root, "")) == [".apiVersion", ".kind", ".metadata"]


@pytest.mark.parametrize(
    ("kind", "changes", "cause"),
    [
        ("Officer", {"ccd": None}, "needs ccd.bearerSecretRef"),
        ("Officer", {"hq": {"tokenSecretRef": None}}, "needs hq.tokenSecretRef"),
        (
            "Officer",
            {"hq": {"tokenSecretRef": None}, "transcript": None, "claims": "HQ"},
            "needs hq.tokenSecretRef",
        ),
        ("Officer", {"id": "Release"}, "id must be type:area"),
        ("Officer", {"hq": {"url": "ftp://hq.example.com"}}, "url must be"),
        ("Officer", {"hq": {"url": "https://someone@hq.example.com"}}, "url must be"),
        ("Officer", {"hq": {"url": "https://hq.example.com/api?x=1"}}, "url must be"),
        ("Officer", {"hq": {"url": "https://hq.example.com:99999/api"}}, "url must be"),
        ("Officer", {"ccd": {"port": 70000}}, "ccd.port"),
        ("Officer", {"ccd": {"bearerSecretRef": {"name": "{pod}"}}}, "may hold {instance}"),
        ("Officer", {"transcript": {"enabled": "yes"}}, "transcript.enabled"),
        ("Officer", {"transcript": {"enable": True}}, "unknown field"),
        ("Officer", {"transcript": {"forwarder": "Consumer"}, "schemaVersion": 1}, "needs schemaVersion 2"),
        ("Officer", {"claims": "perpod"}, "PerPod"),
        ("Officer", {"instances": {"selector": {}}}, "would select every pod"),
        (
            "Officer",
            {"instances": {"selector": {"matchExpressions": [{"key": "a", "operator": "In"}]}}},
            "values is",
        ),
        ("Officer", {"config": {"values": {"hq_url": "x"}}}, "set spec.hq.url instead"),
        ("ClaimedItem", {"itemID": "a/b"}, "one URL path segment"),
        ("ClaimedItem", {"itemID": ".."}, "one URL path segment"),
        ("ClaimedItem", {"itemID": ""}, "one URL path segment"),
        ("ClaimedItem", {"instanceRef": None}, "instanceRef"),
        ("ClaimedItem", {"state": "Done"}, "Completed"),
        ("ClaimedItem", {"claimedAt": "yesterday"}, "claimedAt"),
        (
            "ClaimedItem",
            {"claimedAt": "2027-01-02T10:00:00Z", "endedAt": "2027-01-01T10:00:00Z"},
            "before claimedAt",
        ),
    ],
)
def test_an_invalid_manifest_is_refused_with_its_cause(plane, kind, changes, cause):
    with pytest.raises(OfficerError) as refused:
        apply(plane, kind, changes, "--dry-run=server")
    assert cause in str(refused.value)

    base, model = KINDS[kind]
    with pytest.raises(ValidationError) as invalid:
        model.model_validate(merged(base, changes))
    assert cause in " ".join(problems(invalid.value))


@pytest.mark.parametrize("host", ["10.0.0.300", "[1.2]", "hq..example.com"])
def test_a_host_that_no_client_could_parse_is_an_invalid_spec(host):
    with pytest.raises(ValidationError, match="neither a DNS name nor an IP address"):
        OfficerSpec.model_validate(merged(OFFICER, {"hq": {"url": f"http://{host}/api/v1"}}))


def test_defaults_are_safe_and_an_untouched_object_does_not_look_ready(plane):
    officer = apply(plane, "Officer", {"transcript": {"enabled": None}}, "--dry-run=server")
    assert officer["spec"]["transcript"] == {
        "enabled": False,
        "overflowPolicy": "Block",
        "forwarder": "Operator",
    }
    assert (officer["spec"]["ccd"]["port"], officer["spec"]["claims"]) == (18789, "Manual")
    assert officer["status"]["observedGeneration"] == -1


@pytest.mark.parametrize(
    "change",
    [
        {"officerRef": {"name": "other"}},
        {"itemID": "4711"},
        {"instanceRef": {"namespace": "other"}},
        {"claimedAt": "2027-01-02T10:00:00Z"},
    ],
)
def test_who_claimed_what_and_when_cannot_change(plane, change):
    apply(plane, "ClaimedItem", {}, name="immutable")
    with pytest.raises(OfficerError, match=f"{next(iter(change))} cannot change"):
        apply(plane, "ClaimedItem", change, name="immutable")
    assert (
        apply(plane, "ClaimedItem", {"state": "Completed"}, name="immutable")["spec"]["state"] == "Completed"
    )
    plane.kubectl("delete", "claim", "immutable")
