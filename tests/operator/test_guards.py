"""Guards whose absence the tests of whole deliveries would not show."""

import secrets

from officer_operator.api.officer import OfficerSpec
from officer_operator.api.pods import Pod
from officer_operator.controller import access
from officer_operator.controller.secrets import NOT_READ
from officer_operator.controller.settings import Grant, Settings
from officer_operator.kube.resources import PODS
from officer_operator.transcript.decoder import MAX_LINE_BYTES
from tests.support.cluster import now
from tests.support.commands import eventually
from tests.support.servers import Reply


def test_a_grant_is_for_one_officer_and_one_pattern():
    settings = Settings("replica", (), None, (Grant("team", "release", "agents-*"),), 0, 0, 0, 0)
    assert settings.reaches("team", "release", "agents-1")
    assert not settings.reaches("team", "other", "agents-1")
    assert not settings.reaches("other", "release", "agents-1")
    assert not settings.reaches("team", "release", "kube-system")


def test_there_are_no_masks_without_a_secret_that_was_never_read():
    spec = OfficerSpec.model_validate({"id": "release:web", "hq": {"url": "https://hq.example.com"}})
    metadata = {
        "name": "agent",
        "namespace": "team",
        "uid": "uid",
        "creationTimestamp": "2027-01-02T10:00:00Z",
    }
    containers = [{"envFrom": [{"secretRef": {"name": "app"}}]}]
    pod = Pod.from_api({"metadata": metadata, "spec": {"containers": containers}})

    assert access.masks("team", spec, [pod], "agent", {("team", "app"): NOT_READ}).reason == "RedactionFailed"


def test_a_pod_is_not_sent_another_key_of_a_secret_that_it_uses(world):
    world.rotate(world.bearer_secret, admin=secrets.token_hex(16))
    world.officer(ccd={"bearerSecretRef": {"key": "admin"}})
    agent = world.agent(ccd="plain")

    world.claim(1, agent).wait_for("SecretNotAllowed")
    assert agent.plain.requests == []


def test_a_reason_is_announced_once(world):
    world.officer()
    agent = world.agent(ccd="plain")
    agent.say("one")
    world.claim(1, agent).wait_for("Forwarding")
    world.claims()[0].finish()

    def reasons():
        return [x["reason"] for x in world.kube_events() if x["involvedObject"]["kind"] == "ClaimedItem"]

    eventually(lambda: "Finished" in reasons())
    assert reasons().count("Forwarding") == 1


def test_what_waits_for_hq_is_redacted_again_under_new_rules(world):
    refused = []
    world.hq.intercept = lambda batch, store: (
        refused.append(batch) or Reply(503) if batch["events"] else store()
    )
    officer, agent = world.officer(), world.agent(ccd="plain")
    agent.say("see TK-1234 now")
    world.claim(1, agent)
    eventually(lambda: refused)

    officer.patch(transcript={"redact": {"patterns": [{"name": "ticket", "regex": "TK-[0-9]+"}]}})
    eventually(lambda: refused[-1]["events"][0]["text"] == "see [redacted:ticket] now")


def test_a_checkpoint_that_another_replica_saved_is_not_overwritten(world):
    world.officer()
    agent = world.agent(ccd="plain")
    said = agent.say("one")
    claim = world.claim(1, agent)
    world.expect(1, said)
    claim.patch_status({"checkpoint": {"revision": 1000, "tokens": 77}})

    assert claim.finish()["tokens"] == 77
    assert world.hq.texts(1) == said


def test_an_items_next_holder_waits_for_the_tail_of_the_one_before(world):
    world.officer()
    first, second = world.agent("first", ccd="plain"), world.agent("second", ccd="plain")

    def take_from_anyone(batch, store):
        world.hq.claim(1, batch["instance"])
        return store()

    world.hq.intercept = lambda batch, store: (
        Reply(503) if batch["instance"] == "first" else take_from_anyone(batch, store)
    )
    said = first.say("the tail", at=now() - 1)
    world.claim(1, first)
    said += second.say("the sequel")
    world.claim(1, second)
    eventually(lambda: len(second.plain.requests) >= 3)
    world.hq.intercept = take_from_anyone

    world.expect(1, said)


def test_churn_adds_no_metric_series(world, operator):
    def series():
        return {line.rpartition(" ")[0] for line in operator.metrics().splitlines()}

    before = series()
    officer, agent = world.officer(), world.agent(ccd="plain")
    said = agent.say("work")
    claim = world.claim(1, agent)
    world.expect(1, said)
    world.api.call("DELETE", PODS.path(world.namespace))
    claim.finish(), officer.delete()

    eventually(lambda: series() <= before)


def test_a_line_too_long_to_read_is_counted_and_passed(world):
    world.officer()
    agent = world.agent()
    claim = world.claim(1, agent)
    said = agent.say("before")
    agent.write(b"z" * MAX_LINE_BYTES + b"\n")
    world.expect(1, said + agent.say("after"))

    assert claim.finish()["events"]["unreadable"] == 1


def test_a_deleted_claims_last_event_says_so(world):
    world.officer()
    claim = world.claim(1, world.agent(ccd="plain"))
    claim.wait_for("NoTranscript")
    claim.delete()

    eventually(lambda: any("was deleted" in event["message"] for event in world.kube_events()))
