import json

import pytest

from officer_operator.api.officer import OfficerSpec
from officer_operator.rollout import document, spec_faults
from tests.rollout.manifests import CONSUMER_FORWARDS, URL, officer


def spec(schema=1, **fields):
    return OfficerSpec.model_validate(officer(schema, **fields)["spec"])


def test_the_document_is_one_entry_that_can_be_joined_into_an_array():
    text = document.whole(spec(2)).text
    entry = {"id": "release:web", "hq_url": URL, "model": "opus", "transcript": {"enabled": True}}
    assert json.loads(f"[{text},{text}]") == [entry, entry]


@pytest.mark.parametrize(
    "fields",
    [
        {"transcript": CONSUMER_FORWARDS | {"enabled": False}},
        {
            "transcript": {"enabled": True},
            "hq": {"url": URL, "tokenSecretRef": {"name": "hq"}},
            "ccd": {"bearerSecretRef": {"name": "ccd"}},
        },
    ],
)
def test_transcript_is_a_key_only_when_the_consumer_forwards(fields):
    whole = document.whole(spec(**fields))
    assert (whole.schema, list(json.loads(whole.text))) == (1, ["hq_url", "id", "model"])


@pytest.mark.parametrize("schema", [1, 2, 3])
def test_the_default_schema_is_the_highest_that_a_key_in_use_needs(schema):
    assert document.schema_version(spec(schema)) == schema


def test_a_key_without_since_needs_the_whole_schema():
    config = {"values": {"model": "opus", "repo": "a/b"}, "since": {"model": 1}}
    older = document.readable_by(spec(2, config=config, schemaVersion=5), 4)
    assert (older.schema, list(json.loads(older.text))) == (2, ["hq_url", "id", "model", "transcript"])


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ({"schemaVersion": 2}, "spec.schemaVersion: 2 is below the 3 that the key tiers needs"),
        ({"config": {"since": {"transcript": 4}}}, "spec.config.since.transcript: transcript always needs"),
        ({"config": {"values": {"brief": "x" * document.MAX_BYTES}}}, "spec.config.values: "),
    ],
)
def test_faults_that_the_crd_cannot_see(fields, fault):
    (found,) = spec_faults(spec(3, **fields))
    assert found.startswith(fault)


def test_since_for_a_key_that_is_gone_is_no_fault():
    assert spec_faults(spec(1, schemaVersion=1)) == []
