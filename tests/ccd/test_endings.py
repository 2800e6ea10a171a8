"""What the ccd holds back when a claim ends, through the real process and the forwarder's core."""

import os
import secrets
import time
from random import Random

import msgspec
import pytest

from officer_operator.forward.allowance import Allowance
from officer_operator.forward.ccd_client import is_sound
from officer_operator.forward.checkpoint import Checkpoint
from officer_operator.forward.core import Forwarder
from officer_operator.forward.reader import DRAIN_PATIENCE, WITHHELD_PATIENCE, Source
from officer_operator.forward.render import render
from officer_operator.forward.steps import Cause, Done, Post, Read, Redact, Save, Trouble, Wait
from officer_operator.forward.window import Window
from officer_operator.redact import Redactor
from officer_operator.wire.ccd import Page
from officer_operator.wire.hq import Receipt
from tests.support.commands import eventually
from tests.support.transcripts import START, UNSEEN, Claude, Grok, OpenCode

OPENS, CLOSES = START + 60_000, START + 120_000
FOREVER = ("--grace-seconds", "600")


class Claim:
    """Its clock jumps over the forwarder's waits, and stands still while the ccd takes its time."""

    def __init__(self, ccd, closes=CLOSES):
        self.ccd, self.window, self.now, self.events = ccd, Window(OPENS, closes), CLOSES / 1000, []
        self.restart()

    def restart(self, checkpoint=None):
        checkpoint = checkpoint or Checkpoint()
        self.core = Forwarder("claim", checkpoint, self.window, self.now, Random(1), Allowance())
        self.core.can_post = True
        self.core.reader.set_source(Source.LIVE)

    @property
    def texts(self):
        return [event.text for event in self.events]

    def close(self):
        self.window = Window(OPENS, CLOSES)
        self.core.set_window(self.window, self.now)

    def run(self, seconds):
        """Whether it ended within that time."""
        deadline = self.now + seconds
        while self.now < deadline:
            match self.core.next(self.now):
                case Done():
                    return True
                case Read(query):
                    self._read(query)
                case Redact(entries):
                    self.core.redacted(entries, render([entry.event for entry in entries], Redactor()))
                case Save():
                    self.core.saved()
                case Post(events):
                    new = [event for event in events if not self.events or event.seq > self.events[-1].seq]
                    self.events += new
                    self.core.posted(Receipt(len(new), self.events[-1].seq if self.events else 0))
                case Wait(until):
                    self.now = until
        return False

    def _read(self, query):
        answer = self.ccd.get(**msgspec.to_builtins(query) | {"wait": 0})
        if answer.status_code == 503:
            self.core.read_failed(Trouble(Cause.NO_TRANSCRIPT, ""), self.now)
            return
        page = msgspec.json.decode(answer.content, type=Page)
        assert is_sound(page, query)
        self.now += 0 if page.lines else min(query.wait, 1)
        self.core.read(page, self.now)

    def finish(self):
        """What HQ has of a claim that ends promptly and without doubt."""
        assert self.run(5)
        assert self.core.checkpoint.doubt == ""
        return self.texts


def launch(home, number, *texts, at=OPENS):
    agent = Claude(start=at)
    agent.record_file = agent.mark_live(home, UNSEEN + number, started=int(time.time() * 1000) + 1)
    for text in texts:
        agent.write(home, agent.prompt(text))
    return agent


def after_a_kill(home, start, *before, at=OPENS):
    killed = launch(home, 0, *before, at=START)
    ccd = start(*FOREVER)
    launch(home, 1, "work", at=at)
    return killed, ccd


@pytest.mark.parametrize("before", [["before the kill"], []])
def test_a_claim_waits_for_the_successor_of_a_killed_cli(home, start, before):
    killed, ccd = after_a_kill(home, start, *before)
    claim = Claim(ccd)

    assert not claim.run(DRAIN_PATIENCE + 10)
    killed.record_file.unlink()

    assert claim.finish() == ["work"]


def test_a_claim_that_gives_up_waiting_is_in_doubt(home, start):
    claim = Claim(after_a_kill(home, start, "before the kill")[1])

    assert claim.run(WITHHELD_PATIENCE + 10)
    assert claim.core.checkpoint.doubt


def test_a_stopping_ccd_stays_for_a_claim_that_waits(home, start):
    _, ccd = after_a_kill(home, start, "before the kill")
    claim = Claim(ccd)
    assert not claim.run(10)

    ccd.terminate()
    probe = ccd.reader("probe")
    eventually(lambda: probe.read(wait=60).final)

    assert claim.finish() == ["work"]


def test_a_successor_that_began_after_the_claim_does_not_hold_it_up(home, start):
    assert Claim(after_a_kill(home, start, "before the kill", at=CLOSES)[1]).finish() == []


def test_a_second_cli_beside_the_primary_does_not_hold_a_claim_up(home, start):
    primary = launch(home, 0, "one")
    ccd = start()
    second = launch(home, 1, "second CLI")
    ccd.page()
    for seconds, (agent, text) in enumerate([(primary, "two"), (second, "second CLI again")], 1):
        os.utime(agent.write(home, agent.prompt(text)), (time.time() + seconds,) * 2)

    assert Claim(ccd).finish() == ["one", "two"]


def unfinished_grok(home, text="half a repl"):
    agent = Grok(start=OPENS)
    agent.write(home, agent.prompt("go"), agent.reply(text)[0])
    return agent


def unfinished_opencode(home):
    agent = OpenCode(home, start=OPENS)
    agent.prompt("go")
    agent.open = message = agent.message("assistant")
    running = {"status": "running", "input": {"command": "slow"}}
    agent.slow = agent.part(message, "tool", tool="bash", state=running)
    done = {"status": "completed", "input": {"command": "fast"}, "output": "2"}
    agent.part(message, "tool", tool="bash", state=done)
    return agent


UNFINISHED = pytest.mark.parametrize(
    ("write", "expected"),
    [
        (unfinished_grok, ["go", "half a repl…"]),
        (unfinished_opencode, ["go", "bash: slow", "bash: fast", "2"]),
    ],
)


@UNFINISHED
def test_unfinished_lines_arrive_once_when_the_claim_ends(home, start, write, expected):
    claim = Claim(start(harness=write(home).harness), closes=None)
    claim.run(5)
    assert claim.texts == ["go"]
    saved = claim.core.checkpoint

    claim.close()
    assert claim.finish() == expected
    for checkpoint in (claim.core.checkpoint, saved, None):
        claim.restart(checkpoint)
        assert claim.finish() == expected


@UNFINISHED
def test_unfinished_lines_arrive_before_the_ccd_stops(home, start, write, expected):
    ccd = start(*FOREVER, harness=write(home).harness)
    claim = Claim(ccd, closes=None)
    claim.run(5)

    ccd.terminate()
    eventually(lambda: claim.run(0.01) or claim.core.reader.has_tail)

    assert claim.texts == expected
    assert ccd.process.wait(60) == 0


@UNFINISHED
def test_unfinished_lines_arrive_before_the_next_conversation(home, start, write, expected):
    harness = write(home).harness
    ccd = start(harness=harness)
    claim = Claim(ccd, closes=None)
    claim.run(5)
    if harness == "grok":
        successor = Grok(start=OPENS + 30_000)
        successor.write(home, successor.prompt("next"))
    else:
        (successor := OpenCode(home, start=OPENS + 30_000)).prompt("next")
    eventually(lambda: ccd.page().session == successor.session)

    claim.close()
    assert claim.finish() == [*expected, "next"]


def test_a_reply_that_goes_on_after_another_conversation_arrives_once(home, start):
    agent = unfinished_grok(home, "First half.")
    ccd = start(harness="grok")
    claim = Claim(ccd, closes=None)
    other = Grok(start=OPENS + 10_000)
    claim.run(3)
    other.write(home, other.prompt("other"))
    eventually(lambda: claim.run(3) or "other" in claim.texts)
    agent.write(home, agent.reply(" Second half.", at=OPENS + 20_000))
    eventually(lambda: ccd.page().session == agent.session)

    claim.close()
    assert claim.finish() == ["go", "other", "First half. Second half."]


def test_a_call_that_ends_after_the_ccd_was_restarted_still_gives_its_result(home, start):
    agent = unfinished_opencode(home)
    claim = Claim(start(*FOREVER, harness="opencode"), closes=None)
    claim.run(5)
    claim.ccd.terminate()
    eventually(lambda: claim.run(0.01) or claim.core.reader.has_tail)
    agent.change(
        "part", agent.slow, state={"status": "completed", "output": "1", "time": {"end": CLOSES - 1}}
    )

    claim.ccd = start(harness="opencode")
    claim.close()

    assert claim.finish() == ["go", "bash: slow", "bash: fast", "2", "bash: slow", "1"]


def test_a_secret_that_a_reply_breaks_off_in_is_masked(home, start):
    half = f"Zq{secrets.token_hex(8)}X7"
    unfinished_grok(home, f"it is {half}")

    _, reply = Claim(start(harness="grok")).finish()

    assert reply.startswith("it is ") and half[:6] not in reply


def test_a_reader_that_names_no_end_is_answered_as_ever(home, start):
    unfinished_grok(home)
    ccd = start(harness="grok")

    assert ccd.reader(leaving=True).catch_up() == ccd.reader("", until=CLOSES).catch_up() == ["go"]
