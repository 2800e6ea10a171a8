"""One run's namespace, and all that lives in it."""

import asyncio
import itertools
import secrets
import time
from contextlib import ExitStack
from random import Random

from e2e.chaos.agents import Agent
from e2e.chaos.parts import PATIENCE, Bundled, Node, Replica, Strict, until
from officer_operator.api import names
from officer_operator.kube.resources import OFFICERS, SECRETS
from tests.support.cluster import NAMESPACES, Api
from tests.support.commands import free_port

REPLICAS, PODS, PLAIN_PODS = 3, 20, 4
LONG_OUTAGE = 300


class Stage:
    def __init__(self, plane, folder, seed, hasty):
        self.plane, self.folder, self.hasty = plane, folder, hasty
        self.random, self.cleanup = Random(seed), ExitStack()
        self.api, self.ccd_port = Api(plane), free_port()
        self.namespace = self.api.create(NAMESPACES, None, f"chaos-{seed}-{secrets.token_hex(3)}").name
        self.agents, self.claims, self.credentials, self.journal = [], [], [], []
        self.app_secret = secrets.token_urlsafe(18)
        self.over = False
        self.plane_busy = asyncio.Lock()
        self.steady = asyncio.Lock()
        """Held for each change to a spec or Secret, and by a fault that must see none."""
        self.numbers, self._began = itertools.count(), time.monotonic()

    async def set_up(self, tasks):
        self.tasks = tasks
        skews = [0, self.random.choice([0, 20, -20]), self.random.choice([0, 3, -3])]
        self.replicas = [Replica(self, f"replica-{n}", skew) for n, skew in enumerate(skews[:REPLICAS])]
        self.nodes = [Node(self, f"node-{n}") for n in range(2)]
        self.hqs = self.strict, self.bundled = Strict(self), Bundled(self)
        await self.put_secret("app", {"value": self.app_secret})
        for hq in self.hqs:
            await self._add_officer(hq)
        for replica in self.replicas:
            await replica.ready()
        for n in range(PODS):
            await self.add_agent(f"127.0.1.{n + 1}", None if n < PLAIN_PODS else self.nodes[n // 2 % 2])

    async def add_agent(self, ip, node):
        number = next(self.numbers)
        agent = Agent(self, f"agent-{number}", ip, node, self.hqs[number % 2], Random(self.random.random()))
        await agent.start()
        self.agents.append(agent)
        agent.life = self.tasks.create_task(agent.live())

    async def _add_officer(self, hq):
        await self.rotate_token(hq)
        spec = {
            "id": hq.officer,
            "hq": {"url": hq.url, "tokenSecretRef": {"name": f"{hq.name}-token", "key": "token"}},
            "ccd": {"port": self.ccd_port, "bearerSecretRef": {"name": "ccd-{instance}", "key": "bearer"}},
            "transcript": {"enabled": True},
        }
        if hq.authority:
            await self.put_secret("hq-ca", {"ca.crt": hq.authority})
            spec["hq"]["caSecretRef"] = {"name": "hq-ca"}
        await self.create(OFFICERS, hq.name, spec=spec)

    async def rotate_token(self, hq):
        self.credentials.append(token := hq.new_token())
        await self.put_secret(f"{hq.name}-token", {"token": token}, {names.HQ_URL_ANNOTATION: hq.url})

    async def put_secret(self, name, data, annotations=None):
        await self.create(SECRETS, name, {"annotations": annotations or {}}, stringData=data)
        await self.change("PATCH", SECRETS.path(self.namespace, name), {"stringData": data})

    async def create(self, resource, name, metadata=None, **fields):
        head = {"apiVersion": resource.api_version, "kind": resource.kind}
        body = head | {"metadata": {"name": name} | (metadata or {})} | fields
        await self.change("POST", resource.path(self.namespace), body)

    async def change(self, method, path, body=None):
        """Tries until it is done. An earlier try may have landed unanswered."""
        headers = {"Content-Type": "application/merge-patch+json"} if method == "PATCH" else {}

        def done():
            answer = self.api.client.request(method, path, json=body, headers=headers)
            assert answer.status_code not in (400, 422), answer.text
            return answer.is_success or (method, answer.status_code) in (("POST", 409), ("DELETE", 404))

        async with self.steady:
            await until(done, f"{method} {path}", LONG_OUTAGE + PATIENCE)

    def get(self, path):
        return self.api.client.get(path).raise_for_status().json()

    def note(self, what):
        self.journal.append(f"{time.strftime('%H:%M:%S')} +{time.monotonic() - self._began:5.1f} {what}")
