"""Replicas find each other through Leases, share the pods by rendezvous hashing, and follow the oldest.

Two replicas may briefly both own a pod, or both lead. That is safe: HQ skips repeats, and every write to the
cluster is a compare-and-swap or has a fixed name.
"""

import asyncio
import hashlib
import logging
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Final

from officer_operator.api import names
from officer_operator.controller.freshness import Freshness
from officer_operator.controller.settings import Settings
from officer_operator.kube.cluster import Cluster, KubeError
from officer_operator.kube.resources import LEASES, Object

log = logging.getLogger(__name__)

RENEW_SECONDS: Final = 2.0
LEASE_SECONDS: Final = 7
_ABANDONED_SECONDS: Final = 600


def _digest(*parts: str) -> str:
    return hashlib.blake2b("\0".join(parts).encode(), digest_size=8).hexdigest()


def owner(members: Iterable[str], key: tuple[str, str]) -> str:
    """A replica that comes or goes moves only its own share."""
    return max(members, key=lambda member: _digest(member, *key))


class Replicas:
    def __init__(self, cluster: Cluster, freshness: Freshness, settings: Settings) -> None:
        self.members: list[str] = []
        """The Leases that are being renewed, oldest first."""
        self.listeners: list[Callable[[], None]] = []
        self._cluster, self._freshness, self._identity = cluster, freshness, settings.identity
        self.namespace = settings.lease_namespace or cluster.namespace
        # Installations that watch different namespaces must not share work.
        self._group = _digest(*sorted(settings.namespaces))
        self.name = f"officer-operator-{_digest(self._group, settings.identity)}"
        self._uid: str | None = None
        self._renewals: dict[str, tuple[str, float]] = {}
        self._complaint = ""

    @property
    def leading(self) -> bool:
        return self.members[:1] == [self.name]

    def owns(self, key: tuple[str, str]) -> bool:
        return self.members == [self.name] or (bool(self.members) and owner(self.members, key) == self.name)

    async def run(self) -> None:
        await self._freshness.synced.wait()
        while True:
            try:
                async with asyncio.timeout(LEASE_SECONDS):
                    await self._renew()
                    leases = await self._cluster.list(
                        LEASES, self.namespace, f"{names.REPLICAS_LABEL}={self._group}"
                    )
                    self._freshness.heard_from_api_server()
                    self._set_members(await self._living(leases))
            except TimeoutError:
                self._complain("the API server does not answer")
            except KubeError as error:
                self._complain(str(error))
                if 400 <= error.status < 500:
                    self._freshness.heard_from_api_server()
                if error.status in (403, 404):  # better to overlap with another replica than to do nothing
                    self._set_members([self.name])
            await asyncio.sleep(RENEW_SECONDS)

    async def resign(self) -> None:
        """Lets the others take over without waiting for the Lease to lapse."""
        if self._uid:
            with suppress(KubeError):
                await self._cluster.delete(LEASES, self.namespace, self.name, self._uid)

    async def _renew(self) -> None:
        spec = {
            "holderIdentity": self._identity,
            "leaseDurationSeconds": LEASE_SECONDS,
            "renewTime": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
        }
        try:
            lease = await self._cluster.patch(LEASES, self.namespace, self.name, {"spec": spec})
        except KubeError as error:
            if error.status != 404:
                raise
            metadata = {
                "name": self.name,
                "namespace": self.namespace,
                "labels": {names.REPLICAS_LABEL: self._group},
            }
            lease = await self._cluster.create(LEASES, {"metadata": metadata, "spec": spec})
        self._uid, self._complaint = lease["metadata"]["uid"], ""

    async def _living(self, leases: list[Object]) -> list[str]:
        """A renewal is timed by our own clock. Only a Lease's first sighting relies on its holder's."""
        now, renewals, living = time.monotonic(), {}, []
        for lease in sorted(
            leases, key=lambda x: (x["metadata"]["creationTimestamp"], x["metadata"]["name"])
        ):
            name, renewed = lease["metadata"]["name"], lease["spec"].get("renewTime", "1970-01-01T00:00:00Z")
            if name not in self._renewals:
                seen = now - max(0, time.time() - datetime.fromisoformat(renewed).timestamp())
            else:
                seen = self._renewals[name][1] if self._renewals[name][0] == renewed else now
            renewals[name] = renewed, seen
            if name == self.name or now - seen < LEASE_SECONDS:
                living.append(name)
            elif self.leading and name in self._renewals and now - seen > _ABANDONED_SECONDS:
                await self._cluster.delete(LEASES, self.namespace, name, lease["metadata"]["uid"])
        self._renewals = renewals
        return living

    def _set_members(self, members: list[str]) -> None:
        if members != self.members:
            self.members = members
            log.info("replicas changed", extra={"replicas": len(members), "leading": self.leading})
            for listener in self.listeners:
                listener()

    def _complain(self, cause: str) -> None:
        if cause != self._complaint:
            self._complaint = cause
            log.warning("cannot renew this replica's Lease", extra={"cause": cause})
