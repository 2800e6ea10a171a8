"""Decides what a claim's status says, and when it is worth a write."""

import time
from datetime import UTC, datetime
from typing import Final

from officer_operator.api.claimed_item import (
    FINAL_PHASES,
    ClaimedItemStatus,
    EventCounts,
    Phase,
    WindowStatus,
)
from officer_operator.controller import metrics
from officer_operator.controller.claims import explain
from officer_operator.controller.claims.steering import Steering
from officer_operator.controller.claims.store import StatusStore
from officer_operator.controller.context import Context
from officer_operator.controller.reasons import PASSING, Outlook, Verdict, stamped
from officer_operator.forward.render import moment
from officer_operator.kube.resources import CLAIMED_ITEMS

SAVE_EVERY: Final = 15.0
_MOMENTARY: Final = {
    "Starting": 1.0,
    "Draining": 0.5,
    "CcdUnreachable": 3.0,
    "HQUnreachable": 3.0,
    "RedactionFailed": 3.0,
    "WaitingForEarlierClaim": 3.0,
}
"""A reason that often passes at once is shown only after so many seconds."""


class Reporter:
    def __init__(self, context: Context, steering: Steering, store: StatusStore) -> None:
        self.last_read: float | None = None
        self.last_post: float | None = None
        self._context, self._steering, self._store = context, steering, store
        self._written_at = time.time()
        self._turn: float | None = None
        self._reason, self._reason_since = "", 0.0

    async def report(self, now: float, force: bool = False) -> float | None:
        """Returns when to call again, if a write is being held back."""
        phase, verdict = self._steering.state()
        if verdict.reason != self._reason:
            self._reason, self._reason_since = verdict.reason, now
        shown_from = self._reason_since + _MOMENTARY.get(verdict.reason, 0)
        stored = self._store.stored
        ready = stored.condition("Ready")
        held = now < shown_from and not (ready and ready.reason == verdict.reason)
        if held and not force:
            return shown_from
        if held and ready and stored.phase:
            phase, verdict = stored.phase, Verdict(ready.reason, ready.message, _outlook_of(stored))

        routine = not force and self._headline(phase, verdict) == _stored_headline(stored)
        if routine and now < (due := self._routine_due(now)):
            return due
        self._turn = None
        status = self._compose(phase, verdict, now)
        if force or _comparable(status) != _comparable(stored):
            await self._write(status, verdict)
        return None

    def _routine_due(self, now: float) -> float:
        if now < self._written_at + SAVE_EVERY:
            return self._written_at + SAVE_EVERY
        self._turn = self._turn or now + self._context.routine_saves.take_turn()
        return self._turn

    def _headline(self, phase: Phase, verdict: Verdict) -> object:
        """What is written at once. The counts and the cursor can wait."""
        steering = self._steering
        doubt, window = explain.doubt(steering.forwarder.checkpoint), steering.forwarder.reader.window
        return (
            steering.claim.metadata.generation,
            phase,
            (moment(window.opens), moment(window.closes) if window.closes else None),
            steering.pod.name if steering.pod else self._store.stored.pod,
            verdict.reason,
            doubt and doubt.reason,
        )

    async def report_end(self, now: float) -> None:
        phase, verdict = self._steering.outcome()
        await self._write(self._compose(phase, verdict, now), verdict)

    def _compose(self, phase: Phase, verdict: Verdict, now: float) -> ClaimedItemStatus:
        steering, stored = self._steering, self._store.stored
        forwarder, generation = steering.forwarder, steering.claim.metadata.generation
        checkpoint, window = forwarder.checkpoint, forwarder.reader.window
        bounds = WindowStatus(
            opens_at=moment(window.opens), closes_at=moment(window.closes) if window.closes else None
        )
        final = phase in FINAL_PHASES
        conditions = verdict.kstatus()
        if doubt := explain.doubt(checkpoint):
            conditions.append(doubt.condition("PossiblyIncomplete", True))
        return ClaimedItemStatus(
            observed_generation=generation,
            conditions=stamped(conditions, stored.conditions, generation, _time(now)),
            phase=phase,
            pod=steering.pod.name if steering.pod else stored.pod,
            window=stored.window if steering.claim.faults else bounds,
            events=EventCounts(
                posted=checkpoint.posted,
                dropped=checkpoint.dropped,
                unreadable=checkpoint.unreadable,
                pending=forwarder.pending,
            ),
            tokens=checkpoint.tokens,
            subagents=0 if final else forwarder.reader.subagents,
            last_read_at=_time(self.last_read) if self.last_read else stored.last_read_at,
            last_post_at=_time(self.last_post) if self.last_post else stored.last_post_at,
            finished_at=_time(now) if final else None,
            checkpoint=stored.checkpoint if steering.claim.faults else checkpoint.to_status(),
        )

    async def _write(self, status: ClaimedItemStatus, verdict: Verdict) -> None:
        before = await self._store.write(status)
        self._written_at = time.time()

        def announce(reason: str, message: str, warning: bool) -> None:
            self._context.events.announce(
                CLAIMED_ITEMS, self._steering.claim.metadata, reason, message, warning
            )

        ready = before.condition("Ready")
        passing = verdict.reason in PASSING
        if status.is_final or not (passing or (ready and ready.reason == verdict.reason)):
            announce(verdict.reason, verdict.message, verdict.outlook is not Outlook.WELL)
        doubt, earlier = status.condition("PossiblyIncomplete"), before.condition("PossiblyIncomplete")
        if doubt and not earlier:
            metrics.INCOMPLETE.inc()
        if doubt and (not earlier or earlier.reason != doubt.reason):
            announce(doubt.reason, doubt.message, warning=True)
        if (unreadable := status.events.unreadable - before.events.unreadable) > 0:
            metrics.UNREADABLE.inc(unreadable)
            announce(
                "LinesUnreadable", f"{unreadable} transcript lines were corrupt or too long.", warning=True
            )


def _time(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds), UTC)


def _outlook_of(status: ClaimedItemStatus) -> Outlook:
    if status.condition("Stalled"):
        return Outlook.STUCK
    return Outlook.WAITING if status.condition("Reconciling") else Outlook.WELL


def _stored_headline(status: ClaimedItemStatus) -> object:
    ready, doubt, window = status.condition("Ready"), status.condition("PossiblyIncomplete"), status.window
    return (
        status.observed_generation,
        status.phase,
        window and (window.opens_at, window.closes_at),
        status.pod,
        ready and ready.reason,
        doubt and doubt.reason,
    )


def _comparable(status: ClaimedItemStatus) -> object:
    return vars(status) | {"checkpoint": (status.checkpoint or {}) | {"revision": 0, "replica": ""}}
