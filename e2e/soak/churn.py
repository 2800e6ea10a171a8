"""`make soak`. Each wave has an Officer of its own, and pods that each get an IP, a claim and an item."""

import os
import secrets
from concurrent.futures import ThreadPoolExecutor

import pytest

from e2e.soak.observed import Observed
from officer_operator.api import names
from officer_operator.kube.resources import CLAIMED_ITEMS, PODS, SECRETS
from tests.support.cluster import World, now
from tests.support.commands import eventually
from tests.support.plain_ccd import PlainCcd
from tests.support.transcripts import Claude

CLAIMS = int(os.environ.get("CLAIMS") or 10_000)
WAVE, ROUND = 250, 1000


def run_wave(world, ccd, wave):
    """In even waves the operator makes and removes the claims. In odd ones a dispatcher does."""
    officer, manual, api = f"officer-{wave}", wave % 2, world.api
    pods = [f"pod-{wave}-{number}" for number in range(WAVE)]
    made = world.officer(officer, claims="Manual" if manual else "PerPod")
    talk, lines = Claude(), [f"line {number} of wave {wave}" for number in range(3)]
    ccd.primary = talk.path(world.folder)

    def start(number, name):
        sources = ["ccd"]
        if number % 10 == 0:
            sources.append(world.secret(name, {"key": secrets.token_hex(16)}).name)
        container = {
            "name": "agent",
            "image": "agent",
            "envFrom": [{"secretRef": {"name": x}} for x in sources],
        }
        world.hq.claim(name, name)
        labels = {"labels": {names.OFFICER_LABEL: officer, "pod": name}}
        pod = api.create(PODS, world.namespace, name, labels, spec={"containers": [container]})
        pod.patch_status({"phase": "Running", "podIP": f"127.1.{wave}.{number + 1}"})
        return manual and world.claim(name, name, officer=officer)

    with ThreadPoolExecutor(4) as threads:
        claims = list(threads.map(start, range(WAVE), pods))
        talk.write(world.folder, [talk.reply(line, at=now()) for line in lines])
        for name in pods:
            world.expect(name, lines)
        if manual:
            list(threads.map(lambda claim: claim.delete(), claims))
    api.call("DELETE", PODS.path(world.namespace))
    others = "fieldSelector=metadata.name!=ccd,metadata.name!=hq-token"
    api.call("DELETE", f"{SECRETS.path(world.namespace)}?{others}")
    eventually(lambda: not api.call("GET", f"{CLAIMED_ITEMS.path(world.namespace)}?limit=1")["items"])
    made.delete()
    ccd.requests.clear(), world.hq.requests.clear()


def run_round(world, ccd, operator, number):
    """Python's allocator keeps what its peak took, so rounds do not overlap: each has the same peak."""
    waves = ROUND // WAVE
    for wave in range(waves):
        run_wave(world, ccd, number * waves + wave)
    eventually(lambda: not operator.has_open_claims())


@pytest.mark.timeout(7200)
def test_memory_tasks_sockets_and_series_end_where_they_began(plane, api, tmp_path):
    world = World(api, tmp_path)
    with world.cleanup:
        ccd = PlainCcd("0.0.0.0", world.ccd_port, world.bearer)  # every pod's loopback address
        world.cleanup.callback(ccd.stop)
        operator = Observed(plane, world)
        run_round(world, ccd, operator, 0)
        before, types_before = operator.at_rest()
        print(f"\nAfter {ROUND} claims to warm up: {before}")
        for number in range(CLAIMS // ROUND):
            run_round(world, ccd, operator, number + 1)
        after, types_after = operator.at_rest()
        print(f"After {CLAIMS} more: {after}\nMost grown: {(types_after - types_before).most_common(8)}")

    assert '"level": "error"' not in operator.process.log.read_text()
    for exact in ("tasks", "metric series"):
        assert after[exact] == before[exact], exact
    assert after["sockets"] <= before["sockets"] + 2  # a Lease may be in the middle of its renewal
    assert after["memory blocks"] - before["memory blocks"] < CLAIMS / 2, "a block is left for each claim"
    assert after["resident KiB"] < before["resident KiB"] * 1.15
