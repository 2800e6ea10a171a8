"""Agents that take item after item, and write lines inside and outside their claims."""

import asyncio
import itertools
import secrets
from dataclasses import dataclass

from e2e.chaos.parts import PATIENCE, until
from officer_operator.api import names
from officer_operator.kube.resources import CLAIMED_ITEMS, PODS
from tests.support.cluster import now
from tests.support.plain_ccd import PlainCcd
from tests.support.secrets import b64, planted
from tests.support.transcripts import Claude, iso, jsonl

PLANTS = [plant for plant in planted() if len(plant.text) < 500]
WORK = "transcript-text"
"""In every line, so that one search finds any that strays into a log or a status."""


@dataclass
class Claim:
    """What the dispatcher knows of one. Times are Unix milliseconds."""

    agent: "Agent"
    item: str
    path: str
    claimed: int
    ended: int | None = None
    """Exclusive."""
    lost_its_pod: bool = False
    lost_its_status: bool = False
    closed_at_hq: bool = False


class Agent:
    def __init__(self, stage, name, ip, node, hq, random):
        self.stage, self.name, self.ip, self.node, self.hq, self.random = stage, name, ip, node, hq, random
        self.home = stage.folder / name
        self.home.mkdir()
        self.path = PODS.path(stage.namespace, name)
        self.busy, self.claims, self.stopping, self.leaving = asyncio.Lock(), [], False, False
        self.skew = random.choice([0, 0, 0, 2000, -2000])
        self.plain = None if node else PlainCcd(ip, stage.ccd_port, bearer=None)
        if self.plain:
            stage.cleanup.callback(self.plain.stop)
        self._lines = itertools.count()
        self._enter(Claude())

    async def start(self):
        await self.rotate_bearer()
        bearer = {"secretKeyRef": {"name": f"ccd-{self.name}", "key": "bearer"}}
        container = {
            "name": "agent",
            "image": "agent:2.0",
            "env": [{"name": "CCD_BEARER", "valueFrom": bearer}],
            "envFrom": [{"secretRef": {"name": "app"}}],
        }
        # A pod without a node is deleted at once, with no grace period.
        spec = {"nodeName": "node", "containers": [container]}
        await self.stage.create(PODS, self.name, {"labels": {names.OFFICER_LABEL: self.hq.name}}, spec=spec)
        await self.set_status(phase="Running", podIP=self.ip)

    async def set_status(self, **status):
        await self.stage.change("PATCH", f"{self.path}/status", {"status": status})

    async def rotate_bearer(self):
        self.bearer = secrets.token_urlsafe(24)
        self.stage.credentials.append(self.bearer)
        if self.plain:
            self.plain.bearer = self.bearer
        else:
            self.node.pods[self.ip] = self
            self.node.publish()
        await self.stage.put_secret(f"ccd-{self.name}", {"bearer": self.bearer})

    async def live(self):
        """Returns with its last claim open if its pod is leaving."""
        stage, random = self.stage, self.random
        await self._work(random.uniform(0, 7))
        while not self._must_stop:
            claim = await self._claim()
            await self._work(random.uniform(4, 25))
            # A dispatcher that cannot reach the API server leaves its agents at work.
            while stage.plane_busy.locked() and not self._must_stop:
                await self._work(1)
            if self.leaving:
                return
            await self._let_clocks_agree()
            ending = random.choice(["wait", "go on", "next claim"]) if stage.hasty else "wait"
            if ending != "next claim":
                closing = await self.complete(claim)
                await (closing if ending == "wait" else asyncio.sleep(1))
                await self._let_clocks_agree()
                await self._work(random.choice([0, 2, 8]))

    async def complete(self, claim):
        """Returns the task that closes the item at HQ."""
        claim.ended = now() + 1
        spec = {"state": "Completed", "endedAt": iso(claim.ended - 1)}
        await self.stage.change("PATCH", claim.path, {"spec": spec})
        return self.stage.tasks.create_task(self._close_at_hq(claim))

    @property
    def _must_stop(self):
        return self.stage.over or self.leaving

    async def _claim(self):
        stage, item = self.stage, f"{self.name}-item-{len(self.claims)}"
        claim = Claim(self, item, CLAIMED_ITEMS.path(stage.namespace, item), now())
        self.hq.claim(item, self.name)
        spec = {"officerRef": {"name": self.hq.name}, "instanceRef": {"name": self.name}}
        await stage.create(CLAIMED_ITEMS, item, spec=spec | {"itemID": item, "claimedAt": iso(claim.claimed)})
        overtaken = [earlier for earlier in self.claims if earlier.ended is None]
        self.claims.append(claim)
        stage.claims.append(claim)
        for earlier in overtaken:
            earlier.ended = claim.claimed
            stage.tasks.create_task(self._close_at_hq(earlier))
            await asyncio.sleep(1)
            await self._let_clocks_agree()
        return claim

    async def _close_at_hq(self, claim):
        def final():
            return self.stage.get(claim.path)["status"].get("phase") in ("Finished", "Stopped")

        await until(final, f"the end of {claim.item}", 3 * PATIENCE)
        self.hq.complete(claim.item)
        claim.closed_at_hq = True

    async def _let_clocks_agree(self):
        """Within a clock's error of a claim's end, nobody can tell whose a line is."""
        await asyncio.sleep(abs(self.skew) / 1000 + 0.005)

    async def _work(self, seconds):
        random, deadline = self.random, now() + seconds * 1000
        while now() < deadline and not self._must_stop:
            if not self.plain and random.random() < 0.015:
                self._enter(Claude())
            count = random.choices([1, 3, 40, 1200], weights=[300, 100, 10, 1])[0]
            data = jsonl(*(self._record() for _ in range(count)))
            cut = random.randrange(len(data)) if random.random() < 0.1 else len(data)
            self._conversation.write(self.home, data[:cut])
            await asyncio.sleep(random.uniform(0.05, 1.2))
            self._conversation.write(self.home, data[cut:])

    def _record(self):
        random, talk, secret = self.random, self._conversation, self.stage.app_secret
        odd = [secret, b64(secret), random.choice(PLANTS).text, "größer " * 1500]
        body = random.choice(odd) if random.random() < 0.1 else "ordinary words"
        text = f"{self.name} line {next(self._lines)}\n{WORK}\n{body}"
        return random.choice([talk.reply, talk.prompt, talk.result])(text, at=now() + self.skew)

    def _enter(self, conversation):
        self._conversation = conversation
        if self.plain:
            self.plain.primary = conversation.path(self.home)
        else:
            conversation.mark_live(self.home, pid=4_000_001)
