"""The operator of `probed.py`, seen from outside."""

import json
import os
import re
import signal
import sys
import time
from collections import Counter
from pathlib import Path

import httpx

from officer_operator.sandbox.processes import Process
from tests.support.cluster import answers
from tests.support.commands import eventually, free_port

IDLE_SECONDS = 35
"""Longer than an idle connection is kept."""


class Observed:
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
        eventually(lambda: self.take_census()["types"].get("ClaimRecord", 0) < 10 or time.sleep(5), 300)
        eventually(lambda: self.take_census()["unposted Events"] == 0 or time.sleep(5), 300)
        time.sleep(IDLE_SECONDS)
        census, proc = self.take_census(), Path(f"/proc/{self.process.child.pid}")
        types = Counter(census.pop("types"))
        sockets = sum(os.readlink(fd).startswith("socket:") for fd in (proc / "fd").iterdir())
        return census | {
            "resident KiB": int(re.search(r"VmRSS:\s+(\d+)", (proc / "status").read_text())[1]),
            "sockets": sockets,
            "metric series": sum(not line.startswith("#") for line in self._metrics().splitlines()),
        }, types

    def has_open_claims(self):
        return "\nmuster_officer_claims{" in self._metrics()

    def _metrics(self):
        return httpx.get(f"{self._url}/metrics", trust_env=False, timeout=60).text

    def take_census(self):
        self._census.unlink(missing_ok=True)
        self.process.child.send_signal(signal.SIGUSR1)
        return json.loads(eventually(self._census.read_text))
