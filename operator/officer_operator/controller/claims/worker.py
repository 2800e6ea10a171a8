"""Runs one claim: the driver moves its events, while a second loop does the waiting on the API server."""

import asyncio
import logging
import time
import weakref
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Final

from officer_operator.api.pods import Pod
from officer_operator.controller import access, metrics
from officer_operator.controller.alarm import Alarm
from officer_operator.controller.claims.bearers import PodCcd
from officer_operator.controller.claims.masking import Masking
from officer_operator.controller.claims.reporter import Reporter
from officer_operator.controller.claims.steering import Steering
from officer_operator.controller.claims.store import StatusStore
from officer_operator.controller.context import Context
from officer_operator.controller.records import ClaimRecord
from officer_operator.forward.checkpoint import Checkpoint
from officer_operator.forward.driver import Driver
from officer_operator.forward.hq_client import HqClient
from officer_operator.forward.steps import Cause, Trouble
from officer_operator.kube.cluster import KubeError
from officer_operator.kube.resources import CLAIMED_ITEMS, PODS
from officer_operator.redact import Redactor
from officer_operator.wire import hq

log = logging.getLogger(__name__)

_RETRY: Final = 2.0
_RENEWAL_GRACE: Final = 15.0
"""After an API outage, the time that a dispatcher gets to renew the leases that it could not."""
_SECRET_REASONS: Final = (
    "SecretMissing",
    "SecretNotAllowed",
    "SecretInvalid",
    "CcdUnauthorized",
    "RedactionFailed",
    "WaitingForEarlierClaim",  # a fault that it shares with that claim may have been mended
    "HQRefused",
    "HQUnreachable",  # its CA may have changed
)


class Worker:
    def __init__(self, context: Context, claim: ClaimRecord) -> None:
        self._context = context
        checkpoint = Checkpoint.from_status(claim.status.checkpoint)
        self._steering = Steering(context, claim, checkpoint, time.time())
        self.forwarder = self._steering.forwarder
        self.store = StatusStore(context.cluster, claim, context.replicas.name)
        self._reporter = Reporter(context, self._steering, self.store)
        # With no cycle, a finished claim's memory is free at once, and not at the next full collection.
        self._driver = Driver(self.forwarder, weakref.proxy(self), claim.instance[1], claim.spec.item_id)
        self._alarm = Alarm()
        self._ccd: tuple[str, access.CcdAccess] | None = None
        self._hq: access.HqAccess | None = None
        self._masking = Masking(self._steering, context.secrets)
        self._refused_with = 0
        self._secrets_seen: object = None
        self._noted: object = None
        self._unreported = self._suspect_pod = False

    async def run(self) -> None:
        """Returns when the claim is final, or after `leave`. Raises Overtaken."""
        self.steer()
        await self._refresh_secrets()
        async with asyncio.TaskGroup() as tasks:
            supervisor = tasks.create_task(self._supervise(), name="supervise claim")
            done = await self._driver.run()
            async with self.store.writing:
                supervisor.cancel()
        if not done:
            with suppress(KubeError):
                await self._reporter.report(time.time(), force=self._unreported)
            return
        await self._insist(lambda: self._reporter.report_end(time.time()))

    @property
    def is_last_reader(self) -> bool:
        """No other replica could pick up where this one stands, so it stays until it has sent what it holds."""
        pod = self._steering.pod
        return bool(self._steering.claim.deleted_at or (self.forwarder.pending and (not pod or pod.stopping)))

    def leave(self) -> None:
        self._driver.leave()

    def notice(self) -> None:
        """Something that bears on the claim has changed in the cache."""
        self.steer()
        self._alarm.ring()

    def steer(self) -> None:
        steering, forwarder, context = self._steering, self.forwarder, self._context
        before = self._inputs()
        steering.steer(time.time())
        ccd = (steering.pod.uid, steering.ccd) if steering.pod and steering.ccd else None
        if ccd != self._ccd:
            self._ccd, forwarder.reader.due = ccd, 0
            self._driver.ccd = ccd and PodCcd(context, *ccd)
        if steering.hq != self._hq:
            self._hq, forwarder.pacing.due = steering.hq, 0
            self._driver.hq = steering.hq and HqClient(context.hq_pools, *steering.hq)
        if self._masking.drop_if_outdated():
            forwarder.forget_redactions()
        if self._inputs() != before:
            self._driver.interrupt()

    def _inputs(self) -> object:
        """What the driver's present step was chosen under."""
        forwarder, reader = self.forwarder, self.forwarder.reader
        # A renewed lease matters to lines that were held back, but is no reason to end a held read.
        horizon = reader.window.horizon if reader.due > time.time() else None
        closes, posting = reader.window.closes, (forwarder.can_post, forwarder.stopped)
        return self._ccd, self._hq, closes, horizon, reader.source, posting

    async def _insist(self, write: Callable[[], Awaitable[object]]) -> None:
        while True:
            try:
                await write()
                return
            except KubeError as error:
                self._complain(error)
                await asyncio.sleep(_RETRY)

    def _complain(self, error: KubeError) -> None:
        """An outage is logged once for the whole replica. A refusal is this claim's own, and status cannot say it."""
        if 400 <= error.status < 500 and error.status != self._refused_with:
            self._refused_with, claim = error.status, self._steering.claim.metadata
            about = {"namespace": claim.namespace, "claim": claim.name, "cause": str(error)}
            log.warning("the API server refuses a claim's request, which holds it up", extra=about)

    # The second loop

    async def _supervise(self) -> None:
        while True:
            try:
                again = await self._review()
            except KubeError as error:
                self._complain(error)
                again = time.time() + _RETRY
            await self._alarm.wait(None if again is None else max(0.01, again - time.time()))

    async def _review(self) -> float | None:
        steering = self._steering
        self.steer()
        polling = steering.state()[1].reason in _SECRET_REASONS
        await self._refresh_secrets(max_age=None if polling else float("inf"))
        lapse_check = await self._check_lapse()
        self.store.observe(steering.claim)
        self._unreported = False
        held_until = await self._reporter.report(time.time())
        self._unreported |= held_until is not None
        polling = steering.state()[1].reason in _SECRET_REASONS
        times = (steering.review_at, lapse_check, held_until, time.time() + _RETRY if polling else None)
        return min((moment for moment in times if moment is not None), default=None)

    async def _refresh_secrets(self, max_age: float | None = None) -> None:
        secrets, keys = self._context.secrets, self._steering.secret_keys()
        await secrets.refresh(keys, max_age)
        if (seen := ([secrets[key] for key in keys], secrets.failure(keys))) != self._secrets_seen:
            self._secrets_seen = seen
            self.notice()

    async def _check_lapse(self) -> float | None:
        """A lapse counts only once a fresh read confirms it. Returns when to look again."""
        claim, context, now = self._steering.claim, self._context, time.time()
        lease = claim.lease
        if lease is None or lease > now * 1000 or claim.mirrored or claim.tenure.lapse_counts:
            return None
        if (
            not context.freshness.current
            or time.monotonic() < context.freshness.recovered_at + _RENEWAL_GRACE
        ):
            return now + 1
        body = await context.cluster.get(CLAIMED_ITEMS, claim.metadata.namespace, claim.metadata.name)
        if not body or ClaimRecord.from_api(body, int(now * 1000)).lease == lease:
            self._steering.claim.confirmed_lapse = lease
            self.steer()
        return None

    async def _recheck_pod(self) -> None:
        """A pod's IP goes to another as soon as it ends, so the bearer waits until we know that it has not."""
        if pod := self._steering.pod:
            body = await self._context.cluster.get(PODS, pod.namespace, pod.name)
            if not body or body["metadata"]["uid"] != pod.uid:
                self._context.cache.remove(PODS, pod.uid)
            elif Pod.from_api(body).finished and pod.uid in self._context.cache.pods.rows:
                self._context.cache.store(PODS, body)
        self._suspect_pod = False

    # The driver's host

    async def until_current(self) -> None:
        await self._context.freshness.until_current()
        if self._suspect_pod:
            await self._insist(self._recheck_pod)

    async def redactor(self) -> Redactor | Trouble:
        context = self._context
        if context.freshness.current:  # otherwise no line is read that a new value could be in
            await self._refresh_secrets()
            if context.freshness.current and (
                failure := context.secrets.failure(self._steering.secret_keys())
            ):
                return Trouble(Cause.REDACTION_FAILED, failure)
        return self._masking.redactor()

    async def save(self) -> None:
        await self._insist(lambda: self._reporter.report(time.time(), force=True))

    def note_read(self, trouble: Trouble | None, news: bool) -> None:
        metrics.REQUESTS_BY_OUTCOME["ccd", trouble is None].inc()
        if news:
            self._reporter.last_read = time.time()
            self._context.cache.taken_until[self._steering.claim.uid] = self.forwarder.newest_at

    def note_post(self, trouble: Trouble | None, events: list[hq.Event]) -> None:
        metrics.REQUESTS_BY_OUTCOME["hq", trouble is None].inc()
        if events and not trouble:
            self._reporter.last_post = now = time.time()
            metrics.DELIVERY.observe(max(0, now - events[0].at.timestamp()))

    def note_step(self) -> None:
        forwarder = self.forwarder
        while forwarder.results:
            result, count = forwarder.results.popitem()
            metrics.EVENTS_BY_RESULT[result].inc(count)
            if result.startswith("dropped"):
                claim = self._steering.claim.metadata
                about = {"namespace": claim.namespace, "claim": claim.name, "result": result, "events": count}
                log.warning("events dropped", extra=about)
        trouble = forwarder.trouble
        held = forwarder.pending > 0 and not forwarder.can_post
        state = trouble and trouble[:2], forwarder.reader.heard, forwarder.reader.has_tail, held
        progress = forwarder.checkpoint, forwarder.pending, forwarder.reader.subagents
        if (state, progress) != self._noted:
            changed_state = not isinstance(self._noted, tuple) or state != self._noted[0]
            self._noted = state, progress
            self._suspect_pod |= (
                changed_state and trouble is not None and trouble.cause is Cause.CCD_UNREACHABLE
            )
            if changed_state or not self._unreported:
                self._unreported = True
                self._alarm.ring()
