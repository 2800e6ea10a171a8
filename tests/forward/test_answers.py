"""What the core does with each of HQ's answers."""

from random import Random

import msgspec
import pytest

from officer_operator.forward.allowance import PAGES_BYTES, READ_AHEAD_BYTES, RESCUE_BYTES, Allowance
from officer_operator.forward.checkpoint import Checkpoint
from officer_operator.forward.core import Forwarder
from officer_operator.forward.reader import Source
from officer_operator.forward.sequence import SHIFT_STEP, next_shift
from officer_operator.forward.steps import Cause, Done, Post, Read, Redact, Save, Trouble, Wait
from officer_operator.forward.window import Window
from officer_operator.transcript.events import Event, Line
from officer_operator.wire.ccd import Page
from officer_operator.wire.hq import MAX_SEQ, Receipt

OUTAGE = Trouble(Cause.HQ_UNREACHABLE, "status 503", 503)


def refusal(status):
    return Trouble(Cause.HQ_REFUSED, f"status {status}", status)


class Rig:
    """A core over a fixed transcript. The test plays HQ."""

    def __init__(self, count, drop_oldest=False, allowance=None, name="reader", text="event"):
        self.now, self.saves, self.last_seq = 100.0, [], 0
        self.lines = [Line(10 * (n + 1), 50_000 + n, [Event("text", f"{text} {n}")]) for n in range(count)]
        self.core = Forwarder(name, Checkpoint(), Window(1), self.now, Random(1), allowance or Allowance())
        self.core.can_post, self.core.drop_oldest = True, drop_oldest
        self.core.reader.set_source(Source.LIVE)

    def next_post(self):
        """None once the claim is done."""
        while True:
            match self.core.next(self.now):
                case Post(events):
                    return events
                case Done():
                    return None
                case Read(query):
                    lines = [line for line in self.lines if line.end > query.after][:200]
                    end = lines[-1].end if lines else query.after
                    self.now += 0 if lines else query.wait
                    self.core.read(Page("s", end, lines, "print", more=end < self.lines[-1].end), self.now)
                case Redact(entries):
                    self.core.redacted(entries, [entry.event.text for entry in entries])
                case Save():
                    self.saves.append(self.core.checkpoint)
                    self.core.saved()
                case Wait(until):
                    self.now = max(self.now, until)

    def accept(self, events):
        new = [event for event in events if event.seq > self.last_seq]
        self.last_seq = max([self.last_seq, *(event.seq for event in events)])
        self.core.posted(Receipt(len(new), self.last_seq))

    def next_batch(self):
        while (events := self.next_post()) == []:
            self.accept([])
        return events

    def fail(self, trouble):
        self.core.post_failed(trouble, self.now)


def test_the_shift_is_saved_before_the_first_event_and_the_cursor_waits_for_hq():
    rig = Rig(250)
    batch = rig.next_batch()
    assert [(save.shift, save.posted, save.place.cursor.offset) for save in rig.saves] == [(0, 0, 0)]
    assert (len(batch), rig.core.checkpoint.place.through) == (100, 0)
    rig.accept(batch)
    assert (rig.core.checkpoint.posted, rig.core.checkpoint.last_seq) == (100, batch[-1].seq)


def test_an_outage_backs_off_from_2_to_60_seconds_with_the_same_batch_and_a_bounded_buffer():
    rig, waits = Rig(5000), []
    first = rig.next_batch()
    for _ in range(9):
        failed_at = rig.now
        rig.fail(OUTAGE)
        assert rig.next_post() == first
        waits.append(rig.now - failed_at)
    assert all(
        least <= wait <= least * 1.25 + 0.1
        for least, wait in zip([2, 4, 8, 16, 32, 48, 48], waits, strict=False)
    )
    assert len(set(waits[5:])) == 4
    assert (rig.core.pending, rig.core.checkpoint.dropped) == (1000, 0)


def test_drop_oldest_gives_a_batch_up_after_five_resends():
    rig = Rig(150, drop_oldest=True)
    for _ in range(6):
        assert rig.next_batch()[0].text == "event 0"
        rig.fail(OUTAGE)
    assert rig.next_batch()[0].text == "event 100"
    assert rig.core.results == {"dropped_retries": 100}


def test_drop_oldest_drops_nothing_of_a_backlog_while_hq_keeps_up():
    rig = Rig(3000, drop_oldest=True)
    for _ in range(30):
        rig.accept(rig.next_batch())
    assert rig.core.results == {"posted": 3000, "skipped_by_hq": 0}


@pytest.mark.parametrize(("status", "result"), [(400, "dropped_refused"), (413, "dropped_too_large")])
def test_a_single_event_is_dropped_only_if_refused_twice_around_an_accepted_probe(status, result):
    rig = Rig(1)
    rig.next_batch()
    rig.fail(refusal(status))
    assert rig.next_post() == []
    rig.accept([])
    assert rig.core.checkpoint.dropped == 0
    assert len(rig.next_post()) == 1
    rig.fail(refusal(status))
    assert rig.core.results == {result: 1}


def test_an_hq_that_refuses_everything_costs_no_event():
    rig = Rig(40)
    rig.next_batch()
    for _ in range(100):
        rig.fail(refusal(400))
        rig.next_post()
    assert (rig.core.pending, rig.core.checkpoint.dropped, rig.core.trouble.cause) == (
        40,
        0,
        Cause.HQ_REFUSED,
    )


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_refusal_keeps_the_cursor_and_only_probes_until_hq_relents(status):
    rig = Rig(3)
    batch = rig.next_batch()
    for _ in range(8):
        rig.fail(refusal(status))
        assert rig.next_post() == []
    rig.accept([])
    assert rig.next_post() == batch


def test_409_stops_for_good_and_counts_what_was_not_even_read():
    rig = Rig(2500)
    rig.accept(rig.next_batch())
    rig.next_batch()
    rig.fail(refusal(409))
    assert rig.next_post() is None
    assert (rig.core.checkpoint.posted, rig.core.checkpoint.dropped) == (100, 2400)


def test_a_first_send_that_hq_skips_for_another_writer_is_renumbered_above_it():
    rig = Rig(3)
    batch = rig.next_batch()
    rig.last_seq = 5 * SHIFT_STEP + 12345
    rig.accept(batch)
    again = rig.next_batch()
    assert [event.seq - 7 * SHIFT_STEP for event in again] == [event.seq for event in batch]


def test_a_resend_is_never_renumbered_and_the_doubt_shows():
    rig = Rig(3)
    rig.next_batch()
    rig.fail(OUTAGE)
    rig.last_seq = 5 * SHIFT_STEP
    rig.accept(rig.next_post())
    assert (rig.core.pending, rig.core.checkpoint.shift) == (0, 0)
    assert "another writer" in rig.core.checkpoint.doubt


def test_no_seq_passes_what_a_double_can_hold():
    rig = Rig(3)
    rig.last_seq = MAX_SEQ - 5
    assert rig.next_batch() is None
    assert (rig.core.stopped.cause, rig.core.checkpoint.dropped) == (Cause.SEQUENCE_EXHAUSTED, 3)


@pytest.mark.parametrize(
    ("last_seq", "previous", "steps"),
    [(0, None, 0), (1, None, 0), (32768, None, 2), (0, 0, 1), (SHIFT_STEP, 0, 2), (5, 4 * SHIFT_STEP, 5)],
)
def test_a_new_shift_is_a_whole_step_above_all_that_is_known(last_seq, previous, steps):
    assert next_shift(last_seq, previous) == steps * SHIFT_STEP


def test_the_first_stored_form_of_a_checkpoint_still_opens():
    stored = {
        "version": 1,
        "revision": 7,
        "shift": 0,
        "numbered": True,
        "lastSeq": 655360,
        "posted": 2,
        "place": {
            "cursor": {
                "session": "s",
                "offset": 20,
                "fingerprint": "f",
                "anchor": {"readFrom": 10, "end": 20, "at": 5},
            },
            "through": 655360,
            "insideAt": 5,
            "newest": {"at": 5, "lines": 1},
            "opening": 99,
            "earlier": [{"session": "r", "newest": {"at": 3, "lines": 2}, "opening": 98}],
        },
    }
    assert Checkpoint.from_status(stored).to_status() | {"revision": 7} == stored
    assert Checkpoint.from_status({"place": "damaged"}) == Checkpoint()


def sit_out_an_outage(rig):
    for _ in range(4):
        rig.next_post()
        rig.fail(OUTAGE)


def send_all(rig):
    texts = []
    while len(texts) < len(rig.lines):
        msgspec.json.encode(batch := rig.next_batch())  # which makes a text take more memory
        rig.accept(batch)
        texts += [event.text for event in batch]
    assert texts == [line.events[0].text for line in rig.lines]


@pytest.mark.parametrize("hq", ["down", "slow"])
def test_a_stopping_pod_is_read_to_its_end_whatever_hq_does(hq):
    rig = Rig(5000)
    rig.core.reader.set_source(Source.STOPPING)
    sit_out_an_outage(rig) if hq == "down" else rig.next_batch()
    assert rig.core.pending == 5000

    rig.core.reader.set_source(Source.GONE)
    send_all(rig)


@pytest.mark.parametrize(
    ("source", "limit"), [(Source.LIVE, READ_AHEAD_BYTES), (Source.STOPPING, RESCUE_BYTES)]
)
def test_claims_that_wait_for_hq_share_one_allowance_of_memory(source, limit):
    shared, room = Allowance(), 1_000_000
    shared.hold("others", limit - room)
    rigs = [Rig(1000, allowance=shared, name=f"claim {n}", text="語" * 300) for n in range(10)]
    for rig in rigs:
        rig.core.reader.set_source(source)
        sit_out_an_outage(rig)
    assert shared.used >= limit
    assert [rig.core.pending for rig in rigs] == [800] + [200] * 9  # each gets one page in any case

    for rig in [Rig(3000, allowance=shared, name="another HQ's"), *rigs]:
        send_all(rig)
        rig.core.next(rig.now)
    assert shared.used == limit - room


def test_pages_shrink_while_many_claims_have_a_backlog():
    def first_read(rig):
        rig.accept(rig.next_post())
        return rig.core.next(rig.now).query.limit

    shared = Allowance()
    rigs = [Rig(10, allowance=shared, name=f"claim {n}") for n in range(100)]
    assert [first_read(rig) for rig in rigs] == [PAGES_BYTES // count for count in range(1, 101)]
    for rig in rigs:
        send_all(rig)
        rig.core.next(rig.now)
    assert first_read(Rig(10, allowance=shared)) == PAGES_BYTES


def test_a_claim_with_nothing_left_to_send_ends_although_the_allowance_is_used_up():
    rig = Rig(50, allowance=(shared := Allowance()))
    rig.next_batch()
    rig.fail(OUTAGE)
    shared.hold("others", READ_AHEAD_BYTES)
    rig.core.set_window(Window(1, 40_000), rig.now)
    assert rig.next_post() is None


def test_a_replica_that_leaves_sends_what_it_holds_of_a_stopping_pod():
    rig = Rig(5000)
    rig.accept(rig.next_batch())
    rig.core.reader.set_source(Source.STOPPING)
    assert isinstance(rig.core.next(rig.now), Read)
    rig.core.leaving = True
    assert isinstance(rig.core.next(rig.now), Post)


def test_drop_oldest_drops_nothing_while_redaction_is_held_up():
    rig = Rig(5000, drop_oldest=True)
    rig.accept(rig.next_batch())
    rig.core.pacing.back_off(Trouble(Cause.REDACTION_FAILED, ""), rig.now)
    rig.next_batch()
    assert (rig.core.pending, rig.core.checkpoint.dropped) == (1100, 0)
