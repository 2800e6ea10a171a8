"""Runs each Officer's loop, and clears away finished claims, while this replica leads."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime

from officer_operator.api.pods import Pod
from officer_operator.controller.claims.peers import reason_of
from officer_operator.controller.context import Context
from officer_operator.controller.officers.generated import has_expired
from officer_operator.controller.officers.instances import is_instance
from officer_operator.controller.officers.reconciler import Reconciler
from officer_operator.controller.records import ClaimRecord, OfficerRecord
from officer_operator.kube.cluster import KubeError
from officer_operator.kube.resources import CLAIMED_ITEMS
from officer_operator.rollout import config_map_name


class Leader:
    def __init__(self, context: Context) -> None:
        self._context, self._cache = context, context.cache
        self._loops: dict[str, tuple[Reconciler, asyncio.Task[None]]] = {}
        context.replicas.listeners.append(self._lead_changed)
        context.cache.officers.listeners.append(self._officer_changed)
        context.cache.pods.listeners.append(self._pod_changed)
        context.cache.claims.listeners.append(self._claim_changed)

    async def clear_finished_claims(self) -> None:
        context = self._context
        ttl = context.settings.finished_ttl
        while True:
            await asyncio.sleep(min(max(ttl / 2, 1), 60))
            if context.replicas.leading and context.freshness.current:
                now, pods = datetime.now(UTC), self._cache.pods.rows
                for claim in [x for x in self._cache.claims.rows.values() if has_expired(x, pods, ttl, now)]:
                    with suppress(KubeError):
                        await context.cluster.delete(
                            CLAIMED_ITEMS, claim.officer[0], claim.metadata.name, claim.uid
                        )

    def stop(self) -> None:
        for _, task in self._loops.values():
            task.cancel()

    def _lead_changed(self) -> None:
        for uid in self._cache.officers.rows:
            self._keep_loop(uid)

    def _keep_loop(self, uid: str) -> None:
        wanted = self._context.replicas.leading and uid in self._cache.officers.rows
        if wanted and uid not in self._loops:
            reconciler = Reconciler(self._context, uid)
            self._loops[uid] = reconciler, asyncio.create_task(reconciler.run(), name=f"officer {uid}")
        elif not wanted and uid in self._loops:
            self._loops.pop(uid)[1].cancel()

    def _officer_changed(self, old: OfficerRecord | None, new: OfficerRecord | None) -> None:
        if officer := new or old:
            self._keep_loop(officer.metadata.uid)
            self._wake(officer, mirror_too=not old or old.spec != officer.spec)

    def _pod_changed(self, old: Pod | None, new: Pod | None) -> None:
        pods = [pod for pod in (old, new) if pod]
        homes = {pods[0].namespace, *(grant.namespace for grant in self._context.settings.grants)}
        for officer in (officer for home in homes for officer in self._cache.officers_in[home]):
            name = config_map_name(officer.key[1])
            if any(is_instance(self._context, officer, pod) or name in pod.config_maps for pod in pods):
                self._wake(officer, mirror_too=True)

    def _claim_changed(self, old: ClaimRecord | None, new: ClaimRecord | None) -> None:
        same = (
            old
            and new
            and (reason_of(old), old.status.phase, old.deleted_at)
            == (reason_of(new), new.status.phase, new.deleted_at)
        )
        if new and not same and (officer := self._cache.officer(new.officer)):
            self._wake(officer, mirror_too=new.status.is_final)

    def _wake(self, officer: OfficerRecord, mirror_too: bool) -> None:
        if running := self._loops.get(officer.metadata.uid):
            running[0].alarm.ring()
            if mirror_too and running[0].mirror:
                running[0].mirror.alarm.ring()
