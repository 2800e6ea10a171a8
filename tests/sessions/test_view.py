import copy

import pytest

from officer_operator.transcript.decoder import Options
from officer_operator.transcript.harnesses import HARNESSES
from officer_operator.transcript.view.entries import project
from tests.support.transcripts import Claude, jsonl


def decoded(*records, harness="claude"):
    return HARNESSES[harness].decoder(Options(deliveries=True)).records(jsonl(*records))


def shown(*records, harness="claude", **options):
    """Each entry's text. A call is its target, with its output once it has one."""
    return [
        entry.event.text or entry.event.output or (entry.event.target, entry.result and entry.result.output)
        for entry in project(harness, decoded(*records, harness=harness), **options)
    ]


@pytest.fixture
def claude():
    return Claude()


def test_a_call_and_its_result_are_one_entry(claude):
    records = [claude.prompt("Go"), claude.call("Bash", {"command": "ls"})]
    assert shown(records) == ["Go", ("ls", None)]
    assert shown(records, claude.result("a.txt")) == ["Go", ("ls", "a.txt")]


def test_a_rewind_leaves_its_dead_branch_out(claude):
    kept = [
        claude.prompt("One"),
        claude.call("Bash", {"command": "ls"}),
        claude.result("a"),
        claude.reply("1"),
    ]
    dead = [claude.prompt("Two"), claude.call("Bash", {"command": "rm"}, "c2"), claude.result("gone", "c2")]
    claude.last = kept[-1]["uuid"]
    assert shown(kept, dead, claude.prompt("Three")) == ["One", ("ls", "a"), "1", "Three"]


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_parallel_calls_and_results_stay_whichever_the_chain_passes_through(claude, order):
    calls = [claude.call("Bash", {"command": f"job{n}"}, f"c{n}", message_id="m") for n in range(3)]
    results = [claude.result(f"out{n}", f"c{n}", parentUuid=calls[n]["uuid"]) for n in order]
    assert shown(calls, results, claude.reply("Done")) == [
        *((f"job{n}", f"out{n}") for n in range(3)),
        "Done",
    ]


def test_the_chain_passes_through_bookkeeping_and_compaction(claude):
    before = [claude.prompt("Before"), claude.record("progress"), claude.bookkeeping(), claude.reply("Ok")]
    boundary = claude.record(
        "system", subtype="compact_boundary", parentUuid=None, logicalParentUuid=claude.last
    )
    texts = shown(before, boundary, claude.prompt("Summary", isCompactSummary=True), claude.prompt("After"))
    assert (texts[:2], texts[-1]) == (["Before", "Ok"], "After")


def test_neither_a_sidechain_nor_late_progress_ends_the_branch(claude):
    main = [claude.prompt("Main"), claude.reply("Reply")]
    side = claude.prompt("Side", isSidechain=True, parentUuid=None)
    assert shown(main, side, claude.record("progress", parentUuid=main[0]["uuid"])) == ["Main", "Reply"]


def test_a_loop_or_a_missing_parent_stops_the_walk(claude):
    loop = [claude.prompt("A", uuid="a", parentUuid="b"), claude.reply("B", uuid="b")]
    assert shown(loop) == ["A", "B"]
    assert shown(loop, claude.prompt("C", parentUuid="absent")) == ["C"]


def test_an_unreadable_line_is_reported_and_hides_nothing_before_it(claude):
    first, torn = claude.prompt("First"), jsonl(claude.reply("Torn"))[:60] + b"\n"
    assert shown(first, torn, claude.prompt("Next")) == [
        "First",
        "Skipped a line that is not a record",
        "Next",
    ]


def test_records_that_are_appended_again_show_once_and_rewind_nothing(claude):
    old = [claude.prompt("One"), claude.reply("1")]
    assert shown(old, claude.prompt("Two"), old) == ["One", "1", "Two"]


def test_several_session_ids_are_one_transcript(claude):
    assert shown(claude.prompt("One"), claude.prompt("Two", sessionId="resumed")) == ["One", "Two"]


def test_a_prompt_typed_mid_turn_shows_once(claude):
    assert shown(claude.reply("Busy"), claude.queued("Also"), claude.prompt("Also")) == ["Busy", "Also"]


def test_a_channel_delivery_is_an_internal_receipt_and_other_metadata_is_dropped(claude):
    envelope = '<channel source="chat">Hello</channel>'
    records = [
        claude.prompt(envelope, isMeta=True, promptSource="system"),
        claude.prompt("Caveat", isMeta=True),
        claude.prompt("<system-reminder>Mind</system-reminder>"),
        claude.reply("Hi"),
    ]
    assert shown(records) == ["Hi"]
    assert shown(records, deliveries=True) == [envelope, "Hi"]


def test_projecting_leaves_the_records_as_they_are(claude):
    records = decoded(claude.call("Bash", {"command": "ls"}), claude.result("a"))
    untouched = copy.deepcopy(records)
    assert project("claude", records) == project("claude", records)
    assert records == untouched
