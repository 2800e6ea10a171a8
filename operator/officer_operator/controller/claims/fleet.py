"""Keeps one worker running for each open claim that this replica owns."""

import asyncio
import logging
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Final

from officer_operator.api.pods import Pod
from officer_operator.controller import metrics
from officer_operator.controller.claims.peers import is_recreated_as
from officer_operator.controller.claims.store import Overtaken, StatusStore
from officer_operator.controller.claims.worker import Worker
from officer_operator.controller.context import Context
from officer_operator.controller.pace import Pace
from officer_operator.controller.reasons import stamped
from officer_operator.controller.records import ClaimRecord, OfficerRecord
from officer_operator.kube.cluster import KubeError

log = logging.getLogger(__name__)

_DRAIN_SECONDS: Final = 12
_DELETED_KEPT_SECONDS: Final = 600
_STARTS_A_SECOND: Final = 200
"""Each start costs a few API calls. Paced, a thousand of them do not hold up the claims that are running."""


class Fleet:
    def __init__(self, context: Context) -> None:
        self._context, self._cache = context, context.cache
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._workers: dict[str, Worker] = {}
        self._starts = Pace(_STARTS_A_SECOND)
        self._closing = False
        context.cache.claims.listeners.append(self._claim_changed)
        context.cache.pods.listeners.append(self._pod_changed)
        context.cache.officers.listeners.append(self._officer_changed)
        context.replicas.listeners.append(self._share_changed)

    async def drain(self) -> None:
        """Sends what has been read, and saves every checkpoint."""
        self._closing = True
        for worker in self._workers.values():
            worker.leave()
        if tasks := list(self._tasks.values()):
            await asyncio.wait(tasks, timeout=_DRAIN_SECONDS)
            for task in tasks:
                task.cancel()

    def measure(self) -> None:
        counts: Counter[tuple[str, str]] = Counter()
        for worker in self._workers.values():
            ready = worker.store.stored.condition("Ready")
            counts[worker.store.stored.phase or "Pending", ready.reason if ready else "Starting"] += 1
        metrics.CLAIMS.clear()
        for labels, count in counts.items():
            metrics.CLAIMS.labels(*labels).set(count)
        metrics.PENDING.set(sum(worker.forwarder.pending for worker in self._workers.values()))

    def _claim_changed(self, old: ClaimRecord | None, new: ClaimRecord | None) -> None:
        if not new:
            return
        if new.deleted_at and not (old and old.deleted_at):
            asyncio.get_running_loop().call_later(_DELETED_KEPT_SECONDS, self._forget_if_deleted, new.uid)
        for other in self._cache.claims_of_item[new.item]:
            if is_recreated_as(other, new):
                self._cache.claims.put(other.uid, None)
                if task := self._tasks.get(other.uid):
                    task.cancel()
        affected = [*self._cache.claims_of_instance[new.instance], *self._cache.claims_of_item[new.item]]
        worker = self._workers.get(new.uid)
        if worker and old and worker.store.wrote(new) and new.asks_the_same_as(old):
            affected = [claim for claim in affected if claim is not new]
        self._notify(affected)
        self._hand_over_or_start(new.uid)

    def _forget_if_deleted(self, uid: str) -> None:
        """A restore of etcd can bring a deleted claim back."""
        if (claim := self._cache.claims.rows.get(uid)) and claim.deleted_at:
            self._cache.claims.put(uid, None)

    def _pod_changed(self, old: Pod | None, new: Pod | None) -> None:
        instances = {key for pod in (old, new) if pod for key in self._cache.instance_keys(pod)}
        self._notify(claim for key in instances for claim in self._cache.claims_of_instance[key])

    def _officer_changed(self, old: OfficerRecord | None, new: OfficerRecord | None) -> None:
        if (officer := new or old) and not (old and new and (old.spec, old.faults) == (new.spec, new.faults)):
            self._notify(self._cache.claims_of_officer[officer.key])

    def _share_changed(self) -> None:
        for uid in self._cache.claims.rows:
            self._hand_over_or_start(uid)

    def _hand_over_or_start(self, uid: str) -> None:
        if (worker := self._workers.get(uid)) and not self._owned(uid) and not worker.is_last_reader:
            worker.leave()
        self._start_if_due(uid)

    def _notify(self, claims: Iterable[ClaimRecord]) -> None:
        for uid in {claim.uid for claim in claims} & self._workers.keys():
            try:
                self._workers[uid].notice()
            except Exception:  # one claim's fault must not keep the news from the others
                log.exception("cannot steer a claim")
                self._tasks[uid].cancel()

    def _owned(self, uid: str) -> bool:
        claim, replicas = self._cache.claims.rows.get(uid), self._context.replicas
        if not claim:
            return False
        if claim.status.events.pending and claim.saved_by in replicas.members:
            pods = self._cache.pods_named((claim.instance[0], claim.status.pod or ""), None)
            if all(pod.finished or pod.stopping for pod in pods):
                return claim.saved_by == replicas.name  # its buffer may be the only copy
        return replicas.owns(claim.instance)

    def _needs_work(self, uid: str) -> bool:
        claim = self._cache.claims.rows.get(uid)
        if not claim or claim.deleted_at or self._closing:
            return False
        at_rest = claim.status.is_final and claim.status.observed_generation == claim.metadata.generation
        return not at_rest and self._owned(uid)

    def _start_if_due(self, uid: str) -> None:
        if uid not in self._tasks and self._needs_work(uid):
            self._tasks[uid] = asyncio.create_task(self._work(uid), name=f"claim {uid}")

    async def _work(self, uid: str) -> None:
        loop = asyncio.get_running_loop()
        pause = 1.0  # for the watch to show the last write
        try:
            await asyncio.sleep(self._starts.take_turn())
            if self._needs_work(uid):
                await self._run(self._cache.claims.rows[uid])
        except* (Overtaken, KubeError):
            log.debug("starting a claim again from its status")
        except* Exception as errors:
            log.error("a claim's worker failed", exc_info=errors.exceptions[0])
            pause = 5.0
        finally:
            self._workers.pop(uid, None)
            self._cache.taken_until.pop(uid, None)
            self._context.allowance.release(uid)
            loop.call_later(pause, self._release, uid)

    def _release(self, uid: str) -> None:
        del self._tasks[uid]
        self._start_if_due(uid)

    async def _run(self, claim: ClaimRecord) -> None:
        if not claim.status.is_final:
            self._workers[claim.uid] = worker = Worker(self._context, claim)
            await worker.run()
            return
        generation = claim.metadata.generation
        conditions = stamped(claim.status.conditions, claim.status.conditions, generation, datetime.now(UTC))
        update = {"observed_generation": generation, "conditions": conditions}
        await StatusStore(self._context.cluster, claim, self._context.replicas.name).write(
            claim.status.model_copy(update=update)
        )
