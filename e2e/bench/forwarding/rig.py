"""The real API server and the operator with default settings, and what measures them."""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx

from e2e.bench.forwarding.many_ccds import address
from officer_operator.api import names
from officer_operator.kube.resources import PODS
from officer_operator.sandbox.control_plane import control_plane
from officer_operator.sandbox.processes import Process
from tests.support.cluster import Api, Operator, World, answers, now
from tests.support.commands import eventually, free_port
from tests.support.transcripts import Claude

BUSY_TEXT = "def handle(request):\n    return respond(request.path, status=200)  # the usual case\n" * 12


def cpu_seconds(process):
    """User and system time of all its threads, from the clock that clock_getcpuclockid(3) gives."""
    return time.clock_gettime(~process.child.pid << 3 | 2)


def megabytes(process, field="VmRSS"):
    """VmHWM is the peak."""
    status = Path(f"/proc/{process.child.pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) * 1024 / 1e6


class Sink:
    officer, token = "bench:forwarding", "token-of-the-benchmark-" + os.urandom(8).hex()

    def __init__(self, folder):
        port = free_port()
        self._http = httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60)
        self.url = f"http://127.0.0.1:{port}/api/v1"
        process = Process([sys.executable, "-m", "e2e.bench.forwarding.sink", port], folder / "sink.log")
        process.wait_until(lambda: answers(f"http://127.0.0.1:{port}/counts"))
        self.stop = process.stop

    def counts(self):
        return self._http.get("/counts").json()

    def delays(self):
        """Since the last call, sorted, in seconds."""
        return sorted(delay for delays in self._http.get("/delays").json().values() for delay in delays)


class Rig(World):
    def __init__(self, plane):
        super().__init__(Api(plane), plane.folder, Sink(plane.folder))
        self.plane, self.talks, self.written = plane, [], 0
        self.operator = self.add_replica()
        self.officer()

    def add_replica(self):
        replica = Operator(
            self.plane.kubeconfig, self.folder / f"operator-{time.time_ns()}.log", level="info"
        )
        self.cleanup.callback(replica.kill)
        return replica

    def serve_pods(self, count):
        self.talks = [Claude() for _ in range(count)]
        for number, talk in enumerate(self.talks):
            talk.write(self.folder / f"pod-{number}", talk.prompt("before the claim", at=now() - 600_000))
        command = [sys.executable, "-m", "e2e.bench.forwarding.many_ccds", self.folder, self.ccd_port, count]
        process = Process(command, self.folder / "ccds.log", os.environ | {"CCD_BEARER": self.bearer})
        self.cleanup.callback(process.stop)
        process.wait_until(lambda: answers(f"http://{address(count - 1)}:{self.ccd_port}/healthz"))

    def claim_pods(self, numbers):
        def one(number):
            self._pod(f"pod-{number}", {names.OFFICER_LABEL: "release"}, address(number))
            self.claim(f"pod-{number}", f"pod-{number}", at_hq=False)

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(one, numbers))
        forwarding = {"name": "muster_officer_claims", "reason": "Forwarding"}
        eventually(lambda: self.operator.metric(**forwarding) >= numbers[-1] + 1, timeout=600)

    def add_unrelated_pods(self, count):
        with ThreadPoolExecutor(4) as pool:
            list(
                pool.map(
                    lambda n: self._pod(f"web-{n}", {"app": "web", "revision": str(n % 50)}), range(count)
                )
            )

    def _pod(self, name, labels, ip=None):
        env = [{"name": "CCD_BEARER", "valueFrom": {"secretKeyRef": {"name": "ccd", "key": "bearer"}}}]
        spec = {"containers": [{"name": "main", "image": "agent:2.0", "env": env}]}
        pod = self.api.create(PODS, self.namespace, name, {"labels": labels}, spec=spec)
        if ip:
            pod.patch_status({"phase": "Running", "podIP": ip})

    def write_steadily(self, pods, rate, seconds):
        """Returns each event's delay, once all have arrived."""
        self.hq.delays()
        started = time.monotonic()
        for index in range(round(rate * seconds)):
            time.sleep(max(0, started + index / rate - time.monotonic()))
            number = self.written % pods
            self.talks[number].write(
                self.folder / f"pod-{number}", self.talks[number].reply(BUSY_TEXT, at=now())
            )
            self.written += 1
        eventually(
            lambda: sum(n for item, n in self.hq.counts().items() if item.startswith("pod-")) == self.written
        )
        return self.hq.delays()


@contextmanager
def running():
    with control_plane() as plane:
        rig = Rig(plane)
        with rig.cleanup:
            yield rig
