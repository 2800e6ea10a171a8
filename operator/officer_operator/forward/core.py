"""One claim's forwarding, without I/O or clocks.

The driver calls `next`, does the step, and reports what came of it before it calls `next` again. Times are
Unix seconds. The rules that keep "once, in order":

- The checkpoint moves only past events that HQ has answered for, or that were counted as dropped.
- A segment's shift is saved before its first event is sent, and an event that may have arrived is never
  renumbered.
- When HQ is further on than the checkpoint, the transcript is searched for HQ's last event.
"""

from collections import Counter
from random import Random
from typing import Final

from msgspec.structs import replace

from officer_operator.forward import sequence
from officer_operator.forward.allowance import Allowance
from officer_operator.forward.checkpoint import Checkpoint
from officer_operator.forward.outbox import Outbox, sizes
from officer_operator.forward.pacing import Pacing
from officer_operator.forward.reader import LONG_POLL, Reader, Source
from officer_operator.forward.render import HQ_KINDS, moment
from officer_operator.forward.search import Search
from officer_operator.forward.steps import (
    Cause,
    Done,
    Post,
    Predecessor,
    Redact,
    Save,
    Step,
    Trouble,
    Wait,
)
from officer_operator.forward.tail import Entry, Tail
from officer_operator.forward.window import Window
from officer_operator.wire import hq
from officer_operator.wire.ccd import Page

BUFFER_EVENTS: Final = 1000
RESENDS: Final = 5
PROBE_TEXT: Final = "Transcript forwarding started."
_SPLIT_ON: Final = (400, 413, 422)
_UNREAD_END: Final = "the transcript went out of reach before its end was confirmed"


class Forwarder:
    def __init__(
        self,
        name: str,
        checkpoint: Checkpoint,
        window: Window,
        now: float,
        random: Random,
        allowance: Allowance,
    ) -> None:
        self.drop_oldest = False
        self.predecessor: Predecessor | None = None
        self.superseded = False
        """A later claim holds the item."""
        self.can_post = False
        self.leaving = False
        """The replica goes once it has sent what it holds."""
        self.stopped: Trouble | None = None
        """Why HQ will take no more."""
        self.results: Counter[str] = Counter()
        """What became of events, for the driver to collect."""

        self.reader = Reader(name, window, allowance)
        self.pacing = Pacing(random)
        self._name, self._allowance = name, allowance
        self._outbox = Outbox(checkpoint)
        self._tail = Tail(checkpoint.place)
        self._search: Search | None = None
        self._unsaved_segment = False
        self._must_probe = True
        self._resuming = checkpoint.shift is not None
        self._probe_needs_event = False
        self._foreign_seq = 0
        self._sent: list[Entry] = []
        self._failed_sends = 0
        self._suspect: Entry | None = None
        self._lost_pod = self._counted_to_end = False
        self._unapplied_close: int | None = None
        self.set_window(window, now)

    @property
    def checkpoint(self) -> Checkpoint:
        return self._outbox.checkpoint

    @property
    def pending(self) -> int:
        return self._outbox.pending

    @property
    def newest_at(self) -> int:
        return self._tail.place.newest.at

    @property
    def trouble(self) -> Trouble | None:
        return self.stopped or self.pacing.trouble or self.reader.trouble

    @property
    def _sheds(self) -> bool:
        """DropOldest is about HQ's outages, not our own."""
        trouble = self.pacing.trouble
        return self.drop_oldest and trouble is not None and trouble.cause is not Cause.REDACTION_FAILED

    # What changes around the claim

    def set_window(self, window: Window, now: float) -> None:
        """A post may be in flight, so what lies after the end is withdrawn in `next`."""
        if window.closes != self.reader.window.closes:
            self._unapplied_close = window.closes
        self.reader.set_window(window, now)

    def change_pod(self) -> None:
        if self.reader.heard and not self.reader.has_tail:
            self._lost_pod = True
        self.reader.heard, self.reader.trouble = False, None
        self.reader.start_over()

    def forget_redactions(self) -> None:
        """There are new secrets to mask."""
        self._outbox.forget_redactions()

    def stop(self, trouble: Trouble) -> None:
        self.stopped, self._search, self._resuming = trouble, None, False
        self.reader.due = 0

    def abandon(self, on_purpose: bool) -> None:
        """Ends now. What is pending counts as dropped."""
        self.stop(Trouble(Cause.HQ_REFUSED, "abandoned"))
        self._counted_to_end = True
        if not on_purpose:
            self._doubt(_UNREAD_END)

    # The next step

    def next(self, now: float) -> Step:
        if self._unapplied_close:
            self._outbox.close_at(self._unapplied_close)
            self._unapplied_close = None
        if self.stopped:
            return self._count_the_rest(now)
        if self._unsaved_segment:
            return Save()

        exhausted = self.reader.exhausted(now)
        if self._search and exhausted and not self.reader.complete:
            self._drop(self.pending, "dropped_unsequenced")
            self._search = None
        if exhausted and not self.pending and not self._search:
            return self._finish()

        wants_hq = self.can_post and not self._search and (self._must_probe or self.pending > 0)
        if wants_hq and now >= self.pacing.due and not self._rescue_is_due(now):
            return self._send()
        hq_due = self.pacing.due if wants_hq else None
        if not self._wants_ccd() or exhausted:
            return Wait(hq_due)
        if now < self.reader.due:
            return Wait(min(self.reader.due, hq_due or self.reader.due))
        if self._search:
            return self.reader.ask(self._search.tail, now, unsent=True, patience=0)
        return self.reader.ask(self._tail, now, self.pending > 0, hq_due - now if hq_due else LONG_POLL)

    def _rescue_is_due(self, now: float) -> bool:
        """A stopping pod's backlog is read before it is sent, as HQ may be slower than the grace period."""
        reader = self.reader
        behind = reader.heard and not (self._tail.at_end or reader.trouble)
        at_risk = reader.source is Source.STOPPING and behind and not self.leaving
        return at_risk and now >= reader.due and self._wants_ccd()

    def _wants_ccd(self) -> bool:
        if self._tail.at_end and not (self.pending or self.pacing.trouble):
            self._allowance.release(self._name)
        else:
            self._allowance.hold(self._name, self._outbox.weight())
        return self.reader.can_read and (self._search is not None or self._may_read_on())

    def _may_read_on(self) -> bool:
        stalled = self.pacing.trouble is not None
        rescue = self.reader.source is Source.STOPPING
        # On resuming, HQ's position must be known before the reading can leave the checkpoint's conversation.
        if self._resuming and not (rescue and stalled):
            return False
        if self.pending and not self._allowance.has_room(rescue):
            return False
        has_room = self.pending < BUFFER_EVENTS or self._sheds
        return has_room or rescue

    def _send(self) -> Step:
        self._sent = []
        checkpoint = self.checkpoint
        if self._must_probe or not checkpoint.numbered:
            opening = hq.Event(sequence.PROBE_SEQ, moment(self.reader.window.opens), "system", PROBE_TEXT)
            return Post([opening] if self._probe_needs_event else [])
        if unredacted := self._outbox.unredacted():
            return Redact(unredacted)
        self._sent = self._outbox.batch(self.pacing.budget)
        shift = checkpoint.shift or 0
        if self._sent[-1].position + shift > hq.MAX_SEQ:
            self.stop(Trouble(Cause.SEQUENCE_EXHAUSTED, "its sequence numbers are used up"))
            return Wait(0)
        return Post(
            [
                hq.Event(x.position + shift, moment(x.at), HQ_KINDS[x.event.kind], x.text or "")
                for x in self._sent
            ]
        )

    def _count_the_rest(self, now: float) -> Step:
        self._drop(self.pending, "dropped_superseded" if self.superseded else "dropped_refused")
        if self.reader.can_read and not self.reader.trouble and not self._counted_to_end:
            return self.reader.ask(self._tail, now, unsent=False, patience=0)
        return Done() if self._counted_to_end or self.reader.complete else self._finish()

    def _finish(self) -> Done:
        if not self.reader.complete:
            self._doubt(_UNREAD_END)
        return Done()

    # What came of it

    def read(self, page: Page, now: float) -> None:
        if self._search:
            self._continue_search(self._search, page, now)
            return
        if self._lost_pod and page.session != self._tail.place.cursor.session:
            self._doubt(_UNREAD_END)
        self._lost_pod = False
        self._outbox.add(self.reader.receive(self._tail, page, now))
        self._counted_to_end |= self.stopped is not None and self._tail.at_end
        if self._counted_to_end and page.withheld:
            self._doubt(_UNREAD_END)
        if self._sheds and self.pending > BUFFER_EVENTS:
            self._drop(self.pending - BUFFER_EVENTS, "dropped_buffer")

    def read_failed(self, trouble: Trouble, now: float) -> None:
        self.reader.fail(trouble, now, begun=bool(self._tail.place.cursor.session))

    def redacted(self, entries: list[Entry], texts: list[str]) -> None:
        for entry, text in zip(entries, texts, strict=True):
            entry.text = text

    def saved(self) -> None:
        self._unsaved_segment = False

    def posted(self, receipt: hq.Receipt) -> None:
        sent, in_doubt = self._sent, self._failed_sends > 0
        if not sent:
            self._must_probe = self._resuming = False
            if not self.pending:
                self.pacing.recover()
            self._reconcile(receipt.last_seq)
            return
        self.pacing.recover()
        self.pacing.grow()
        self._failed_sends = 0
        last_sent = sent[-1].position + (self.checkpoint.shift or 0)
        if receipt.last_seq > last_sent and not receipt.stored and not in_doubt:
            self._reconcile(receipt.last_seq)
            return
        if not receipt.stored and not sequence.follows_closely(receipt.last_seq, last_sent):
            self._doubt("another writer got ahead at HQ while a reply was lost")
        stored = min(max(receipt.stored, 0), len(sent))
        self.results.update(posted=stored, skipped_by_hq=len(sent) - stored)
        self._outbox.settle(len(sent), posted=True)

    def post_failed(self, trouble: Trouble, now: float) -> None:
        sent = self._sent
        if trouble.status == 409:
            self.stop(trouble)
        elif trouble.status in _SPLIT_ON and sent:
            self._split(sent, trouble)
        elif trouble.status in _SPLIT_ON and not self._probe_needs_event:
            # The fixed event goes only to an item that is about to get events, or has some.
            self._probe_needs_event = True
            self._must_probe = self._resuming or self.pending > 0
        else:
            self.pacing.back_off(trouble, now)
            self._must_probe |= trouble.cause is Cause.HQ_REFUSED
            if sent and trouble.cause is Cause.HQ_UNREACHABLE:
                self._failed_sends += 1
                if self.drop_oldest and self._failed_sends > RESENDS:
                    self._drop(len(sent), "dropped_retries")
                    self._failed_sends = 0

    def _split(self, sent: list[Entry], trouble: Trouble) -> None:
        if len(sent) > 1:
            self.pacing.shrink(sum(sizes(sent)))
        elif sent[0] is self._suspect:
            self._drop(1, "dropped_too_large" if trouble.status == 413 else "dropped_refused")
        else:
            # An HQ that refuses everything must not cost every event: it has to accept a probe first.
            self._suspect, self._must_probe = sent[0], True
            self.pacing.shrink(sum(sizes(sent)))

    # Agreeing with HQ on where things stand

    def _reconcile(self, last_seq: int) -> None:
        checkpoint = self.checkpoint
        known = max(checkpoint.last_seq, self._foreign_seq, sequence.PROBE_SEQ)
        if last_seq > known and not self._predecessor_wrote(last_seq):
            if not self._settle_through(last_seq):
                self._search = Search(checkpoint, last_seq)
                self.reader.start_over()
        elif self.pending and not checkpoint.numbered:
            shift = self._inherited_shift(last_seq)
            if shift is None:
                shift = sequence.next_shift(last_seq, checkpoint.shift)
            self._outbox.checkpoint = replace(
                checkpoint, shift=shift, numbered=True, last_seq=max(shift, last_seq)
            )
            self._unsaved_segment = True

    def _settle_through(self, last_seq: int) -> bool:
        """Spares a search when HQ's last event is among the pending ones."""
        if self.checkpoint.numbered:
            wanted = last_seq - (self.checkpoint.shift or 0)
            for count, entry in enumerate(self._outbox.segment(), 1):
                if entry.position == wanted:
                    self.results["skipped_by_hq"] += count
                    self._outbox.settle(count, posted=True)
                    return True
        return False

    def _continue_search(self, search: Search, page: Page, now: float) -> None:
        search.walk(self.reader.receive(search.tail, page, now))
        self.reader.start_over()
        if not (search.certain or search.tail.at_end):
            return
        self._search = None
        before = self.checkpoint
        if search.found:
            self.results["skipped_resume"] += search.found.posted - before.posted
            self._outbox, self._tail = Outbox(search.found), Tail(search.found.place)
            self._unsaved_segment = search.found.shift != before.shift
        elif self.superseded:
            self.stop(Trouble(Cause.HQ_REFUSED, "a later claim has written to the item", 409))
        else:
            self._foreign_seq = search.last_seq
            self._outbox.checkpoint = replace(before, numbered=False)

    def _predecessor_wrote(self, last_seq: int) -> bool:
        if not self.predecessor or self.checkpoint.shift is not None:
            return False
        theirs, finished = self.predecessor
        return last_seq <= theirs.last_seq or (
            not finished and theirs.numbered and sequence.follows_closely(last_seq, theirs.last_seq)
        )

    def _inherited_shift(self, last_seq: int) -> int | None:
        """A claim that goes on in the same conversation as the one before it keeps that segment."""
        if not self.predecessor or self.checkpoint.shift is not None:
            return None
        theirs, finished = self.predecessor
        same = (
            finished
            and theirs.numbered
            and theirs.place.cursor.session == self.checkpoint.place.cursor.session
        )
        first_seq = self._outbox.segment(1)[0].position + (theirs.shift or 0)
        return theirs.shift if same and first_seq > max(last_seq, theirs.last_seq) else None

    def _drop(self, count: int, result: str) -> None:
        if count:
            self.results[result] += count
            self._outbox.settle(count, posted=False)

    def _doubt(self, why: str) -> None:
        self._outbox.checkpoint = replace(self.checkpoint, doubt=why)
