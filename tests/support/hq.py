"""The bundled HQ as a real process, with a client for its routes."""

import os
import subprocess
from urllib.parse import quote

import httpx

from tests.support.commands import OFFICERCTL, eventually, free_port, officerctl

OFFICER = "release:example-web"
AT = "2027-01-02T10:00:00Z"


def event(seq, text=None, kind="assistant", at=AT):
    return {"seq": seq, "at": at, "kind": kind, "text": f"event {seq}" if text is None else text}


def path_of(item, officer=OFFICER, collection="items"):
    return f"/officers/{quote(officer, safe=':')}/{collection}/{quote(str(item), safe='')}"


def bearer(credential):
    return {"Authorization": f"Bearer {credential}"}


class BundledHQ:
    def __init__(self, folder, *flags, env=None):
        self.data, self.log = folder / "data", folder / "hq.log"
        self.flags, self.env = [str(flag) for flag in flags], os.environ | (env or {})
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.api = f"{self.url}/api/v1"
        self.http = httpx.Client(base_url=self.url, timeout=90, trust_env=False)
        self.tokens = {}

    def __enter__(self):
        self.start()
        self.password = self.run("password").stdout.strip()
        return self

    def __exit__(self, *_):
        self.stop()
        self.http.close()

    def start(self, **options):
        command = [*OFFICERCTL, "hq", "--listen", f"127.0.0.1:{self.port}", "--data", self.data, *self.flags]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(command, stderr=log, env=self.env, **options)
        eventually(self._ready)

    def _ready(self):
        if self.process.poll() is not None:
            raise RuntimeError(self.log.read_text())
        try:
            return self.http.get("/readyz").is_success
        except httpx.TransportError:
            return False

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        self.process.kill()
        self.process.wait(60)

    def run(self, *args):
        return officerctl("hq", *args, "--data", self.data, env=self.env)

    def token(self, officer=OFFICER):
        if officer not in self.tokens:
            self.tokens[officer] = self.run("token", officer).stdout.strip()
        return self.tokens[officer]

    def post(self, item, events, officer=OFFICER, token=None, instance="agent-0"):
        return self.http.post(
            f"/api/v1{path_of(item, officer)}/transcript",
            json={"instance": instance, "events": events},
            headers=bearer(token or self.token(officer)),
        )

    def fill(self, item, events, **options):
        for start in range(0, len(events), 100):
            self.post(item, events[start : start + 100], **options).raise_for_status()

    def get(self, path, **query):
        return self.http.get(path, params=query or None, headers=bearer(self.password))

    def view(self, path, **query):
        return self.get(f"/api/v1/view{path}", **query).raise_for_status().json()

    def events(self, item, officer=OFFICER, collection="items"):
        found, more = [], True
        while more:
            after = found[-1]["seq"] if found else 0
            page = self.view(f"{path_of(item, officer, collection)}/events", after=after)
            found, more = found + page["events"], page["more"]
        return found

    def texts(self, item, **options):
        return [held["text"] for held in self.events(item, **options)]
