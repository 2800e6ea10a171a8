"""Reads a pod's ccd across a rotation of its bearer."""

from officer_operator.controller.access import CcdAccess
from officer_operator.controller.context import Context
from officer_operator.forward.ccd_client import CcdClient
from officer_operator.forward.steps import Cause, Trouble
from officer_operator.wire.ccd import Page, Query


class PodCcd:
    """Offers the Secret's bearer, and the one that this very pod last accepted. It never gets another's."""

    def __init__(self, context: Context, pod_uid: str, granted: CcdAccess) -> None:
        self._cache, self._pod_uid = context.cache, pod_uid
        bearers = granted.bearer, context.cache.bearers.get(pod_uid, granted.bearer)
        self._clients = [
            (bearer, CcdClient(context.ccd_pools, granted.host, granted.port, bearer))
            for bearer in dict.fromkeys(bearers)
        ]

    async def read(self, query: Query) -> Page | Trouble:
        for _ in range(len(self._clients)):
            bearer, client = self._clients[0]
            answer = await client.read(query)
            cause = answer.cause if isinstance(answer, Trouble) else None
            if cause in (None, Cause.NO_TRANSCRIPT) and self._pod_uid in self._cache.pods.rows:
                self._cache.bearers[self._pod_uid] = bearer
            if cause is not Cause.CCD_UNAUTHORIZED:
                break
            self._clients.reverse()
        return answer
