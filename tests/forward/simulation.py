"""A seeded world for the forwarder's core: an agent, a ccd, an HQ and a status field, all unreliable."""

from collections import Counter
from random import Random

import msgspec

from officer_operator.forward.allowance import Allowance
from officer_operator.forward.ccd_client import is_sound
from officer_operator.forward.checkpoint import Checkpoint
from officer_operator.forward.core import PROBE_TEXT, Forwarder
from officer_operator.forward.reader import Source
from officer_operator.forward.steps import Cause, Done, Post, Read, Redact, Save, Trouble, Wait
from officer_operator.forward.window import Window
from officer_operator.transcript.events import Event, Line
from officer_operator.wire.ccd import Page
from officer_operator.wire.hq import Receipt

EPOCH = 1_800_000_000.0


class Ccd:
    """Ours finishes each conversation before the next. A plain one knows only the primary."""

    def __init__(self, random, ours):
        self.random, self.ours = random, ours
        self.files, self.turns, self.replacements = {}, [], Counter()

    def size(self, session):
        return self.files[session][-1].end if self.files[session] else 0

    def fingerprint(self, session, offset):
        return f"{offset}/{self.replacements[session]}"

    def read(self, query):
        session, after, restarted = query.session, query.after, False
        if session not in self.files:
            session, restarted = self.turns[0] if self.ours else self.turns[-1], True
        elif self.ours and query.fingerprint and query.fingerprint != self.fingerprint(session, after):
            restarted = True
        elif session != self.turns[-1] and (not self.ours or after == self.size(session)):
            last_turn = len(self.turns) - self.turns[::-1].index(session)
            session, restarted = self.turns[last_turn if self.ours else -1], True
        restarted |= after > self.size(session)
        after = 0 if restarted else after
        lines = [line for line in self.files[session] if line.end > after][
            : self.random.choice([1, 3, 50, 400])
        ]
        end = lines[-1].end if lines else after
        if not self.ours:
            return Page(session, end, lines)
        more = end < self.size(session) or session != self.turns[-1]
        return Page(session, end, lines, self.fingerprint(session, end), restarted, more=more)


class Hq:
    def __init__(self, random):
        self.events, self.takes_empty_probe = [], random.random() < 0.8
        self.most_events = random.choice([100, 100, 7])

    def post(self, events):
        if not events and not self.takes_empty_probe:
            return Trouble(Cause.HQ_REFUSED, "", 400)
        if len(events) > self.most_events:
            return Trouble(Cause.HQ_REFUSED, "", 413)
        assert [event.seq for event in events] == sorted({event.seq for event in events})
        new = [event for event in events if not self.events or event.seq > self.events[-1].seq]
        self.events += new
        return Receipt(len(new), self.events[-1].seq if self.events else 0)


class Simulation:
    """`expected` is what must be at HQ in the end, in order."""

    def __init__(self, seed):
        self.random = random = Random(seed)
        self.now, self.written = EPOCH, 0
        self.ccd, self.hq = Ccd(random, ours=random.random() < 0.6), Hq(random)
        self.uniform_lines = random.random() < 0.5  # so that offsets in different files coincide
        self.window = Window(self.milliseconds + 60_000)
        self.expected, self.untimed, self.inside, self.late = [], {}, {}, []
        self.status, self.saved_at, self.forwarder = None, 0, None
        self.may_lose_status = random.random() < 0.3
        self.switch("s0")
        self.write(random.randrange(1, 30))
        self.now += 61

    @property
    def milliseconds(self):
        return int(self.now * 1000)

    def run(self, steps=150):
        for _ in range(steps):
            self.disturb()
            self.step(faulty=True)
        self.now += 0.01
        self.window = Window(self.window.opens, closes=self.milliseconds)
        self.write(5)
        for _ in range(20_000):
            if self.step(faulty=self.random.random() < 0.2):
                break
        else:
            raise AssertionError("the claim never finished")
        self.land(len(self.late))
        return [event.text for event in self.hq.events if event.text != PROBE_TEXT]

    # The agent

    def write(self, count, timed=False):
        session = self.ccd.turns[-1]
        for _ in range(count):
            self.now += self.random.choice([0, 0, 0.002, 0.3])
            texts = [f"event {self.written + index}" for index in range(self.random.choice([1, 1, 1, 3]))]
            self.written += len(texts)
            at = (
                self.milliseconds
                if timed or self.random.random() < 0.9 or not self.ccd.files[session]
                else None
            )
            length = 256 if self.uniform_lines else self.random.randrange(100, 5000)
            events = [Event("injected"), *(Event("text", text) for text in texts)]
            self.ccd.files[session].append(Line(self.ccd.size(session) + length, at, events))
            if at is None:
                self.untimed[session] += texts if self.inside[session] else []
                continue
            self.inside[session] = self.window.opens <= at < (self.window.closes or at + 1)
            self.expected += self.untimed[session] + texts if self.inside[session] else []
            self.untimed[session] = []

    def switch(self, session):
        self.ccd.turns.append(session)
        for table, empty in ((self.ccd.files, []), (self.untimed, []), (self.inside, False)):
            table.setdefault(session, empty)

    def replace_file(self):
        """Keeps the newer lines, at other offsets."""
        session = self.ccd.turns[-1]
        self.now += 0.002
        self.write(1, timed=True)
        self.ccd.replacements[session] += 1
        kept = self.ccd.files[session][self.random.randrange(len(self.ccd.files[session])) :]
        while len(kept) < len(self.ccd.files[session]) and (
            kept[0].at is None or any(x.at == kept[0].at for x in self.ccd.files[session][: -len(kept)])
        ):
            kept = self.ccd.files[session][-len(kept) - 1 :]
        self.ccd.files[session] = [
            Line(77 * self.ccd.replacements[session] + 301 * index, x.at, x.events)
            for index, x in enumerate(kept, 1)
        ]

    def come_to_rest(self):
        """Until HQ has everything, and the saved checkpoint says so."""
        session = self.ccd.turns[-1]
        while True:
            self.step(faulty=False)
            self.land(1)
            cursor = self.forwarder._tail.place.cursor
            read_all = (cursor.session, cursor.offset) == (session, self.ccd.size(session))
            if read_all and not (self.forwarder.pending or self.late or self.forwarder._search):
                return self.save()

    def disturb(self):
        """Leaves out what the contract cannot survive, such as a plain ccd's switch with lines unread."""
        roll, random, turns = self.random.random(), self.random, self.ccd.turns
        if roll < 0.25:
            self.write(random.choice([1, 1, 1, 1, 2, 2, 5, 5, 9, 90]))
        elif roll < 0.27:
            if not self.ccd.ours:
                self.come_to_rest()
            self.switch(f"s{len(turns)}")
            self.write(1)
        elif roll < 0.29 and not self.may_lose_status:
            self.write(1, timed=True)
            self.come_to_rest()
            if (session := random.choice(turns)) != turns[-1]:
                self.switch(session)
                self.write(1)
            else:
                self.replace_file()
        elif roll < 0.36:
            self.now += random.random()
        elif roll < 0.41:
            self.forwarder = None
            if self.may_lose_status and random.random() < 0.3 and not self.late and not self.uniform_lines:
                self.status = None
        elif roll < 0.5:
            self.land(1)

    def land(self, count):
        for _ in range(min(count, len(self.late))):
            self.hq.post(self.late.pop(self.random.randrange(len(self.late))))

    # The operator

    def step(self, faulty):
        """True once the claim is done."""
        random = self.random
        if not self.forwarder:
            self.forwarder = Forwarder(
                "reader", Checkpoint.from_status(self.status), self.window, self.now, random, Allowance()
            )
            self.forwarder.can_post = True
            self.forwarder.reader.set_source(random.choice([Source.LIVE, Source.LIVE, Source.STOPPING]))
        forwarder, fault = self.forwarder, faulty and random.random() < 0.2
        forwarder.set_window(self.window, self.now)
        if random.random() < 0.15:
            self.save()
        self.now += 0.001
        match forwarder.next(self.now):
            case Done():
                return True
            case Wait(until):
                self.now = max(self.now, until)
            case Read(query) if not fault:
                page = self.ccd.read(query)
                assert is_sound(page, query)
                forwarder.read(page, self.now)
                self.now += 0 if page.lines else min(query.wait, 1)
            case Read():
                forwarder.read_failed(Trouble(Cause.CCD_UNREACHABLE, ""), self.now)
            case Redact(entries):
                if fault:  # a Secret changes while the driver waits for the redactor
                    forwarder.forget_redactions()
                forwarder.redacted(entries, [entry.event.text for entry in entries])
            case Save():
                if not fault or random.random() < 0.5:
                    self.save()
                forwarder.saved()
                self.forwarder = None if fault else forwarder
            case Post(events):
                self.post(events, fault)
        return False

    def save(self):
        self.status = msgspec.json.decode(msgspec.json.encode(self.forwarder.checkpoint.to_status()))

    def post(self, events, fault):
        fate = self.random.choice(["lost", "reply lost", "late", "crash", "401"]) if fault else "fine"
        answer = self.hq.post(events) if fate in ("fine", "reply lost", "crash") else None
        if fate == "late":
            self.late.append(events)
        if fate == "crash":
            self.forwarder = None
        elif fate == "401":
            self.forwarder.post_failed(Trouble(Cause.HQ_REFUSED, "", 401), self.now)
        elif fate != "fine":
            self.forwarder.post_failed(Trouble(Cause.HQ_UNREACHABLE, ""), self.now)
        elif isinstance(answer, Trouble):
            self.forwarder.post_failed(answer, self.now)
        else:
            self.forwarder.posted(answer)
