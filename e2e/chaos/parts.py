"""The processes that faults strike: replicas, ccds and the two kinds of HQ."""

import asyncio
import functools
import json
import os
import secrets
import sys
import time
from contextlib import suppress

import httpx
from prometheus_client.parser import text_string_to_metric_families

from officer_operator.sandbox import tools
from officer_operator.sandbox.processes import Process
from tests.support.commands import OFFICERCTL, ROOT, free_port
from tests.support.hq import BundledHQ
from tests.support.relay import Relay
from tests.support.strict_hq import StrictHq
from tests.support.tls import self_signed

PATIENCE = 240
LOSS_METRIC = "muster_officer_incomplete_claims_total"


async def until(check, what, timeout=PATIENCE):
    """Returns check's first true result. It runs in a thread, and a failed request means "not yet"."""
    deadline = time.monotonic() + timeout
    while time.monotonic() < deadline:
        with suppress(httpx.HTTPError):
            if result := await asyncio.to_thread(check):
                return result
        await asyncio.sleep(0.4)
    raise TimeoutError(f"waited {timeout} s for {what}")


@functools.cache
def libfaketime():
    """First called outside any event loop, as the download runs one."""
    return next(tools.install(["libfaketime"]).parent.glob("lib/**/libfaketime.so.1"))


def skewed(seconds):
    """The environment of a process whose wall clock is off."""
    if not seconds:
        return {}
    return {"LD_PRELOAD": str(libfaketime()), "FAKETIME": f"{seconds:+}", "FAKETIME_DONT_FAKE_MONOTONIC": "1"}


class Replica:
    """An operator with a relay of its own to the API server."""

    def __init__(self, stage, name, skew):
        self.name, self.busy, self.port = name, asyncio.Lock(), free_port()
        self.relay = Relay(stage.plane.port)
        stage.cleanup.callback(self.relay.close)
        kubeconfig = stage.folder / f"{name}.kubeconfig"
        stage.plane.write_kubeconfig(kubeconfig, stage.plane.token, self.relay.port)
        flags = ["--metrics-port", self.port, "--kubeconfig", kubeconfig, "--namespace", stage.namespace]
        self.process = Process(
            [*OFFICERCTL, "run", *flags, "--log-level", "debug"],
            stage.folder / f"{name}.log",
            os.environ | skewed(skew),
        )
        stage.cleanup.callback(self.process.stop)
        self.exits = []
        """The codes of those that no fault caused."""
        self.losses_counted = 0
        self._http = stage.cleanup.enter_context(httpx.Client(trust_env=False, verify=False, timeout=10))

    def get(self, path):
        return self._http.get(f"http://127.0.0.1:{self.port}{path}")

    async def ready(self):
        await until(lambda: self.get("/readyz").is_success, f"{self.name} to be ready")

    async def scrape(self):
        """Call once before the process ends, since its counters end with it."""
        with suppress(httpx.HTTPError):
            text = (await asyncio.to_thread(self.get, "/metrics")).text
            samples = (x for family in text_string_to_metric_families(text) for x in family.samples)
            self.losses_counted += sum(x.value for x in samples if x.name == LOSS_METRIC)

    async def keep_running(self):
        """What a kubelet does."""
        while True:
            if not self.busy.locked() and self.process.child.poll() is not None:
                self.exits.append(self.process.child.returncode)
                self.process.start()
            await asyncio.sleep(0.5)


class Node:
    """One process that holds the ccds of several pods."""

    def __init__(self, stage, name):
        self.name, self.busy, self.pods = name, asyncio.Lock(), {}
        self._manifest = stage.folder / f"{name}.json"
        self.publish()
        command = [sys.executable, "-m", "e2e.chaos.sidecars", self._manifest, stage.ccd_port]
        path = os.pathsep.join([str(ROOT), *filter(None, [os.environ.get("PYTHONPATH")])])
        self.process = Process(command, stage.folder / f"{name}.log", os.environ | {"PYTHONPATH": path})
        stage.cleanup.callback(self.process.stop)

    def publish(self):
        entries = {
            ip: {"root": str(pod.home), "bearer": pod.bearer, "stopping": pod.stopping}
            for ip, pod in self.pods.items()
        }
        draft = self._manifest.with_suffix(".draft")
        draft.write_text(json.dumps(entries))
        draft.replace(self._manifest)


class Strict:
    """An HQ that keeps to the contract, over TLS. It refuses posts once an item is completed."""

    name = "strict"

    def __init__(self, stage):
        tls, self.authority = self_signed()
        self.busy, self.server = asyncio.Lock(), StrictHq(tls=tls)
        stage.cleanup.callback(self.server.stop)
        self.url, self.officer = self.server.url, self.server.officer
        self.claim, self.complete, self.texts = self.server.claim, self.server.complete, self.server.texts

    def new_token(self):
        self.server.token = secrets.token_urlsafe(24)
        return self.server.token


class Bundled:
    """Our own HQ, which takes posts for any item and so hides no misfiling."""

    name, officer, authority = "bundled", "release:bundled", None

    def __init__(self, stage):
        self._token_file = stage.folder / "tokens" / self.officer.replace(":", ".")
        self._token_file.parent.mkdir()
        self.busy = asyncio.Lock()
        self.server = BundledHQ(stage.folder, "--tokens", self._token_file.parent).__enter__()
        stage.cleanup.callback(self.server.kill)
        self.url = self.server.api

    def new_token(self):
        self._token_file.write_text(token := secrets.token_urlsafe(24))
        return token

    def claim(self, item, instance):
        pass

    def complete(self, item):
        pass

    def texts(self, item):
        try:
            return self.server.texts(item, officer=self.officer)
        except httpx.HTTPStatusError as error:
            assert error.response.status_code == 404
            return []
