"""Replicas come and go while pods write. HQ gets every line once."""

import signal
from collections import Counter

from officer_operator.controller.sharding import owner
from tests.support.cluster import Operator
from tests.support.commands import eventually


def test_a_replica_that_joins_takes_a_fair_share_and_moves_nothing_else():
    keys = [("team", f"agent-{number}") for number in range(3000)]
    before, after = ({key: owner(members, key) for key in keys} for members in ("ab", "abc"))
    assert all(900 < share < 1100 for share in Counter(after.values()).values())
    assert all(after[key] in (before[key], "c") for key in keys)


def test_scaling_restarts_a_kill_and_a_freeze_lose_and_repeat_nothing(world, plane, operator):
    operator.terminate()
    world.officer()
    agents = [world.agent(f"agent-{number}", ccd="plain" if number else "ours") for number in range(9)]
    claims = [world.claim(agent.name, agent) for agent in agents]
    expected, replicas = {agent.name: [] for agent in agents}, []

    def add_replica():
        log = world.folder / f"replica-{len(replicas)}.log"
        replicas.append(Operator(plane.kubeconfig, log, "-n", world.namespace))
        world.cleanup.callback(replicas[-1].kill)

    def write(label):
        for agent in agents:
            expected[agent.name] += agent.say(*(f"{label} {number}" for number in range(120)))

    def settles_among(*running):
        def shared():
            assert [x.metric("muster_officer_replicas") for x in running] == [len(running)] * len(running)
            assert sum(x.metric("muster_officer_leader") for x in running) == 1
            return sum(x.metric("muster_officer_claims") for x in running) == len(agents)

        write("settling")
        eventually(shared)
        for name, texts in expected.items():
            world.expect(name, texts)
        write("settled")

    for _ in range(3):
        write("scaling up")
        add_replica()
    first, second, third = replicas
    settles_among(first, second, third)
    first.process.child.send_signal(signal.SIGSTOP)
    settles_among(second, third)
    first.process.child.send_signal(signal.SIGCONT)
    settles_among(first, second, third)
    second.kill()
    settles_among(first, third)
    add_replica()
    assert first.terminate() == 0
    settles_among(third, replicas[3])

    for claim in claims:
        claim.patch(state="Completed")
    for claim, (name, texts) in zip(claims, expected.items(), strict=True):
        claim.wait_for("Finished")
        assert (world.hq.texts(name), claim.status["events"]["posted"]) == (texts, len(texts))
    assert not [replica for replica in replicas if '"level": "error"' in replica.log]


def test_a_replica_that_holds_the_only_copy_of_a_tail_keeps_its_claim(world, plane, operator):
    operator.terminate()
    first = Operator(plane.kubeconfig, world.folder / "first.log", "-n", world.namespace)
    world.cleanup.callback(first.kill)
    world.officer()
    agents = [world.agent(f"agent-{number}", ccd="plain") for number in range(8)]
    claims = [world.claim(agent.name, agent) for agent in agents]
    for agent in agents:
        world.expect(agent.name, agent.say("first"))
    world.hq.stop()
    for agent in agents:
        agent.say("tail")
    eventually(lambda: first.metric("muster_officer_pending_events") == len(agents))
    for agent, claim in zip(agents, claims, strict=True):
        agent.pod.patch_status({"phase": "Succeeded"})
        eventually(lambda claim=claim: claim.status["phase"] == "Draining")

    second = Operator(plane.kubeconfig, world.folder / "second.log", "-n", world.namespace)
    world.cleanup.callback(second.kill)
    eventually(lambda: first.metric("muster_officer_replicas") == 2)
    world.hq.start()
    for agent in agents:
        world.expect(agent.name, ["first", "tail"])
