"""Each status reason, caused for real: both tools show it, and the remedy that it names works."""

import re
import secrets
import threading
from pathlib import Path

import pytest

from officer_operator.api import names
from officer_operator.controller.reasons import OUTLOOKS
from officer_operator.kube.resources import CONFIG_MAPS
from tests.cli.user import User, account, rule
from tests.support.cluster import Operator, now
from tests.support.commands import eventually
from tests.support.transcripts import iso

WITHOUT_THE_PODS_SECRETS = [
    *(rule(group, "*") for group in (names.GROUP, "coordination.k8s.io")),
    rule("", "pods", "events"),
    rule("", "secrets", resourceNames=["hq-token", "ccd"]),
]


class Scene:
    """An instance whose claim on item 1 is being forwarded, until the test breaks something."""

    def __init__(self, world, plane):
        self.world, self.plane, self.user = world, plane, User(plane, world.namespace)
        self.said = []

    def start(self, **officer):
        self.officer, self.agent = self.world.officer(**officer), self.world.agent(ccd="plain")
        self.say()
        self.claim = self.world.claim(1, self.agent)
        self.world.expect(1, self.said)
        return self

    def say(self):
        self.said += self.agent.say(f"line {len(self.said)}")

    def shows(self, reason, on=None, type="Ready", explained=True):
        """Returns the message, which holds the remedy."""
        on = on or self.claim
        on.wait_for(reason, type)

        def in_both():  # a message's details can change from one look to the next
            message, status = on.condition(type)["message"], self.user("status")
            described = self.plane.kubectl("describe", on.path.split("/")[-2], on.name, "-n", on.namespace)
            assert re.search(rf"\b{reason}\b", status) and (message in status or not explained), status
            assert re.search(rf"Reason: +{reason}\n", described) and message in described, described
            return message

        return eventually(in_both, 20)

    def stuck(self, reason, on=None):
        """The agent works on meanwhile."""
        message = self.shows(reason, on)
        self.say()
        return message

    def run_command_in(self, message):
        return self.user.shell(re.search(r"(?:kubectl|officerctl) .*", message)[0]).stdout

    def resumes(self):
        self.world.expect(1, self.said)
        self.claim.wait_for("Forwarding")
        assert self.claim.status["events"]["dropped"] == 0
        assert not self.claim.condition("PossiblyIncomplete")


@pytest.fixture
def stage(world, plane):
    return Scene(world, plane)


@pytest.fixture
def scene(stage):
    return stage.start()


def test_every_reason_is_caused_here():
    caused = re.findall(r'(?:shows|stuck)\("(\w+)"', Path(__file__).read_text())
    assert OUTLOOKS.keys() - set(caused) == set()


def test_the_course_of_a_claim_that_meets_no_trouble(stage, world):
    stage.officer = officer = world.officer()
    stage.shows("InForce", officer, explained=False)
    assert f"{names.OFFICER_LABEL}=release" in stage.shows("NoPods", officer, "Forwarding")
    stage.agent = agent = world.agent(ccd="plain")
    remedy = stage.shows("NoClaims", officer, "Forwarding").partition(", or ")[0]

    ccd_answers, hq_answers, answer = threading.Event(), threading.Event(), agent.plain.answer
    world.cleanup.callback(ccd_answers.set), world.cleanup.callback(hq_answers.set)
    agent.plain.answer = lambda request: ccd_answers.wait() and answer(request)
    world.hq.claim(1, agent.name)
    stage.run_command_in(remedy.replace("ITEM", "1").replace("INSTANCE", agent.name))
    (stage.claim,) = world.claims()
    stage.shows("Starting", explained=False)
    ccd_answers.set()
    assert "--root" in stage.stuck("NoTranscript")
    stage.resumes()
    stage.shows("Forwarding", explained=False)

    world.hq.intercept = lambda batch, store: hq_answers.wait() and store()
    stage.say()
    stage.claim.patch(state="Completed")
    stage.shows("Draining", explained=False)
    hq_answers.set()
    assert "HQ has 2" in stage.shows("Finished", explained=False)
    assert world.hq.texts(1) == stage.said


def test_an_officer_that_is_switched_off(scene):
    scene.officer.patch(transcript={"enabled": False})
    scene.run_command_in(scene.stuck("Disabled"))
    scene.resumes()

    scene.officer.patch(suspend=True)
    scene.run_command_in(scene.stuck("Suspended"))
    scene.resumes()

    scene.officer.patch(transcript={"forwarder": "Consumer"})
    scene.shows("ForwardedByConsumer", scene.officer, "Forwarding")
    scene.claim.wait_for("ForwardedByConsumer")
    scene.say()
    scene.officer.patch(transcript={"forwarder": "Operator"})
    scene.resumes()


def test_an_officer_that_is_invalid_or_missing(scene, world):
    scene.officer.patch(transcript={"redact": {"patterns": [{"name": "open", "regex": "("}]}})
    assert "redact.patterns.0.regex" in scene.stuck("InvalidSpec")
    scene.officer.patch(transcript={"redact": None})
    scene.resumes()

    scene.officer.delete()
    assert "Create it" in scene.stuck("OfficerNotFound")
    world.officer()
    scene.resumes()


def test_each_fault_of_the_tokens_secret(scene, world):
    world.token_secret.delete()
    # Secrets are not watched: they are read again when there is something to send.
    eventually(lambda: scene.say() or scene.claim.condition()["reason"] == "SecretMissing")
    assert "hq-token" in scene.stuck("SecretMissing", scene.officer)
    world.secret("hq-token", {"token": "two\nlines"})
    scene.run_command_in(scene.stuck("SecretNotAllowed", scene.officer))
    assert "one line" in scene.stuck("SecretInvalid")
    world.rotate(world.token_secret, token="unknown-at-hq")
    assert "Put a token that HQ knows" in scene.stuck("HQRefused")
    world.rotate(world.token_secret, token=world.hq.token)
    scene.resumes()


def test_the_command_for_a_missing_secret_makes_one_that_works(scene, world, tmp_path):
    world.token_secret.delete()
    eventually(lambda: scene.say() or scene.claim.condition()["reason"] == "SecretMissing")
    (tmp_path / "token").write_text(world.hq.token + "\n")
    scene.run_command_in(scene.stuck("SecretMissing").replace("FILE", str(tmp_path / "token")))
    scene.resumes()


def test_a_pod_that_cannot_be_read(scene):
    pod = scene.agent.pod
    pod.patch_metadata(labels={names.OFFICER_LABEL: None})
    scene.run_command_in(scene.stuck("NoPods"))
    scene.resumes()

    pod.patch_metadata(labels={names.SCHEMA_LABEL: "1"})
    assert names.SCHEMA_LABEL in scene.stuck("WaitingForImage")
    pod.patch_metadata(labels={names.SCHEMA_LABEL: "2"})
    scene.resumes()


def test_a_pod_without_an_address_and_two_with_one_name(stage, world):
    world.officer(instances={"nameLabel": "seat"})
    stage.agent = world.agent("first", ccd="plain", labels={"seat": "a"}, ip=False)
    stage.claim = world.claim(1, "a")
    assert re.search(r"Status: +Pending", stage.run_command_in(stage.stuck("PodNotRunning")))
    twin = world.agent("second", ccd="plain", labels={"seat": "a"})
    twin.say("the wrong pod's")
    stage.agent.run_pod()
    assert "first, second" in stage.stuck("AmbiguousInstance")
    twin.pod.patch_metadata(labels={"seat": "b"})
    stage.resumes()


def test_each_fault_of_the_ccd(scene, world):
    ccd = scene.agent.plain
    ccd.stop()
    assert "(Connection refused). Check that it runs" in scene.stuck("CcdUnreachable")
    ccd.has_route, ccd.bearer = False, "another-bearer"
    ccd.start()
    assert "Upgrade" in scene.stuck("CcdTooOld")
    ccd.has_route = True
    assert "CCD_BEARER" in scene.stuck("CcdUnauthorized")
    world.rotate(world.bearer_secret, bearer=ccd.bearer)
    scene.resumes()


def test_an_hq_that_is_down(scene, world):
    world.hq.stop()
    scene.say()
    assert "Check that HQ is up" in scene.stuck("HQUnreachable")
    world.hq.start()
    scene.resumes()


def test_an_item_that_was_completed_at_hq_first_shows_its_loss(scene, world):
    world.hq.complete(1)
    scene.say()
    assert "Claim the item at HQ first" in scene.shows("HQRefused")
    assert "1 events did not reach HQ" in scene.shows("EventsDropped", type="PossiblyIncomplete")
    assert scene.user.json("status")["items"][0]["dropped"] == 1

    world.hq.claim(1, scene.agent.name)
    scene.user("claim", 1)
    last = scene.agent.say("under the new claim")
    eventually(lambda: world.hq.texts(1)[-1:] == last)
    assert len(set(world.hq.texts(1))) == len(world.hq.texts(1))


def test_a_claim_that_a_later_one_overtook_shows_its_loss(scene, world):
    scene.agent.plain.bearer = "another-bearer"
    scene.claim.wait_for("CcdUnauthorized")
    scene.say()
    heir = world.agent("heir", ccd="plain")
    world.claim(1, heir)
    world.expect(1, scene.said[:1] + heir.say("taken over"))
    scene.agent.plain.bearer = world.bearer
    eventually(lambda: scene.claim.status.get("finishedAt"))
    assert "1 were dropped" in scene.shows("Superseded")


def test_an_item_whose_numbers_are_used_up_shows_its_loss(stage, world):
    world.officer()
    world.hq.events["9"].append({"seq": 2**53 - 2, "text": "by another writer"})
    agent = world.agent(ccd="plain")
    full = world.claim(9, agent)
    agent.say("no room")
    eventually(lambda: full.status.get("finishedAt"))  # the reason shows before the last count does
    message = stage.shows("SequenceExhausted", full)
    assert "Claim another item" in message and "1 were dropped" in message

    world.hq.claim(1, agent.name)
    stage.user("claim", 1)
    last = agent.say("room again")
    eventually(lambda: world.hq.texts(1)[-1:] == last)


def test_a_pod_that_ends_unread_shows_the_doubt(scene):
    scene.agent.plain.stop()
    scene.agent.pod.patch_status({"phase": "Succeeded"})
    assert "may be missing" in scene.shows("TailUnconfirmed", type="PossiblyIncomplete")


def test_a_pods_item_that_is_no_id_and_a_config_map_in_the_way(stage, world):
    theirs = world.api.create(CONFIG_MAPS, world.namespace, "release-config")
    officer = world.officer(claims="PerPod", config={"values": {"model": "opus"}})
    agent = world.agent(ccd="plain", annotations={names.ITEM_ANNOTATION: "a/b"})
    said = agent.say("work")
    assert names.ITEM_ANNOTATION in stage.shows("InvalidItem", officer, "Forwarding")
    world.hq.claim("a-b", agent.name)
    agent.pod.patch_metadata(annotations={names.ITEM_ANNOTATION: "a-b"})
    world.expect("a-b", said)

    assert "Delete it, or remove spec.config" in stage.shows("ConfigMapNotOwned", officer)
    officer.patch(config=None)
    officer.wait_for("InForce")
    assert "data" not in theirs.get()


def test_an_operator_that_lacks_a_grant_and_then_a_right(stage, world, plane, operator):
    theirs = world.new_namespace("agents")
    world.secret("ccd", {"bearer": world.bearer}, namespace=theirs)
    world.secret("app", {"password": "correct-horse-battery"}, namespace=theirs)
    world.officer()
    stage.agent = world.agent(ccd="plain", namespace=theirs, secrets=["app"])
    stage.claim = world.claim(1, stage.agent, instanceRef={"namespace": theirs})
    grant = re.search(r"--grant \S+", stage.stuck("NamespaceNotAllowed"))[0]

    rules = WITHOUT_THE_PODS_SECRETS
    kubeconfig, role = account(world, plane, *rules)
    operator.terminate()
    limited = Operator(kubeconfig, world.folder / "operator.log", *grant.split())
    world.cleanup.callback(limited.terminate)
    assert "RBAC" in stage.stuck("RedactionFailed")
    assert world.hq.texts(1) == []
    world.api.call("PATCH", role.path, {"rules": [*rules, rule("", "secrets")]})
    stage.resumes()


def test_a_claim_waits_only_for_an_earlier_one_that_is_moving(stage, world):
    world.officer()
    unlabelled = world.agent("unlabelled", ccd="plain", labels={names.OFFICER_LABEL: None})
    stuck = world.claim(1, unlabelled, state="Completed")
    stage.shows("NoPods", stuck)
    first = world.agent("first", ccd="plain")
    world.claim(1, first)
    world.expect(1, first.say("first"))

    slow = threading.Event()
    world.cleanup.callback(slow.set)
    world.hq.intercept = lambda batch, store: (store(), slow.wait())[0]
    stage.said += ["first", *first.say("tail")]
    world.expect(1, stage.said)
    stage.agent = world.agent(ccd="plain")
    stage.claim = world.claim(1, stage.agent, at_hq=False)
    stage.say()
    stage.shows("WaitingForEarlierClaim")
    world.hq.intercept = lambda batch, store: store()
    world.hq.claim(1, stage.agent.name)
    slow.set()
    stage.resumes()


def test_a_generated_claim_that_the_api_server_refuses(stage, world, plane, operator):
    rules = [
        rule(names.GROUP, "officers", "officers/status"),
        rule("coordination.k8s.io", "*"),
        rule("", "*"),
    ]
    kubeconfig, role = account(
        world, plane, *rules, rule(names.GROUP, "claimeditems") | {"verbs": ["list", "watch"]}
    )
    operator.terminate()
    limited = Operator(kubeconfig, world.folder / "operator.log", "-n", world.namespace)
    world.cleanup.callback(limited.terminate)
    officer, agent = world.officer(claims="PerPod"), world.agent(ccd="plain")
    world.hq.claim(agent.name, agent.name)
    said = agent.say("work")

    assert "cannot create" in stage.shows("ApiRefused", officer, "Forwarding")
    world.api.call("PATCH", role.path, {"rules": [*rules, rule(names.GROUP, "*")]})
    world.expect(agent.name, said)


@pytest.mark.parametrize("fault", ["Suspended", "HQRefused", "SecretNotAllowed", "CcdUnauthorized"])
def test_mending_a_fault_that_two_claims_share_sends_the_earlier_one_first(world, fault):
    officer, token = world.officer(), world.hq.token
    early, late = world.agent("early", ccd="plain"), world.agent("late", ccd="plain")
    first = world.claim(1, early)
    world.expect(1, said := early.say("before"))

    def set_fault(on):
        if fault == "Suspended":
            officer.patch(suspend=on)
        elif fault == "HQRefused":
            world.hq.token = "another-token" if on else token
        elif fault == "SecretNotAllowed":
            url = "http://127.0.0.1:1" if on else world.hq.url
            world.token_secret.patch_metadata(annotations={names.HQ_URL_ANNOTATION: url})
        else:
            late.plain.bearer = early.plain.bearer = "another-bearer" if on else world.bearer

    def as_either(batch, store):  # as the bundled HQ, which has no holders
        world.hq.claim(1, batch["instance"])
        return store()

    world.hq.intercept = as_either
    set_fault(True)
    eventually(lambda: said.extend(early.say(f"line {len(said)}")) or first.condition()["reason"] == fault)
    said += early.say(*(f"{number} {'backlog ' * 400}".strip() for number in range(400)))
    second = world.claim(1, late, at_hq=False, claimedAt=iso(now() + 1))
    eventually(lambda: first.status["phase"] == "Draining" and second.condition())
    said += late.say("taken over")
    eventually(lambda: second.condition()["reason"] in (fault, "WaitingForEarlierClaim"))

    set_fault(False)
    world.expect(1, said)
    first.wait_for("Finished")


def test_nothing_is_sent_once_a_secret_of_the_pod_can_no_longer_be_read(stage, world, plane, operator):
    app = world.secret("app", {"key": secrets.token_hex(8)})
    rules = WITHOUT_THE_PODS_SECRETS
    kubeconfig, role = account(world, plane, *rules, rule("", "secrets"))
    operator.terminate()
    limited = Operator(kubeconfig, world.folder / "operator.log", "-n", world.namespace)
    world.cleanup.callback(limited.terminate)
    world.officer()
    agent = world.agent(ccd="plain", secrets=["app"])
    claim = world.claim(1, agent)
    world.expect(1, agent.say("before"))

    world.api.call("PATCH", role.path, {"rules": rules})
    eventually(lambda: agent.say("more") and claim.condition()["reason"] == "RedactionFailed")
    world.rotate(app, key=(value := secrets.token_hex(8)))
    agent.say(f"now ({value})")
    world.api.call("PATCH", role.path, {"rules": [*rules, rule("", "secrets")]})
    eventually(lambda: world.hq.texts(1)[-1].startswith("now ([redacted:"))
