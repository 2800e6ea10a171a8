"""The manual's commands and manifests, with the operator at work on them."""

import json

import pytest
import yaml

from officer_operator.api.names import OFFICER_LABEL
from officer_operator.kube.resources import CONFIG_MAPS, OFFICERS
from tests.support.cluster import Handle, now
from tests.support.commands import eventually, officerctl
from tests.support.hq import BundledHQ, event
from tests.support.manual import from_page
from tests.support.transcripts import iso


@pytest.fixture
def terminal(terminal, plane, world):
    terminal.use_cluster(plane.kubeconfig, world.namespace)
    return terminal


@pytest.fixture
def apply(plane, world):
    def checked_and_applied(block):
        checked = officerctl("check", "-", input=block.text)
        assert checked.returncode == 0, checked.stdout
        plane.kubectl("apply", "-n", world.namespace, "-f-", stdin=block.text)

    return checked_and_applied


def test_the_readmes_officer_forwards_from_claim_to_complete(terminal, world, apply):
    apply(from_page("README.md", "kind: Officer", {"https://hq.example.com/api/v1": world.hq.url}))
    officer = Handle(world.api, OFFICERS, world.namespace, "release-web")
    officer.patch(ccd={"port": world.ccd_port})
    agent = world.agent(labels={OFFICER_LABEL: officer.name})
    world.hq.claim(4711, agent.name)

    with terminal.typing(from_page("README.md", "officerctl claim")) as steps:
        steps.run()
        said = agent.say("First", "Last")
        steps.run()
    assert world.hq.texts(4711) == said


def test_a_claim_with_a_lease(terminal, world):
    world.officer()
    agent = world.agent()
    world.hq.claim(4711, agent.name)

    with terminal.typing(from_page("claims.md", "--lease")) as steps:
        steps.run()
        (claim,) = world.claims()
        assert iso(now() + 5 * 60_000) < claim.get()["spec"]["leaseExpiresAt"] < iso(now() + 11 * 60_000)
        said = agent.say("Leased")
        steps.run()
    assert (claim.status["phase"], world.hq.texts(4711)) == ("Finished", said)


def test_a_dispatchers_claim_forwards_under_the_officers_own_patterns(world, apply):
    officer = world.officer("release-web")
    officer.patch(**yaml.safe_load(from_page("redaction.md", "name: ticket").text)["spec"])
    officer.wait_for("InForce")
    agent = world.agent("release-agent-0", labels={OFFICER_LABEL: officer.name})
    world.hq.claim(4711, agent.name)

    apply(from_page("claims.md", "kind: ClaimedItem", {"2027-01-02T10:00:00.250Z": iso(now())}))
    agent.say("See TK-42")
    world.expect(4711, ["See [redacted:ticket]"])


def test_the_published_config_is_what_the_page_shows(world, apply):
    own = {"https://hq.example.com/api/v1": world.hq.url}
    apply(from_page("deploy-order.md", "kind: Officer", own))
    published = eventually(Handle(world.api, CONFIG_MAPS, world.namespace, "web-config").get)
    assert published["data"] == {"officer.json": from_page("deploy-order.md", '"hq_url"', own).text.strip()}


def test_watching_an_item_in_a_terminal(terminal, world, tmp_path):
    with BundledHQ(tmp_path) as hq:
        world.officer(hq={"url": hq.api}, transcript={"enabled": False})
        claim = world.claim(4711, "agent-0", at_hq=False)
        hq.fill(4711, [event(seq, kind="user" if seq % 2 else "tool_use") for seq in range(1, 51)])

        own = {"...": hq.password, "http://127.0.0.1:8080": hq.url}
        with terminal.typing(from_page("hq.md", "officerctl logs", own)) as steps:
            steps.run()
            following = steps.start()
            following.prints("event 50")
            hq.post(4711, [event(51, "Live")])
            following.prints("Live")
            claim.patch(state="Completed")
            terminal.finish(following)
            tail, whole = steps.run_rest()

    assert [json.loads(line)["seq"] for line in tail.splitlines()] == list(range(13, 52, 2))
    assert len(whole.splitlines()) == 51
