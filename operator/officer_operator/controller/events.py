"""Kubernetes Events, posted in the background. They repeat what status says, so losing one loses nothing."""

import asyncio
import logging
from contextlib import suppress
from datetime import UTC, datetime
from typing import Final

from officer_operator.api import names
from officer_operator.api.base import Metadata
from officer_operator.kube.cluster import Cluster, KubeError
from officer_operator.kube.resources import EVENTS, Object, Resource

log = logging.getLogger(__name__)

_BACKLOG: Final = 2000
_A_SECOND: Final = 25


class Events:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._queue: asyncio.Queue[Object] = asyncio.Queue(_BACKLOG)

    def announce(self, resource: Resource, about: Metadata, reason: str, message: str, warning: bool) -> None:
        """Also logs it."""
        subject = {"kind": resource.kind, "namespace": about.namespace, "name": about.name}
        log.log(
            logging.WARNING if warning else logging.INFO, message, extra={"object": subject, "reason": reason}
        )
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        with suppress(asyncio.QueueFull):
            self._queue.put_nowait(
                {
                    "metadata": {
                        "generateName": f"{about.name[:200].rstrip('.-')}-",
                        "namespace": about.namespace,
                    },
                    "involvedObject": subject | {"apiVersion": resource.api_version, "uid": about.uid},
                    "type": "Warning" if warning else "Normal",
                    "reason": reason,
                    "message": message[:1024],
                    "source": {"component": names.OPERATOR},
                    "firstTimestamp": now,
                    "lastTimestamp": now,
                    "count": 1,
                }
            )

    async def run(self) -> None:
        while True:
            event = await self._queue.get()
            try:
                await self._cluster.create(EVENTS, event)
            except KubeError as error:
                log.debug("cannot post an Event", extra={"cause": str(error)})
            await asyncio.sleep(1 / _A_SECOND)
