"""Keeps a claim's forwarder in line with the cache: its window, its pod, its credentials.

Nothing here waits, so a change in the cluster takes hold before the next line is judged.
"""

from random import Random
from typing import Final

from officer_operator.api.claimed_item import Phase
from officer_operator.api.officer import OfficerSpec
from officer_operator.api.pods import Pod
from officer_operator.controller import access
from officer_operator.controller.access import CcdAccess, HqAccess
from officer_operator.controller.claims import explain, target
from officer_operator.controller.claims.peers import peers_of, reason_of, succession
from officer_operator.controller.context import Context
from officer_operator.controller.reasons import Outlook, Verdict
from officer_operator.controller.records import ClaimRecord, Key, OfficerRecord, milliseconds
from officer_operator.forward.checkpoint import Checkpoint
from officer_operator.forward.core import Forwarder
from officer_operator.forward.reader import DRAIN_PATIENCE, Source
from officer_operator.forward.steps import Cause, Trouble
from officer_operator.forward.window import Window, window_of

_POD_MAY_FOLLOW: Final = 5.0
"""A claim and its pod come through different watches."""
_DELETED_PATIENCE: Final = 300.0
_PODS_REMEMBERED: Final = 3
_HEAD_START: Final = 30.0
"""Once a fault that two claims shared is mended, the time that the earlier one gets to show that it moves."""


class Steering:
    def __init__(self, context: Context, claim: ClaimRecord, checkpoint: Checkpoint, now: float) -> None:
        self.claim = claim
        self.spec: OfficerSpec | None = None
        """The last that was valid."""
        self.pod: Pod | None = None
        self.pods_read: list[Pod] = []
        """Their Secrets are masked for as long as their lines may be pending."""
        self.ccd: CcdAccess | None = None
        self.hq: HqAccess | None = None
        self.review_at: float | None = None
        """When time alone may change something."""
        self.window = claim.saved_window
        self.obstacle: Verdict | None = None
        self._context, self._started = context, now
        self._warning: Verdict | None = None
        self._given_up: Verdict | None = None
        self._last_pod: Pod | None = None
        self._podless_since: float | None = None
        self._closed_since: float | None = None
        self._pod_ended: int | None = None
        self._pod_exists = False
        self._shared_fault = reason_of(claim)
        self._mended_at = float("-inf")
        self._choose_pod(context.cache.officer(claim.officer), has_tail=False)
        self.forwarder = Forwarder(claim.uid, checkpoint, self._window(now), now, Random(), context.allowance)

    def steer(self, now: float) -> None:
        context, forwarder = self._context, self.forwarder
        self.claim = claim = context.cache.claims.rows.get(self.claim.uid, self.claim)
        officer = context.cache.officer(claim.officer)
        self.review_at = None
        self.spec = (officer and officer.spec) or self.spec
        standing = target.standing(claim, officer, context.settings)

        # A pod that is going away keeps its turn until it has given its tail, or its ccd is gone.
        no_pod = self._choose_pod(officer, forwarder.reader.has_tail or forwarder.reader.trouble is not None)
        gone = self._note_absence(no_pod, now)

        window = self._window(now)
        forwarder.set_window(window, now)
        if window.horizon is not None and window.horizon > now * 1000:
            self._review_by(window.horizon / 1000)
        if window.closes and self._closed_since is None:
            self._closed_since = now

        hq_obstacle = self._grant_hq(standing)
        ccd_obstacle = self._grant_ccd(standing or hq_obstacle)
        self.obstacle = standing or hq_obstacle or no_pod or ccd_obstacle
        never_ran = self.pod is not None and not self.pod.ip and not standing
        if self.ccd and self.pod:
            source = Source.STOPPING if self.pod.stopping else Source.LIVE
        else:
            source = Source.GONE if gone or never_ran else Source.WITHHELD
        if source is not forwarder.reader.source:
            forwarder.reader.set_source(source)

        line = succession(claim, peers_of(claim, self.pod, context.cache).same_item)
        forwarder.predecessor, forwarder.superseded = line.predecessor, line.superseded
        gives_way = self._gives_way(line.faults, now)
        forwarder.can_post = self.hq is not None and not (line.must_wait or gives_way)
        forwarder.drop_oldest = bool(self.spec and self.spec.transcript.overflow_policy == "DropOldest")
        self._give_up_if_hopeless(standing, now)

    def secret_keys(self) -> list[Key]:
        """Nothing is read for a claim that may not be forwarded."""
        officer = self._context.cache.officer(self.claim.officer)
        if not self.spec or target.standing(self.claim, officer, self._context.settings):
            return []
        pods = [*self.pods_read, *([self.pod] if self.pod else [])]
        keys = [key for pod in pods for key in access.pod_secrets(pod)]
        return list(dict.fromkeys(access.hq_secrets(self.claim.officer[0], self.spec) + keys))

    def state(self) -> tuple[Phase, Verdict]:
        forwarder, closed = self.forwarder, self._closed_since is not None
        begun = bool(self.ccd and (forwarder.reader.heard or forwarder.checkpoint.place.cursor.session))
        found = forwarder.trouble
        if found and found.cause is Cause.NO_TRANSCRIPT:
            begun = True
        phase: Phase = "Draining" if closed else "Forwarding" if begun else "Pending"
        obstacle = self.obstacle
        if (
            obstacle
            and obstacle.reason == "NoPods"
            and not self._pod_exists
            and (closed or forwarder.pacing.trouble)
        ):
            obstacle = None
        if verdict := obstacle or (found and self._explain(found)) or self._warning:
            return phase, verdict
        if not forwarder.can_post and forwarder.pending:
            return phase, Verdict(
                "WaitingForEarlierClaim",
                "An earlier claim on this item is still sending. Wait, or see why it is held up.",
            )
        if closed:
            return phase, Verdict(
                "Draining", "The claim has ended, and its last events are on their way to HQ."
            )
        if not (forwarder.reader.heard and self.pod):
            return phase, Verdict("Starting", "Connecting to the pod's ccd and to HQ.")
        return phase, Verdict("Forwarding", f"Forwarding from pod {self.pod.name}.")

    def outcome(self) -> tuple[Phase, Verdict]:
        """Once the forwarder is done."""
        checkpoint, stopped = self.forwarder.checkpoint, self.forwarder.stopped
        if self._given_up:
            if self._given_up.reason == "ForwardedByConsumer":
                return "Finished", self._given_up
            return "Stopped", self._given_up._replace(given_outlook=Outlook.STUCK)
        if not stopped or (self._closed_since is not None and not checkpoint.dropped):
            return "Finished", explain.finished(self.claim, checkpoint, self._pod_ended is not None)
        if self.forwarder.superseded:
            verdict = Verdict(
                "Superseded", "A later claim took the item before this one's last events were sent."
            )
        else:
            verdict = self._explain(stopped)
        return "Stopped", verdict._replace(message=f"{verdict.message} {explain.tally(checkpoint)}")

    def _explain(self, found: Trouble) -> Verdict:
        assert self.spec
        return explain.trouble(found, self.claim, self.spec, self.pod)

    def _choose_pod(self, officer: OfficerRecord | None, has_tail: bool) -> Verdict | None:
        """Returns why there is none."""
        claim = self.claim
        if not officer or not officer.spec or target.out_of_bounds(claim, self._context.settings):
            self.pod = self._warning = None
            return None
        named = self._context.cache.pods_named(claim.instance, officer.spec.instances.name_label)
        current = self.pod.name if self.pod else claim.status.pod
        self.pod, verdict = target.choose_pod(claim, officer, named, current, has_tail)
        self._warning = verdict if self.pod else None
        ended = [pod for pod in named if pod.finished and officer.selects(pod) and self._worked_on(pod)]
        self._last_pod = self.pod or max(ended, key=lambda pod: pod.created, default=self._last_pod)
        # A pod that only its labels keep from us has not gone away. Another Officer's was never here.
        ours = (pod for pod in named if pod.name == current or not target.other_owner(pod, officer))
        self._pod_exists = any(not pod.finished and claim.pod_uid in (None, pod.uid) for pod in ours)
        return None if self.pod else verdict

    def _worked_on(self, pod: Pod) -> bool:
        """The pods of earlier Jobs can linger under the same instance name."""
        claim = self.claim
        if claim.pod_uid:
            return pod.uid == claim.pod_uid
        known = (claim.instance[1], claim.status.pod, self._last_pod and self._last_pod.name)
        return pod.name in known or milliseconds(pod.created) >= claim.claimed

    def _note_absence(self, no_pod: Verdict | None, now: float) -> bool:
        """Ends the claim once its pod has been away for long enough. Returns whether it is away."""
        if not no_pod or self._pod_exists:
            self._podless_since = None
            self._pod_ended = self._pod_ended if self._closed_since else None
            return False
        self._podless_since = self._podless_since or now
        last, claim = self._last_pod, self.claim
        if not last and not self._has_passed(self._started + _POD_MAY_FOLLOW, now):
            return False
        if not (last or claim.status.pod or claim.pod_uid):
            return True  # it has yet to come
        deadline = self._podless_since + target.takeover_seconds(claim, last)
        if self._closed_since is None and self._has_passed(deadline, now):
            if self._context.freshness.current:
                # All that the pod wrote is the claim's, even if its clock ran ahead.
                ended = max(int(self._podless_since * 1000), self.forwarder.newest_at + 1)
                self._pod_ended = ended if self.forwarder.pending else min(ended, int(now * 1000))
            else:
                self._review_by(now + 1)
        return True

    def _window(self, now: float) -> Window:
        peers = peers_of(self.claim, self.pod, self._context.cache)
        tenure = self.claim.tenure
        ended = min((end for end in (tenure.ended, self._pod_ended) if end is not None), default=None)
        self.window = window_of(
            tenure._replace(saved=self.window, ended=ended),
            (other.tenure for other in peers.same_instance),
            (other.tenure for other in peers.same_item),
            int(now * 1000) + 1,
        )
        return self.window

    def _grant_hq(self, standing: Verdict | None) -> Verdict | None:
        self.hq = None
        if standing or not self.spec:
            return None
        granted = access.hq_access(self.claim.officer[0], self.spec, self._context.secrets)
        if isinstance(granted, Verdict):
            return granted
        self.hq = granted
        return None

    def _grant_ccd(self, obstacle: Verdict | None) -> Verdict | None:
        self.ccd, pod = None, self.pod
        if obstacle or not pod or not self.spec:
            return None
        granted = target.unreadable(self.spec, pod) or access.ccd_access(
            self.spec, pod, self.claim.instance[1], self._context.secrets
        )
        if isinstance(granted, Verdict):
            return granted
        self.ccd = granted
        if self.pods_read and self.pods_read[-1].uid != pod.uid:
            self.forwarder.change_pod()
        self.pods_read = [*(x for x in self.pods_read if x.uid != pod.uid), pod][-_PODS_REMEMBERED:]
        return None

    def _gives_way(self, faults: set[str | None], now: float) -> bool:
        """To an earlier claim that has our own fault: one remedy frees both, and its tail has to go first."""
        shared = self._shared_fault in faults
        own = self._own_fault() if faults else None
        self._shared_fault = own if own in faults else None
        if self._shared_fault:
            return True
        if shared:
            self._mended_at = now
        return bool(faults) and not self._has_passed(self._mended_at + _HEAD_START, now)

    def _own_fault(self) -> str | None:
        reader = self.forwarder.reader
        if reader.source is Source.GONE and self.hq:
            return None  # no remedy brings a pod back
        if self.obstacle or not self.spec:
            return self.obstacle.reason if self.obstacle else None
        if reader.trouble:
            return reader.trouble.cause.value
        unread = self._context.secrets.failure(self.secret_keys())
        return Cause.REDACTION_FAILED.value if unread else None

    def _give_up_if_hopeless(self, standing: Verdict | None, now: float) -> None:
        """An ended claim waits for a person's remedy, unless nobody means to forward it."""
        if self._closed_since is None or self._given_up:
            return
        patience = {
            "Disabled": 0,
            "ForwardedByConsumer": 0,
            "OfficerNotFound": DRAIN_PATIENCE,
            "NamespaceNotAllowed": DRAIN_PATIENCE,
        }.get(standing.reason if standing else "", _DELETED_PATIENCE if self.claim.deleted_at else None)
        if patience is not None and self._has_passed(self._closed_since + patience, now):
            self._given_up = standing or self.state()[1]
            self.forwarder.abandon(on_purpose=patience == 0)

    def _has_passed(self, deadline: float, now: float) -> bool:
        if now < deadline:
            self._review_by(deadline)
        return now >= deadline

    def _review_by(self, moment: float) -> None:
        self.review_at = min(moment, self.review_at or moment)
