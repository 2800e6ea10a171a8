"""Guards whose absence the tests of whole deliveries would not show."""

import asyncio
import secrets
from types import SimpleNamespace

from officer_operator.forward.checkpoint import Place
from officer_operator.forward.driver import Driver
from officer_operator.forward.render import render
from officer_operator.forward.steps import Cause
from officer_operator.forward.tail import Entry, Tail
from officer_operator.forward.window import Window
from officer_operator.redact import Redactor
from officer_operator.transcript import events
from officer_operator.transcript.events import Event, Line
from officer_operator.wire.ccd import Page
from tests.forward.test_answers import Rig


def test_a_secret_is_masked_before_the_cut_and_in_a_tools_name():
    secret = f"Q{secrets.token_hex(20)}"
    texts = [Event(events.TEXT, f"{'x ' * half}{secret} {'y ' * 99}") for half in range(4060, 4096)]
    rendered = render([*texts, Event(events.TOOL_CALL, tool=secret, target="it")], Redactor(values=[secret]))
    assert [text[-60:] for text in rendered if "Q" in text] == []
    assert rendered[-1] == "[redacted:value]: it"


def test_when_redaction_fails_nothing_is_sent():
    class Broken:
        def redact_all(self, texts):
            raise MemoryError

    async def redactor():
        return Broken()

    async def post(item, batch):
        raise AssertionError("it was sent")

    rig = Rig(3)
    rig.next_batch()
    rig.core.forget_redactions()
    driver = Driver(rig.core, SimpleNamespace(redactor=redactor, note_step=lambda: None), "instance", 1)
    driver.hq = SimpleNamespace(post=post)
    driver.leave()

    assert not asyncio.run(driver.run())
    assert (rig.core.trouble.cause, rig.core.pending) == (Cause.REDACTION_FAILED, 3)


def test_a_secret_that_changes_during_redaction_blanks_no_event():
    rig = Rig(2)
    rig.next_batch()
    rig.core.read(Page("s", 30, [Line(30, 50_002, [Event(events.TEXT, "event 2")])], "print"), rig.now)
    step = rig.core.next(rig.now)
    rig.core.forget_redactions()
    rig.core.redacted(step.entries, ["event 2"])

    assert [event.text for event in rig.next_batch()] == ["event 0", "event 1", "event 2"]


def test_a_line_that_is_flushed_just_after_the_end_arrives():
    rig = Rig(1)
    rig.accept(rig.next_batch())
    rig.core.set_window(Window(1, closes=60_000), rig.now)
    for _ in range(3):
        rig.now += 0.5
        rig.core.next(rig.now)
        rig.core.read(Page("s", 10, [], "print"), rig.now)
    rig.lines.append(Line(20, 59_999, [Event(events.TEXT, "flushed late")]))

    assert [event.text for event in rig.next_batch() or ()] == ["flushed late"]


def test_an_untimed_line_before_the_windows_first_stays_away():
    lines = [Line(10 * n, at, [Event(events.TEXT, f"line {n}")]) for n, at in enumerate([5, None, 50], 1)]
    items = Tail(Place()).receive(Page("s", 30, lines, "print"), Window(20), now=100, recheck=False)
    assert [item.event.text for item in items if isinstance(item, Entry)] == ["line 3"]
