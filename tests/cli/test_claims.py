"""claim, complete and release, against the operator and a strict HQ."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest
import yaml

from officer_operator.api import names
from officer_operator.daily.claiming import typed_id
from tests.cli.user import User, account, rule
from tests.support.cluster import now
from tests.support.commands import eventually
from tests.support.servers import Reply
from tests.support.transcripts import iso

MILLISECONDS = re.compile(r".*:\d\d\.\d{3}Z")


@pytest.fixture
def agent(world):
    world.release = world.officer()
    made = world.agent(ccd="plain")
    world.hq.claim(1, made.name)
    return made


@pytest.mark.parametrize(
    ("text", "typed"),
    [("4711", 4711), ("0", 0), ("007", "007"), ("-1", "-1"), ("1e3", "1e3"), (str(2**53), str(2**53))],
)
def test_an_id_is_an_integer_only_if_that_keeps_its_spelling(text, typed):
    assert typed_id(text) == typed


def test_complete_returns_once_the_tail_is_at_hq(user, world, agent):
    made = user.json("claim", 1)
    assert made["metadata"]["labels"] == {names.MANAGED_BY_LABEL: "officerctl"}
    assert MILLISECONDS.fullmatch(made["spec"]["claimedAt"])
    assert (made["spec"]["itemID"], made["spec"]["instanceRef"]) == (1, {"name": agent.name})
    said = agent.say(*(f"line {number}" for number in range(300)))

    done = user.attempt("complete", 1)
    assert world.hq.texts(1) == said
    assert done.exit_code == 0 and "HQ has 300" in done.stdout and "Warning" not in done.stderr
    spec = world.claims()[0].get()["spec"]
    assert spec["state"] == "Completed" and MILLISECONDS.fullmatch(spec["endedAt"])

    assert user.json("complete", made["metadata"]["name"])["spec"] == spec
    assert "had ended before" in user.attempt("release", 1).stderr
    assert "created" in user("claim", 1)
    assert yaml.safe_load(user("release", 1, "-o", "yaml"))["spec"]["state"] == "Released"


def test_claiming_again_renews_the_lease_and_nothing_else(user, world, agent):
    first = user.json("claim", 1, "--lease", "90s")["spec"]
    assert "unchanged" in user("claim", 1)
    second = user.json("claim", 1, "--lease", "1h30m")["spec"]

    lengths = [
        (
            datetime.fromisoformat(x.pop("leaseExpiresAt")) - datetime.fromisoformat(x["claimedAt"])
        ).total_seconds()
        for x in (first, second)
    ]
    assert lengths[0] == 90 and 5400 <= lengths[1] < 5700
    assert first == second and len(world.claims()) == 1


def test_the_same_claim_from_several_processes_is_one(user, world, agent):
    with ThreadPoolExecutor() as pool:
        list(pool.map(user.shell, [f"officerctl claim 1 -n {world.namespace}"] * 3))
    assert len(world.claims()) == 1


def test_a_return_to_an_item_is_a_new_claim(user, world, agent):
    user("claim", 1)
    assert "ends the claim of agent-0 on item 1" in user.attempt("claim", "TK:7@x").stderr
    assert "created" in user("claim", 1)
    assert len(world.claims()) == 3


def test_what_cannot_be_inferred_is_listed(user, world):
    assert "officerctl init" in user.refused("claim", 1)
    world.officer()
    assert "has no instance" in user.refused("claim", 1)
    world.agent("a", ccd=None), world.agent("b", ccd=None)
    assert "--instance with one of a, b" in user.refused("claim", 1)
    world.officer("review", instances={"selector": {"matchLabels": {"team": "x"}}, "nameLabel": "seat"})
    world.agent("c", ccd=None, labels={names.OFFICER_LABEL: None, "team": "x", "seat": "left"})
    assert "--officer with one of release, review" in user.refused("claim", 1)
    assert "only: release, review" in user.refused("claim", 1, "--officer", "relaese")
    assert "URL path segment" in user.refused("claim", "a/b")
    assert "NAMESPACE/NAME" in user.refused("claim", 1, "--officer", "review", "--instance", "a b")
    assert world.claims() == []

    spec = user.json("claim", 1, "--instance", "c")["spec"]
    assert (spec["officerRef"], spec["instanceRef"]) == ({"name": "review"}, {"name": "left"})
    assert (
        "Its instances are a, b" in user.attempt("claim", 1, "--officer", "release", "--instance", "z").stderr
    )
    assert "--officer with one of release, review" in user.refused("complete", 1)
    assert "open items are 1" in user.refused("complete", 2)


@pytest.mark.parametrize("lease", ["0", "soon", "5M", "-1m", "1h 5", "99999d", ""])
def test_a_lease_that_is_no_duration_is_refused(user, lease):
    done = user.attempt("claim", 1, f"--lease={lease}")
    assert done.exit_code == 2 and "--lease" in done.stderr


def test_a_dispatchers_rights_are_enough(plane, world, agent):
    kubeconfig, _ = account(world, plane, rule(names.GROUP, "officers", "claimeditems"))
    user = User(plane, world.namespace, kubeconfig)
    eventually(lambda: "--instance" in user.refused("claim", 1))
    user("claim", 1, "--instance", agent.name)
    said = agent.say("work")
    user("complete", 1)
    assert world.hq.texts(1) == said
    assert user.json("status")["operatorReplicas"] is None


def test_a_stopped_claim_fails_with_its_cause(user, world, agent):
    user("claim", 1)
    world.expect(1, agent.say("in time"))
    world.hq.complete(1)
    agent.say("too late")
    assert re.search("HQRefused: .* 1 were dropped", user.refused("complete", 1))


def test_a_doubt_is_a_warning(user, world, agent):
    world.hq.intercept = lambda batch, store: Reply(413) if batch["events"] else store()
    user("claim", 1)
    agent.say("never fits")
    done = user.attempt("complete", 1)
    assert done.exit_code == 0 and "Warning: PossiblyIncomplete: 1 events" in done.stderr


def test_a_timeout_names_the_holdup_and_the_end_stands(user, world, agent, operator):
    world.release.patch(suspend=True)
    assert "suspended" in user.attempt("claim", 1).stderr
    said = agent.say("work")
    eventually(lambda: "Suspended: " in user.refused("complete", 1, "--timeout", "200ms"))
    operator.terminate()
    eventually(lambda: "No operator is running" in user.refused("complete", 1, "--timeout", "0"))
    assert "NotRunning: Operator" in user("status")

    agent.say("after the end")
    world.release.patch(suspend=False)
    operator.start()
    user("complete", 1)
    assert world.hq.texts(1) == said


def test_a_claim_from_a_clock_that_runs_ahead_can_be_ended(user, world, agent):
    claim = world.claim(1, agent, claimedAt=iso(now() + 3_600_000))
    user.attempt("release", 1, "--timeout", "0")
    assert claim.get()["spec"]["state"] == "Released"


def test_a_mistyped_instance_ends_no_claim_that_is_at_work(user, world):
    world.officer()
    agent = world.agent(ccd="plain")
    world.hq.claim(1, agent.name)
    user("claim", 1)

    assert "officerctl release 1" in user.refused("claim", 1, "--instance", "agent-O")
    world.expect(1, agent.say("still forwarded"))
    user("release", 1)
    assert "agent-O holds item 1" in user("claim", 1, "--instance", "agent-O")


def test_a_claim_on_another_officers_pod_says_so_and_can_be_released(user, world):
    world.officer()
    theirs = world.agent("theirs", ccd="plain", labels={names.OFFICER_LABEL: "docs"})
    claim = world.claim(1, theirs)

    assert "belongs to Officer docs" in claim.wait_for("NoPods")
    user("release", 1)
    assert (claim.status["phase"], theirs.plain.requests) == ("Finished", [])
