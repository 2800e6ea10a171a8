"""The faults. Each takes the stage and a Random of its own, does its harm, and mends it before it returns."""

import asyncio
import resource
import signal
import threading
import time
from contextlib import asynccontextmanager

from e2e.chaos.parts import until
from e2e.chaos.stage import LONG_OUTAGE
from officer_operator.controller.freshness import SILENCE
from tests.support import etcd
from tests.support.servers import Reply
from tests.support.tls import self_signed

FAULTS = []


def fault(function):
    FAULTS.append(function)
    return function


def a_while(random):
    return asyncio.sleep(random.uniform(1, 10))


@asynccontextmanager
async def one_of(parts, random):
    part = random.choice(parts)
    async with part.busy:
        yield part


async def freeze(child, random):
    child.send_signal(signal.SIGSTOP)
    await a_while(random)
    child.send_signal(signal.SIGCONT)


# Processes


@fault
async def kill_operator(stage, random):
    async with one_of(stage.replicas, random) as replica:
        await replica.scrape()
        replica.process.stop()
        await a_while(random)
        replica.process.start()


@fault
async def kill_every_operator(stage, random):
    async with stage.replicas[0].busy, stage.replicas[1].busy, stage.replicas[2].busy:
        for replica in stage.replicas:
            await replica.scrape()
            replica.process.stop()
        await a_while(random)
        for replica in stage.replicas:
            replica.process.start()


@fault
async def freeze_operator(stage, random):
    async with one_of(stage.replicas, random) as replica:
        await freeze(replica.process.child, random)


@fault
async def kill_ccds(stage, random):
    async with one_of(stage.nodes, random) as node:
        node.process.stop()
        await a_while(random)
        node.process.start()


@fault
async def freeze_ccds(stage, random):
    async with one_of(stage.nodes, random) as node:
        await freeze(node.process.child, random)


@fault
async def kill_hq(stage, random):
    async with stage.bundled.busy:
        stage.bundled.server.kill()
        await a_while(random)
        stage.bundled.server.start()


@fault
async def freeze_hq(stage, random):
    async with stage.bundled.busy:
        await freeze(stage.bundled.server.process, random)


@fault
async def fill_hqs_disk(stage, random):
    async with stage.bundled.busy:
        pid = stage.bundled.server.process.pid
        before = resource.prlimit(pid, resource.RLIMIT_FSIZE)
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (random.randrange(1 << 16), before[1]))
        await a_while(random)
        resource.prlimit(pid, resource.RLIMIT_FSIZE, before)


# The control plane


async def restart_api_server(stage):
    stage.plane.api_server.start()
    await until(lambda: stage.api.client.get("/readyz").is_success, "the API server")


@fault
async def kill_api_server(stage, random, seconds=None):
    async with stage.plane_busy:
        stage.plane.api_server.stop()
        await asyncio.sleep(seconds or random.uniform(1, 5))
        await restart_api_server(stage)


async def long_api_outage(stage, random):
    await kill_api_server(stage, random, LONG_OUTAGE)


@fault
async def cut_watches(stage, random):
    relay = random.choice(stage.replicas).relay
    relay.cut()
    await a_while(random)
    relay.mend()


@fault
async def silence_watches(stage, random):
    """Until the silence is noticed a replica trusts its cache, so no claim changes for that long."""
    relay = random.choice(stage.replicas).relay
    async with stage.steady:
        await asyncio.sleep(1)
        relay.freeze()
        await asyncio.sleep(SILENCE)
    await a_while(random)
    relay.mend()


@fault
async def expire_watches_over_a_deletion(stage, random):
    """A new API server has no history before its start, so no watch can resume."""

    def cut():  # not before the agent has stopped, as it may be waiting for an operator to finish its claim
        for replica in stage.replicas:
            replica.relay.cut()

    await give_ip_to_another_pod(stage, random, once_idle=cut)
    await kill_api_server(stage, random, seconds=0.1)
    for replica in stage.replicas:
        replica.relay.mend()


@fault
async def restore_etcd(stage, random):
    """Statuses, Leases and the revision go back. No spec changes meanwhile, as it would be lost to everyone."""
    plane, backup = stage.plane, stage.folder / f"backup-{next(stage.numbers)}.db"
    async with stage.plane_busy, stage.steady:
        affected = [claim for claim in stage.claims if not claim.closed_at_hq]
        await asyncio.to_thread(etcd.back_up, plane, backup)
        await asyncio.sleep(random.uniform(5, 15))
        etcd.restore(plane, backup)
        for claim in affected:
            claim.lost_its_status = True
        await restart_api_server(stage)


@fault
async def delete_status(stage, random):
    for claim in [claim for claim in stage.claims if claim.ended is None and random.random() < 0.5]:
        claim.lost_its_status = True
        await stage.change("PATCH", f"{claim.path}/status", {"status": None})


@fault
async def delete_status_unseen(stage, random):
    await asyncio.gather(kill_every_operator(stage, random), delete_status(stage, random))


# Credentials


@fault
async def rotate_token(stage, random):
    async with one_of(stage.hqs, random) as hq:
        await stage.rotate_token(hq)


@fault
async def rotate_bearers(stage, random):
    for agent in [agent for agent in stage.agents if random.random() < 0.3]:
        async with agent.busy:
            if not agent.leaving:
                await agent.rotate_bearer()


@fault
async def rotate_ca(stage, random):
    async with stage.strict.busy:
        server = stage.strict.server
        server.stop()
        server.tls, authority = self_signed()
        server.start()
        await a_while(random)
        await stage.put_secret("hq-ca", {"ca.crt": authority})


# Pods


@fault
async def give_ip_to_another_pod(stage, random, once_idle=lambda: None):
    """The first pod is deleted with its grace period, or dies where it stands."""
    agent = random.choice([agent for agent in stage.agents if agent.node and not agent.leaving])
    agent.leaving = True
    async with agent.busy:
        await agent.life
        once_idle()
        for claim in agent.claims:
            claim.lost_its_pod = not claim.closed_at_hq or claim.lost_its_status
        if graceful := random.random() < 0.5:
            await stage.change("DELETE", agent.path)
            agent.stopping = True
            agent.node.publish()
            await until((agent.home / "stopped").exists, f"the ccd of {agent.name} to stop")
        del agent.node.pods[agent.ip]
        agent.node.publish()
        if not graceful:
            await agent.set_status(phase="Failed")
        await stage.change("DELETE", agent.path, {"gracePeriodSeconds": 0})
    await stage.add_agent(agent.ip, agent.node)


# Replies


class Endless(bytes):
    """A body that claims a terabyte. After its own bytes, the connection stays open and silent."""

    def __len__(self):
        return 1 << 40


def spoilt(random, answer):
    """One of the ways in which `answer()`, which may have an effect, goes wrong."""
    kind = random.choice(["unheard", "late", "lost", "slow", "error", "malformed", "flood", "stall"])
    if kind == "unheard":
        return None
    if kind == "late":  # it takes effect after the client has given up
        threading.Timer(random.uniform(0.5, 20), answer).start()
        return None
    reply = answer()
    if kind == "slow":
        time.sleep(random.uniform(1, 17))
    malformed = random.choice([b"", b"<html>", b'{"stored": "many"}', b"[" * 100_000, b"\xff\xfe"])
    return {
        "lost": None,
        "slow": reply,
        "error": Reply(random.choice([500, 502, 429, 307])),
        "malformed": Reply(200, malformed),
        "flood": Reply(200, Endless(b" " * (17 << 20))),
        "stall": Reply(200, Endless(b"{")),
    }[kind]


@fault
async def spoil_hqs_replies(stage, random):
    async with stage.strict.busy:
        server, usual = stage.strict.server, stage.strict.server.intercept
        server.intercept = lambda _, store: spoilt(random, store) if random.random() < 0.4 else store()
        await a_while(random)
        server.intercept = usual


@fault
async def spoil_ccds_replies(stage, random):
    async def spoil(agent):
        async with agent.busy:
            usual = agent.plain.answer
            agent.plain.answer = lambda request: spoilt(random, lambda: usual(request))
            await a_while(random)
            agent.plain.answer = usual

    await asyncio.gather(*(spoil(agent) for agent in stage.agents if agent.plain))
