import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from officer_operator.transcript.subagents import Rosters, Subagent
from tests.subagents.calls import launched, notification, spawn
from tests.support.transcripts import START, Claude, append, jsonl

MIB = 1 << 20


@pytest.fixture
def claude():
    return Claude()


@pytest.fixture
def after(tmp_path, claude):
    """Appends records, and reads the one roster again."""
    roster = Rosters().of("claude", tmp_path, claude.path(tmp_path).relative_to(tmp_path))

    def write_and_read(*records):
        claude.write(tmp_path, *records)
        return roster.read(START)

    return write_and_read


def states(subagents):
    return {subagent.id: subagent.running for subagent in subagents}


@pytest.mark.parametrize("tool", ["Agent", "Task"])
def test_a_foreground_call_runs_until_its_result(claude, after, tool):
    assert after(spawn(claude, tool=tool, at=START)) == [Subagent("c1", "Explore: job c1", True, START, None)]
    done = after(claude.result("PRIVATE ANSWER", "c1", at=START + 7))
    assert done == [Subagent("c1", "Explore: job c1", False, START, START + 7)]


def test_other_tools_and_sidechain_calls_are_no_subagents(claude, after):
    assert after(claude.call("Bash", {"description": "Agent"}), spawn(claude, isSidechain=True)) == []


def test_a_later_reply_ends_an_unanswered_call_but_the_same_reply_does_not(claude, after):
    parallel = [spawn(claude, call, message_id="m1") for call in ("c1", "c2")]
    assert states(after(parallel, claude.reply("Waiting", message_id="m1"))) == {"c1": True, "c2": True}
    ended = after(claude.reply("Next", message_id="m2", at=START + 99_000))
    assert [subagent.ended_at for subagent in ended] == [START + 99_000] * 2


@pytest.mark.parametrize("status", ["completed", "killed", "failed"])
@pytest.mark.parametrize("call", ["c1", None])
@pytest.mark.parametrize("carrier", ["user", "blocks", "attachment", "queue"])
def test_a_background_agent_runs_until_its_notification(claude, after, carrier, call, status):
    assert states(after(spawn(claude), launched(claude), claude.reply("Meanwhile"))) == {"c1": True}
    text = notification(call=call, status=status)
    record = {
        "user": claude.prompt(text),
        "blocks": claude.prompt([{"type": "text", "text": text}]),
        "attachment": claude.queued(text),
        "queue": claude.record("queue-operation", content=text),
    }[carrier]
    assert states(after(record)) == {"c1": False}


def test_the_first_notification_gives_the_ending(claude, after):
    twice = [claude.prompt(notification(), at=START + delay) for delay in (50_000, 60_000)]
    assert after(spawn(claude), launched(claude), twice)[0].ended_at == START + 50_000


def test_a_quoted_notification_or_a_shell_jobs_ends_nothing(claude, after):
    others = [
        claude.result(notification(), "grep"),
        claude.reply(notification()),
        claude.prompt(f"What does {notification()} mean?"),
        claude.prompt(notification("shell", "c9")),
    ]
    assert states(after(spawn(claude), launched(claude), others)) == {"c1": True}


def test_a_launch_that_fails_is_done(claude, after):
    assert states(after(spawn(claude, background=True), claude.result("No", "c1", ok=False))) == {"c1": False}


def test_records_that_are_appended_again_revive_nothing(claude, after):
    start = [spawn(claude), launched(claude)]
    assert states(after(start, claude.prompt(notification()), start)) == {"c1": False}


def test_missing_times_stay_unknown(claude, after):
    (subagent,) = after(spawn(claude, timestamp=None), claude.result("ok", "c1", timestamp="soon"))
    assert (subagent.running, subagent.started_at, subagent.ended_at) == (False, None, None)


def test_a_partial_line_waits(claude, after):
    after(spawn(claude))
    result = jsonl(claude.result("ok", "c1"))
    assert states(after(result[:40])) == states(after(result[40:-1])) == {"c1": True}
    assert states(after(b"\n")) == {"c1": False}


def test_a_15_mb_result_and_broken_lines_do_not_stop_the_roster(claude, after):
    after(spawn(claude))
    noise = [b"{torn\n", b"[1]\n", {"type": "atis-latch"}, {"type": "user", "message": 7}]
    assert states(after(noise, claude.result("\ud800\u2028" + "x" * 15 * MIB, "c1"))) == {"c1": False}


def test_reading_starts_at_most_2_mib_before_the_end(claude, after):
    old, recent = spawn(claude, "old"), spawn(claude, "recent")
    assert list(states(after(old, claude.prompt("x" * MIB), recent, claude.prompt("x" * MIB)))) == ["recent"]


def test_an_append_is_read_without_the_bytes_before_it(claude, after, monkeypatch):
    after(spawn(claude), claude.prompt("x" * MIB))
    sizes = []
    pread = os.pread
    monkeypatch.setattr(os, "pread", lambda *args: sizes.append(args[1]) or pread(*args))
    assert states(after(claude.result("ok", "c1"))) == {"c1": False}
    assert 0 < sum(sizes) < 10_000


@pytest.mark.parametrize("how", ["truncated", "rewritten", "renamed over"])
def test_a_replaced_file_restarts_the_tail(claude, after, tmp_path, how):
    after(spawn(claude, "c1"), claude.prompt("x" * 500))
    path = claude.path(tmp_path)
    content = jsonl(spawn(claude, "c2"), claude.prompt("y" * (0 if how == "truncated" else 900)))
    if how == "renamed over":
        append(tmp_path / "new", content).replace(path)
    else:
        path.write_bytes(content)
    assert list(states(after())) == ["c2"]


def test_64_calls_are_kept_and_a_running_one_outlasts_those_that_are_done(claude, after):
    rest = [[spawn(claude, f"n{index}"), claude.result("ok", f"n{index}")] for index in range(70)]
    kept = states(after(spawn(claude), launched(claude), rest))
    assert list(kept) == ["c1", *(f"n{index}" for index in range(7, 70))]


def test_no_content_is_retained(claude, tmp_path):
    path = claude.write(tmp_path, spawn(claude), launched(claude), claude.prompt(notification()))
    roster = Rosters().of("claude", path.parent, path.name)
    assert roster.read(START)
    assert "PRIVATE" not in repr((vars(roster.tail), vars(roster.tail.state)))


@given(cuts=st.lists(st.integers(0, 4000), max_size=8))
def test_any_split_into_appends_gives_the_same_roster(tmp_path_factory, cuts):
    claude, folder = Claude("s"), tmp_path_factory.mktemp("split")
    data = jsonl(
        spawn(claude),
        launched(claude),
        spawn(claude, "c2"),
        claude.reply("On"),
        claude.prompt(notification()),
    )
    roster = Rosters().of("claude", folder, "s.jsonl")
    for begin, end in zip([0, *sorted(cuts)], [*sorted(cuts), len(data)], strict=True):
        append(folder / "s.jsonl", data[begin:end])
        last = roster.read(START)
    assert len(last) == 2
    assert last == Rosters().of("claude", folder, "s.jsonl").read(START)


def test_32_parents_are_retained(tmp_path):
    rosters = Rosters()
    first, second = (rosters.of("claude", tmp_path, f"{name}.jsonl") for name in "ab")
    assert rosters.of("claude", tmp_path, "a.jsonl") is first
    for index in range(31):
        rosters.of("claude", tmp_path, f"{index}.jsonl")
    assert rosters.of("claude", tmp_path, "a.jsonl") is first
    assert rosters.of("claude", tmp_path, "b.jsonl") is not second


def test_the_count_is_unknown_where_it_cannot_be_read(claude, tmp_path):
    path = claude.write(tmp_path, spawn(claude))
    (path.parent / "link.jsonl").symlink_to(path)
    os.mkfifo(path.parent / "fifo.jsonl")
    names = [path.name, "link.jsonl", "fifo.jsonl", "gone.jsonl"]
    assert [Rosters().running("claude", path.parent, name, START) for name in names] == [1, None, None, None]
    assert Rosters().running("pi", path.parent, path.name, START) is None
