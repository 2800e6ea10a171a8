"""`make soak`. Each wave has an Officer of its own, and pods that each get an IP, a claim and an item."""

import json
import os
import re
import secrets
import signal
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest

from officer_operator.api import names
from officer_operator.kube.resources import CLAIMED_ITEMS, PODS, SECRETS
from officer_operator.sandbox.processes import Process
from tests.support.cluster import World, answers, now
from tests.support.commands import eventually, free_port
from tests.support.plain_ccd import PlainCcd
from tests.support.transcripts import Claude

CLAIMS = int(os.environ.get("CLAIMS") or 10_000)
WAVE, WARM_UP_WAVES = 250, 4
IDLE_SECONDS = 35
"""Longer than an idle connection is kept."""


class Probed:
    def __init__(self, plane, world):
        self._census, port = world.folder / "census.json", free_port()
        self._url = f"http://127.0.0.1:{port}"
        flags = ["--metrics-port", port, "--kubeconfig", plane.kubeconfig, "--finished-ttl", 0]
        self.process = Process(
            [sys.executable, "-m", "e2e.soak.probed", "run", *flags],
            world.folder / "operator.log",
            os.environ | {"SOAK_CENSUS": str(self._census)},
        )
        world.cleanup.callback(self.process.stop)
        self.process.wait_until(lambda: answers(f"{self._url}/readyz"))

    def at_rest(self):
        """Its figures, and its objects by type."""
        eventually(lambda: self._take_census()["types"].get("ClaimRecord", 0) < 10 or time.sleep(5), 300)
        time.sleep(IDLE_SECONDS)
        census, proc = self._take_census(), Path(f"/proc/{self.process.child.pid}")
        types = Counter(census.pop("types"))
        sockets = sum(os.readlink(fd).startswith("socket:") for fd in (proc / "fd").iterdir())
        metrics = httpx.get(f"{self._url}/metrics", trust_env=False).text
        return census | {
            "resident KiB": int(re.search(r"VmRSS:\s+(\d+)", (proc / "status").read_text())[1]),
            "sockets": sockets,
            "metric series": sum(not line.startswith("#") for line in metrics.splitlines()),
        }, types

    def _take_census(self):
        self._census.unlink(missing_ok=True)
        self.process.child.send_signal(signal.SIGUSR1)
        return json.loads(eventually(self._census.read_text))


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


@pytest.mark.timeout(7200)
def test_memory_tasks_sockets_and_series_end_where_they_began(plane, api, tmp_path):
    world = World(api, tmp_path)
    with world.cleanup:
        ccd = PlainCcd("0.0.0.0", world.ccd_port, world.bearer)  # every pod's loopback address
        world.cleanup.callback(ccd.stop)
        operator = Probed(plane, world)
        for wave in range(WARM_UP_WAVES):
            run_wave(world, ccd, wave)
        before, types_before = operator.at_rest()
        print(f"\nAfter {WARM_UP_WAVES * WAVE} claims to warm up: {before}")
        for wave in range(CLAIMS // WAVE):
            run_wave(world, ccd, WARM_UP_WAVES + wave)
        after, types_after = operator.at_rest()
        print(f"After {CLAIMS} more: {after}\nMost grown: {(types_after - types_before).most_common(8)}")

    assert '"level": "error"' not in operator.process.log.read_text()
    for exact in ("tasks", "metric series"):
        assert after[exact] == before[exact], exact
    assert after["sockets"] <= before["sockets"] + 2  # a Lease may be in the middle of its renewal
    assert after["memory blocks"] - before["memory blocks"] < CLAIMS / 2, "a block is left for each claim"
    assert after["resident KiB"] < before["resident KiB"] * 1.15
