"""The cache falls behind the cluster, in ways that a broken connection does not show."""

import asyncio
import signal

import pytest

from officer_operator.api import crds
from officer_operator.controller.cache import Cache
from officer_operator.controller.claims.fleet import Fleet
from officer_operator.controller.context import Context
from officer_operator.controller.events import Events
from officer_operator.controller.freshness import Freshness
from officer_operator.controller.secrets import Secrets
from officer_operator.controller.settings import Settings
from officer_operator.controller.sharding import Replicas
from officer_operator.forward.http import Pools
from officer_operator.kube.cluster import connect
from officer_operator.kube.resources import CLAIMED_ITEMS, OFFICERS, PODS
from officer_operator.sandbox.control_plane import control_plane
from tests.support import etcd
from tests.support.cluster import Api, Operator, World, now
from tests.support.commands import eventually
from tests.support.relay import Relay
from tests.support.transcripts import iso


@pytest.fixture
def replica(world, plane, operator):
    """In place of the shared operator, which must log no error and keep no trace of these tests."""
    operator.terminate()
    made = Operator(plane.kubeconfig, world.folder / "operator.log", "-n", world.namespace)
    world.cleanup.callback(made.kill)
    return made


def test_what_happens_after_etcd_is_restored_is_seen(world, plane, replica):
    world.officer()
    agent = world.agent(ccd="plain")
    first = world.claim(1, agent)
    world.expect(1, for_first := agent.say("before the backup"))
    etcd.back_up(plane, backup := world.folder / "backup.db")
    for revision in range(300):  # a watch that resumes from here would wait for the revision to come back
        first.patch_metadata(labels={"revision": str(revision)})
    world.expect(1, for_first := for_first + agent.say("after the backup"))
    etcd.restore(plane, backup)
    plane.api_server.start()
    plane.wait_until_ready()

    second = world.claim(2, agent)
    world.expect(2, agent.say("for 2"))
    first.wait_for("Finished"), second.finish()
    assert world.hq.texts(1) == for_first


def test_an_outage_replays_no_history_where_the_cluster_still_has_all_of_it(tmp_path):
    with control_plane() as young:
        world, relay = World(Api(young), tmp_path), Relay(young.port)
        with world.cleanup:
            world.cleanup.callback(relay.close)
            young.write_kubeconfig(kubeconfig := tmp_path / "kubeconfig", young.token, relay.port)
            replica = Operator(kubeconfig, tmp_path / "operator.log")
            world.cleanup.callback(replica.kill)
            world.officer()
            agent = world.agent(ccd="plain")
            claim = world.claim(1, agent)
            world.expect(1, said := agent.say("before"))
            relay.cut()
            eventually(lambda: "attempt #3" in replica.log)
            said += agent.say("during")
            claim.patch(state="Completed", endedAt=iso(now()))
            relay.mend()

            claim.wait_for("Finished")
            assert world.hq.texts(1) == said
            assert not claim.condition("PossiblyIncomplete")
            assert "has no IP" not in replica.log


def test_an_end_that_first_shows_together_with_our_own_write_closes_the_window(world, plane, operator):
    """As after an outage, when writes get through before the watch does. Here the test is the watch."""
    operator.terminate()
    officer, agent = world.officer(), world.agent(ccd="plain")
    claim = world.claim(1, agent)
    stale = [(OFFICERS, officer.get()), (PODS, agent.pod.get()), (CLAIMED_ITEMS, claim.get())]
    claim.patch(state="Completed", endedAt=iso(now()))

    async def window_after_the_news():
        async with connect(str(plane.kubeconfig)) as cluster:
            settings = Settings("replica", (), None, (), 0, 60, 3600, 10)
            cache, freshness = Cache(), Freshness([])
            replicas, pools = Replicas(cluster, freshness, settings), Pools()
            replicas.members = [replicas.name]
            shared = freshness, replicas, Secrets(cluster), Events(cluster), pools, pools
            fleet = Fleet(Context(settings, cluster, cache, *shared))
            for resource, body in stale:
                cache.store(resource, body)
            await asyncio.to_thread(eventually, claim.condition)
            (worker,) = fleet._workers.values()
            async with worker.store.writing:
                cache.store(CLAIMED_ITEMS, claim.get())
                window = worker.forwarder.reader.window
            await fleet.drain()
            await pools.close()
            return window

    assert asyncio.run(window_after_the_news()).closes


def test_after_a_short_freeze_the_watch_is_read_before_any_line(world, replica):
    world.officer()
    # With few Secrets, reading them again before a post would happen to give the watch its time.
    agent = world.agent(secrets=[f"absent-{number}" for number in range(600)])
    world.claim(0, agent)
    world.expect(0, agent.say("for 0"))
    for item in range(1, 3):
        eventually(lambda: replica.metric("muster_officer_watch_healthy"))
        replica.process.child.send_signal(signal.SIGSTOP)
        try:
            world.claim(item, agent)
            thaw = now() + 1500
            said = agent.say(f"for {item}")
            eventually(lambda thaw=thaw: now() > thaw)
        finally:
            replica.process.child.send_signal(signal.SIGCONT)
        world.expect(item, said)

    assert [world.hq.texts(item) for item in range(3)] == [[f"for {item}"] for item in range(3)]


def test_a_watch_that_dies_ends_the_process(world, plane, replica):
    definition = crds.to_yaml(crds.definitions()[1])
    plane.kubectl("delete", "-f", "-", stdin=definition)
    try:
        eventually(lambda: replica.process.child.poll() is not None)
    finally:
        plane.kubectl("create", "-f", "-", stdin=definition)
    assert replica.process.child.returncode != 0

    replica.start()
    world.officer()
    agent = world.agent(ccd="plain")
    world.claim(1, agent)
    world.expect(1, agent.say("after the restart"))
