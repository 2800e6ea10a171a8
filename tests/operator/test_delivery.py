"""Once, in order: HQ ends with exactly the expected events, behind our ccd and behind a plain one."""

import itertools
import threading
import time

from tests.support.cluster import now
from tests.support.commands import eventually
from tests.support.servers import Reply
from tests.support.transcripts import Claude, iso, jsonl


def numbered(prefix, count):
    return [f"{prefix} {number}" for number in range(count)]


def test_each_kind_of_event_arrives_with_its_seq_and_time(world, agent):
    claim, talk, at = world.claim(4711, agent), agent.conversation, now()
    records = [
        talk.prompt("Ship it", at=at),
        talk.reply("Building", at=at + 1),
        talk.call("Bash", {"command": "make"}, at=at + 2),
        talk.result("done", at=at + 3),
        talk.result("no such file", ok=False, at=at + 4),
    ]
    agent.write(records)

    world.expect(4711, ["Ship it", "Building", "Bash: make", "done", "[error] no such file"])
    events = world.hq.events["4711"]
    assert [event["kind"] for event in events] == [
        "user",
        "assistant",
        "tool_use",
        "tool_result",
        "tool_result",
    ]
    ends = itertools.accumulate(len(jsonl(record)) for record in records)
    assert [event["seq"] for event in events] == [end * 32768 for end in ends]
    assert events[2]["at"][:23] == iso(at + 2)[:23] or (at + 2) % 1000 == 0
    claim.wait_for("Forwarding")
    status = claim.finish()
    assert (status["phase"], status["events"]["posted"], status["events"]["dropped"]) == ("Finished", 5, 0)
    assert not claim.condition("PossiblyIncomplete")


def test_killing_the_operator_repeatedly_loses_and_repeats_nothing(world, agent, operator):
    claim, expected = world.claim(1, agent), []
    for lap in range(3):
        expected += agent.say(*numbered(f"lap {lap}", 700))
        eventually(lambda lap=lap: len(world.hq.texts(1)) > lap * 750)
        operator.kill()
        expected += agent.say(*numbered(f"down {lap}", 50))
        operator.start()

    assert claim.finish()["events"]["posted"] == len(expected)
    assert world.hq.texts(1) == expected


def test_sigterm_saves_the_checkpoint_and_exits_cleanly(world, agent, operator):
    claim = world.claim(1, agent)
    world.expect(1, agent.say(*numbered("line", 30)))

    assert operator.terminate() == 0
    assert claim.status["events"]["posted"] == 30


def test_a_pod_that_is_deleted_while_hq_is_down_hands_over_more_than_a_buffer(world, agent, operator):
    claim = world.claim(1, agent)
    world.expect(1, expected := agent.say("before"))
    world.hq.stop()
    expected += agent.say(*(f"line {number}" for number in range(5000)))
    claim.wait_for("HQUnreachable")

    agent.pod.patch_metadata(finalizers=["example.com/kubelet"])
    agent.pod.delete()
    eventually(lambda: operator.metric("muster_officer_pending_events") >= 5000)
    (agent.sidecar or agent.plain).stop()
    agent.pod.patch_metadata(finalizers=None)
    world.hq.start()
    world.expect(1, expected)


def test_an_outage_of_hq_only_delays_5000_events(world, agent):
    claim = world.claim(1, agent)
    world.expect(1, first := agent.say("first"))
    world.hq.stop()
    later = agent.say(*numbered("line", 5000))
    claim.wait_for("HQUnreachable")
    world.hq.start()

    world.expect(1, first + later)
    assert claim.finish()["events"] == {"posted": 5001, "dropped": 0, "unreadable": 0, "pending": 0}


def test_a_batch_that_was_stored_before_a_500_is_not_renumbered(world, agent, operator):
    skipped, failures = operator.events("skipped_by_hq"), [Reply(500), None]

    def store_then_fail(batch, store):
        reply = store()
        return failures.pop() if batch["events"] and failures else reply

    world.hq.intercept = store_then_fail
    claim = world.claim(1, agent)
    expected = agent.say(*numbered("line", 150))

    assert claim.finish()["events"]["posted"] == 150
    assert world.hq.texts(1) == expected
    assert operator.events("skipped_by_hq") - skipped == 100


def test_413_splits_batches_and_drops_only_the_event_that_never_fits(world, agent, operator):
    dropped = operator.events("dropped_too_large")
    world.hq.intercept = lambda batch, store: Reply(413) if len(str(batch)) > 3000 else store()
    claim = world.claim(1, agent)
    before, _, after = (
        agent.say(*numbered("a", 120)),
        agent.say("too large " * 400),
        agent.say(*numbered("b", 120)),
    )

    status = claim.finish()
    assert world.hq.texts(1) == before + after
    assert (status["events"]["posted"], status["events"]["dropped"]) == (240, 1)
    assert claim.condition("PossiblyIncomplete")["reason"] == "EventsDropped"
    assert operator.events("dropped_too_large") - dropped == 1


def test_429_is_retried_no_sooner_than_hq_asks(world, agent):
    arrivals = []

    def limit_once(batch, store):
        arrivals.extend([time.monotonic()] if batch["events"] else [])
        return Reply(429, None, [("Retry-After", "4")]) if len(arrivals) == 1 and batch["events"] else store()

    world.hq.intercept = limit_once
    world.claim(1, agent)
    world.expect(1, agent.say("one", "two"))
    assert arrivals[1] - arrivals[0] >= 3.9


def test_clear_and_a_return_to_the_earlier_conversation(world, agent):
    claim, first = world.claim(1, agent), agent.conversation
    world.expect(1, expected := agent.say("first 1", "first 2"))
    agent.enter(Claude())
    world.expect(1, expected := expected + agent.say("other 1"))
    agent.enter(first)
    world.expect(1, expected := expected + agent.say("first 3"))

    assert claim.finish()["events"]["posted"] == 4
    assert world.hq.texts(1) == expected


def test_a_second_cli_in_the_pod_is_not_forwarded(world, agent):
    claim = world.claim(1, agent)
    world.expect(1, expected := agent.say("primary 1"))
    second = Claude()
    second.mark_live(agent.home, pid=4_000_002, started=1_900_000_000_000)
    for lap in range(2, 4):
        second.write(agent.home, second.reply("second", at=now()))
        world.expect(1, expected := expected + agent.say(f"primary {lap}"))

    claim.finish()
    assert world.hq.texts(1) == expected


def test_a_replaced_file_repeats_nothing_and_hides_nothing(world, agent):
    claim, talk = world.claim(1, agent), agent.conversation
    kept = [talk.reply(text, at=now() + index) for index, text in enumerate(numbered("kept", 5))]
    agent.write(kept)
    world.expect(1, expected := numbered("kept", 5))
    for name, count in (("longer", 9), ("shorter", 1)):
        new = [talk.reply(text, at=now() + 10 + index) for index, text in enumerate(numbered(name, count))]
        replacement = agent.home / "replacement"
        replacement.write_bytes(jsonl(talk.bookkeeping(), kept[-2:], new))
        replacement.replace(agent.file)
        world.expect(1, expected := expected + numbered(name, count))
        eventually(lambda new=new: iso(now()) > new[-1]["timestamp"])

    claim.finish()
    assert world.hq.texts(1) == expected


def test_status_lost_on_a_file_over_128_mib(world, agent, operator):
    claim, talk = world.claim(1, agent), agent.conversation
    expected = agent.say("early")
    agent.write([jsonl({"type": "progress", "padding": "x" * 500_000})] * 280)
    world.expect(1, expected := expected + agent.say("late 1", "late 2"))
    assert talk.path(agent.home).stat().st_size > 128 << 20
    operator.kill()
    claim.patch_status(None)
    expected += agent.say("after the loss")
    operator.start()

    assert claim.finish()["events"]["posted"] == 4
    assert world.hq.texts(1) == expected


def test_status_lost_after_a_clear_finds_the_shift(world, agent, operator):
    claim = world.claim(1, agent)
    world.expect(1, expected := agent.say("aaa 1", "aaa 2"))
    agent.enter(Claude())
    world.expect(1, expected := expected + agent.say("bbb 1"))
    operator.kill()
    claim.patch_status(None)
    expected += agent.say("bbb 2")
    operator.start()

    claim.finish()
    assert world.hq.texts(1) == expected


def test_a_line_in_two_parts_and_a_corrupt_one(world, agent):
    claim = world.claim(1, agent)
    line = jsonl(agent.conversation.reply("in two parts", at=now()))
    agent.write(agent.conversation.reply("whole", at=now()), b'{"type": "assistant", "mess\n', line[:40])
    world.expect(1, ["whole"])
    agent.write(line[40:])

    status = claim.finish()
    assert world.hq.texts(1) == ["whole", "in two parts"]
    assert status["events"]["unreadable"] == (0 if agent.plain else 1)


def test_a_line_keeps_all_its_events_and_long_texts_are_cut(world, agent):
    world.claim(1, agent)
    agent.write(
        agent.conversation.assistant(*({"type": "text", "text": x} for x in numbered("part", 40)), at=now())
    )
    agent.say("größer " * 2000)

    eventually(lambda: len(world.hq.texts(1)) == 41)
    *parts, long = world.hq.texts(1)
    assert parts == numbered("part", 40)
    kept, _, removed = long.removesuffix(" bytes]").rpartition("… [truncated ")
    assert 8180 < len(long.encode()) <= 8192
    assert len(kept.encode()) + int(removed) in (17_999, 18_000)


def test_an_hq_that_refuses_the_empty_probe_gets_one_fixed_event(world, agent, operator):
    world.hq.takes_empty_probe = False
    claim = world.claim(1, agent)
    world.expect(1, expected := ["Transcript forwarding started.", *agent.say("one")])
    operator.kill()
    operator.start()
    agent.enter(Claude())
    world.expect(1, expected := expected + agent.say("two"))

    claim.finish()
    assert world.hq.texts(1) == expected


def test_drop_oldest_keeps_the_newest_thousand_and_counts_the_rest(world, operator):
    dropped = operator.events("dropped_buffer")
    world.officer(transcript={"overflowPolicy": "DropOldest"})
    agent = world.agent()
    claim = world.claim(1, agent)
    world.expect(1, first := agent.say("first"))
    world.hq.stop()
    later = agent.say(*numbered("line", 2500))
    eventually(lambda: operator.events("dropped_buffer") - dropped == 1500)
    world.hq.start()

    assert claim.finish()["events"]["dropped"] == 1500
    assert world.hq.texts(1) == first + later[-1000:]


def test_a_hung_pod_and_a_hung_hq_delay_no_other_claim(world):
    release = threading.Event()
    world.cleanup.callback(release.set)
    world.officer()
    hung_pod, hung_item, healthy = (world.agent(name, ccd="plain") for name in ("a", "b", "c"))
    hung_pod.plain.answer = lambda request: release.wait() and None
    world.hq.intercept = lambda batch, store: (batch["instance"] != "b" or release.wait()) and store()
    world.claim(1, hung_pod), world.claim(2, hung_item), hung_item.say("held")
    eventually(
        lambda: hung_pod.plain.requests and any("/2/" in request.path for request in world.hq.requests)
    )

    world.claim(3, healthy)
    world.expect(3, healthy.say("through"))
    assert world.hq.texts(2) == []
    release.set()
    world.expect(2, ["held"])
