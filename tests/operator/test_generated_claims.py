"""claims: PerPod and claims: HQ."""

from officer_operator.api import names
from tests.support.cluster import Operator, now
from tests.support.commands import eventually
from tests.support.servers import Reply
from tests.support.transcripts import iso


def claims_on(world, item):
    found = [claim for claim in world.claims() if str(claim.get()["spec"]["itemID"]) == str(item)]
    return sorted(found, key=lambda claim: claim.get()["spec"].get("claimedAt", ""))


def test_each_pod_gets_a_claim_for_its_whole_life(world):
    named = world.agent("named", ccd="plain", annotations={names.ITEM_ANNOTATION: "TK-7"})
    unnamed = world.agent("unnamed", ccd="plain")
    world.hq.claim("TK-7", "named"), world.hq.claim("unnamed", "unnamed")
    before_the_officer = named.say("early")
    world.officer(claims="PerPod")

    world.expect("TK-7", before_the_officer + named.say("later"))
    world.expect("unnamed", unnamed.say("hello"))
    unnamed.pod.delete()
    assert "ended with its pod" in claims_on(world, "unnamed")[0].wait_for("Finished")
    assert len(world.claims()) == 2


def test_finished_claims_are_removed_after_their_time_unless_a_person_made_them(world, plane, operator):
    operator.terminate()
    hasty = Operator(
        plane.kubeconfig, world.folder / "hasty.log", "-n", world.namespace, "--finished-ttl", "1"
    )
    world.cleanup.callback(hasty.kill)
    world.officer(claims="PerPod")
    agent = world.agent(ccd="plain")
    world.hq.claim("agent-0", agent.name)
    world.expect("agent-0", agent.say("work"))
    by_hand = world.claim(1, agent)
    by_hand.finish()
    agent.pod.delete()

    eventually(lambda: [claim.name for claim in world.claims()] == [by_hand.name])


def test_hqs_claims_are_mirrored_over_pages_and_end_when_hq_ends_them(world):
    world.hq.page_size = 2
    for number in range(5):
        world.hq.claim(100 + number, "somebody-else")
    world.officer(claims="HQ")
    agent = world.agent()
    agent.say("idle chatter", at=now() - 60_000)
    world.hq.claim("chat", f"{agent.name}/chat", kind="chat")
    world.hq.claim("lapsed", agent.name, lease_seconds=-60)

    world.hq.claim(1, agent.name)
    world.expect(1, agent.say("on item 1"))
    world.hq.complete(1)
    eventually(lambda: claims_on(world, 1)[0].status["phase"] == "Finished")
    assert len(world.claims()) == 1


def test_an_idle_instance_that_stirs_makes_the_operator_look_at_once(world, plane, operator):
    operator.terminate()
    slow = Operator(
        plane.kubeconfig, world.folder / "slow.log", "-n", world.namespace, "--hq-poll-seconds", "3600"
    )
    world.cleanup.callback(slow.kill)
    agents = world.agent("ours"), world.agent("plain", ccd="plain")
    for agent in agents:
        agent.say("idle", at=now() - 60_000)
    world.officer(claims="HQ").wait_for("NoClaims", "Forwarding")
    eventually(lambda: len(agents[1].plain.requests) >= 3)

    for agent in agents:
        world.hq.claim(agent.name, agent.name)
        world.expect(agent.name, agent.say("at work"))


def test_the_next_items_lines_are_not_lost_to_the_one_that_hq_just_completed(world, agent):
    world.release.patch(claims="HQ")
    world.hq.claim(1, agent.name)
    world.expect(1, first := agent.say("for 1"))
    world.hq.complete(1), world.hq.claim(2, agent.name)

    world.expect(2, agent.say("for 2"))
    assert world.hq.texts(1) == first


def test_an_instance_that_returns_to_an_item_brings_nothing_of_the_other(world):
    world.officer(claims="HQ")
    agent = world.agent()
    world.hq.claim("a", agent.name)
    world.expect("a", for_a := agent.say("a 1"))
    world.hq.claim("b", agent.name)
    eventually(lambda: claims_on(world, "b"))[0].wait_for("Forwarding")
    world.expect("b", agent.say("b 1"))
    world.hq.complete("b")

    eventually(lambda: len(claims_on(world, "a")) == 2)
    world.expect("a", for_a + agent.say("a 2"))


def test_a_lagging_listing_does_not_restart_a_refused_claim(world):
    world.officer(claims="HQ")
    agent = world.agent(ccd="plain")
    world.hq.intercept = lambda batch, store: Reply(409, {"code": "not_claimed"})
    world.hq.claim(1, agent.name)
    eventually(lambda: claims_on(world, 1)[0:] and claims_on(world, 1)[0].status.get("phase") == "Stopped")
    seen = len(world.hq.requests)
    eventually(lambda: len(world.hq.requests) >= seen + 3)
    assert {request.method for request in world.hq.requests[seen:]} == {"GET"}

    world.hq.intercept = lambda batch, store: store()
    world.hq.claim(1, agent.name)
    world.expect(1, agent.say("claimed anew"))


def test_an_hq_outage_past_the_lease_ends_no_claim(world):
    officer, agent = world.officer(claims="HQ"), world.agent()
    world.hq.claim(1, agent.name)
    world.expect(1, expected := agent.say("before"))
    world.hq.stop()
    claims_on(world, 1)[0].patch(leaseExpiresAt=iso(now() - 1))
    expected += agent.say("during")
    officer.wait_for("HQUnreachable", "Forwarding")
    world.hq.start()

    world.expect(1, expected)
    assert len(world.claims()) == 1
