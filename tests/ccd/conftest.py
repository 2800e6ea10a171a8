import os
import signal
import subprocess

import httpx
import msgspec
import pytest

from officer_operator.wire.ccd import ROUTE, Page
from tests.support.commands import OFFICERCTL, eventually, free_port

BEARER = "a-bearer-for-tests"


class Ccd:
    """`officerctl ccd` as a process, and a client of it."""

    def __init__(self, root, harness, flags):
        self.root = root
        self.port = free_port()
        listen = f"127.0.0.1:{self.port}"
        self.process = subprocess.Popen(
            [*OFFICERCTL, "ccd", "--listen", listen, "--harness", harness, "--root", root, *flags],
            env={**os.environ, "CCD_BEARER": f" {BEARER}\n"},
            stderr=subprocess.PIPE,
            text=True,
        )
        self.http = httpx.Client(
            base_url=f"http://{listen}",
            headers={"Authorization": f"Bearer {BEARER}"},
            timeout=90,
            verify=False,
        )
        assert any("Listening" in line for line in self.process.stderr)

    def get(self, **params):
        return self.http.get(ROUTE, params=params)

    def page(self, **params):
        response = self.get(**params)
        assert response.status_code == 200, response.text
        return msgspec.json.decode(response.content, type=Page)

    def reader(self, name="reader", **params):
        return Reader(self, {"reader": name, **params})

    def terminate(self):
        self.process.send_signal(signal.SIGTERM)
        assert any("Stopping" in line for line in self.process.stderr)

    def kill(self):
        self.process.kill()
        self.process.communicate()
        self.http.close()


class Reader:
    """Follows the cursor as the forwarder does, and keeps the bodies that it got."""

    def __init__(self, ccd, params):
        self.ccd = ccd
        self.params = params
        self.bodies = []

    def read(self, **params):
        page = self.ccd.page(**self.params | params)
        self.params |= {"after": page.next, "session": page.session, "fingerprint": page.fingerprint}
        events = [event for line in page.lines for event in line.events or ()]
        self.bodies += [event.text or event.output or event.target for event in events]
        return page

    def catch_up(self):
        while True:
            before = dict(self.params)
            if not self.read().more and self.params == before:
                return self.bodies

    def until(self, body):
        eventually(lambda: self.read(wait=1) and body in self.bodies)
        return self.bodies


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def start(home):
    started = []

    def start(*flags, harness="claude", root=home):
        started.append(Ccd(root, harness, flags))
        return started[-1]

    yield start
    for ccd in started:
        if not ccd.http.is_closed:
            ccd.kill()
