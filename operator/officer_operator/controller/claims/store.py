"""Writes one ClaimedItem's status, compare-and-swap, and only when it has changed."""

import asyncio
from collections import deque

from officer_operator.api.claimed_item import ClaimedItemStatus
from officer_operator.controller import metrics
from officer_operator.controller.records import ClaimRecord
from officer_operator.kube.cluster import Cluster, KubeError
from officer_operator.kube.resources import CLAIMED_ITEMS


class Overtaken(Exception):
    """Someone else has saved a later checkpoint. Start again from it."""


def _revision(status: ClaimedItemStatus) -> int:
    revision = (status.checkpoint or {}).get("revision")
    return revision if isinstance(revision, int) else 0


class StatusStore:
    def __init__(self, cluster: Cluster, claim: ClaimRecord, replica: str) -> None:
        self.stored = claim.status
        self.revision = _revision(claim.status)
        """Of the last checkpoint that we loaded or saved."""
        self._cluster, self._metadata = cluster, claim.metadata
        self._version = claim.metadata.resource_version
        self._replica, self._written_version = replica, ""
        self._unanswered: deque[object] = deque(maxlen=8)
        self._deleted = False
        self.writing = asyncio.Lock()

    def wrote(self, claim: ClaimRecord) -> bool:
        """Whether its latest change is our own write. A new listing shows that with others' before it."""
        return claim.metadata.resource_version == self._written_version and not claim.deleted_at

    def observe(self, claim: ClaimRecord) -> None:
        """Takes in what the watch shows, unless that is older than our last write, or may be that write."""
        self._deleted |= claim.deleted_at is not None
        if not self.writing.locked() and int(claim.metadata.resource_version) > int(self._version):
            self._adopt(claim)

    async def write(self, status: ClaimedItemStatus) -> ClaimedItemStatus:
        """Returns what it replaced. Raises Overtaken or KubeError. A deleted claim drains with no status to write."""
        namespace, name = self._metadata.namespace, self._metadata.name
        async with self.writing:
            before = self.stored
            while not self._deleted:
                body = status.to_api()
                if status.checkpoint:
                    body["checkpoint"] |= {"revision": self.revision + 1, "replica": self._replica}
                    self._unanswered.append(body["checkpoint"])
                try:
                    answer = await self._cluster.replace_status(
                        CLAIMED_ITEMS, namespace, name, self._version, body
                    )
                except KubeError as error:
                    if error.status not in (404, 409):
                        raise
                    await self._reread()
                    continue
                metrics.STATUS_WRITES.inc()
                self._unanswered.clear()
                self._version = self._written_version = answer["metadata"]["resourceVersion"]
                self.revision += bool(status.checkpoint)
                break
            self.stored = status
            return before

    async def _reread(self) -> None:
        body = await self._cluster.get(CLAIMED_ITEMS, self._metadata.namespace, self._metadata.name)
        if body and body["metadata"]["uid"] == self._metadata.uid:
            self._adopt(ClaimRecord.from_api(body, now=0))
        else:
            self._deleted = True

    def _adopt(self, claim: ClaimRecord) -> None:
        if claim.status.checkpoint and claim.status.checkpoint in self._unanswered:
            self.revision = max(self.revision, _revision(claim.status))  # it landed, and its reply was lost
        # A lower revision is a status that was wiped or restored, and we know better.
        if _revision(claim.status) > self.revision or (claim.status.is_final and not self.stored.is_final):
            raise Overtaken
        self.stored, self._version = claim.status, claim.metadata.resource_version
