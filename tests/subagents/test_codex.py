import os

import pytest
import zstandard

from officer_operator.transcript.subagents import Rosters, Subagent
from tests.subagents.rollouts import (
    PARENT,
    envelope,
    header,
    message,
    rollout,
    task_started,
    thread,
    tool,
)
from tests.support.transcripts import START, append, jsonl

CHILD = thread(1)
IDLE = 5 * 60_000
SOON = START + 60_000
LATER = START + 10 * IDLE


@pytest.fixture
def home(tmp_path):
    return tmp_path / "codex"


@pytest.fixture
def after(home):
    """Appends to the parent, and reads its one roster again."""
    roster = Rosters().of("codex", home, rollout(home, PARENT, header(PARENT)).relative_to(home))

    def write_and_read(*records, now=SOON):
        rollout(home, PARENT, *records)
        return roster.read(now)

    return write_and_read


@pytest.fixture
def child(home):
    return rollout(home, CHILD, header(CHILD, PARENT), task_started(START))


def outcome(subagents):
    (subagent,) = subagents
    return subagent.running, subagent.ended_at


def test_a_child_is_labelled_by_nickname_and_task_path(after, child):
    assert after() == [Subagent(CHILD, "Scout · /root/scan", True, START, None)]


def test_only_direct_children_in_the_parents_home_count(after, home, tmp_path):
    rollout(home, CHILD, header(CHILD, PARENT), header(PARENT), day="2027/01/16")
    append(home / "archived_sessions" / f"rollout-2027-01-17-{thread(2)}.jsonl", header(thread(2), PARENT))
    rollout(home, thread(3), header(thread(3), CHILD, session_id=PARENT))
    rollout(home, thread(4), header(thread(4), forked_from_id=PARENT), header(thread(4), PARENT))
    elsewhere = rollout(tmp_path / "other", thread(5), header(thread(5), PARENT), day="2027/02/01")
    (home / "sessions/2027/01/15" / elsewhere.name).symlink_to(elsewhere)
    (home / "sessions/2027/02").symlink_to(elsewhere.parents[1])
    os.mkfifo(home / "sessions/2027/01/15/rollout-fifo.jsonl")
    assert [subagent.id for subagent in after()] == [CHILD, thread(2)]


def listed(status, at=START + 1000):
    return tool("list_agents", {}, {"agents": [{"agent_name": "/root/scan", "agent_status": status}]}, at)


ENDINGS = {
    "final answer": envelope(),
    "wait by id": tool("wait", {"ids": [CHILD]}, {"status": {CHILD: {"completed": "PRIVATE ANSWER"}}}),
    "wait by path": tool("wait_agent", {}, {"status": {"/root/scan": {"errored": "no"}}}),
    "close by id": tool(
        "close_agent", {"id": CHILD}, {"previous_status": "running"}, namespace="multi_agent_v1"
    ),
    "close by name": tool("close_agent", {"target": "scan"}, {"previous_status": {"completed": None}}),
    "interrupt": tool("interrupt_agent", {"target": "/root/scan"}, {"previous_status": "running"}),
    "list completed": listed({"completed": "PRIVATE ANSWER"}),
    "list shutdown": listed("shutdown"),
    "notification": message(
        "user",
        f'<subagent_notification>{{"agent_id": "{CHILD}", "status": "errored"}}</subagent_notification>',
        START + 1000,
    ),
}
NO_ENDINGS = {
    "generic wait": tool("wait_agent", {"targets": ["/root/scan"]}, {"message": "Wait completed."}),
    "wait timed out": tool("wait", {"ids": [CHILD]}, {"status": {}, "timed_out": True}),
    "failed close": tool("close_agent", {"target": CHILD}, "agent not found"),
    "interim message": envelope("MESSAGE"),
    "grandchild's answer": envelope(author="/root/other/scan"),
    "quoted answer": message("assistant", "Message Type: FINAL_ANSWER"),
    "another namespace": tool("wait", {}, {"status": {CHILD: "completed"}}, namespace="mcp__jobs"),
    "list running": listed("running"),
}


@pytest.mark.parametrize("name", ENDINGS)
def test_the_parent_settles_a_child_on_the_next_read(after, child, name):
    assert outcome(after()) == (True, None)
    assert outcome(after(ENDINGS[name])) == (False, START + 1000)


@pytest.mark.parametrize("name", NO_ENDINGS)
def test_what_settles_nothing(after, child, name):
    assert outcome(after(NO_ENDINGS[name])) == (True, None)


def test_a_repeated_status_does_not_move_the_ending(after, child):
    assert outcome(after(envelope(), listed("completed", START + 9000))) == (False, START + 1000)


@pytest.mark.parametrize(
    ("name", "output", "running"),
    [
        ("followup_task", "", True),
        ("send_input", {"submission_id": "s1"}, True),
        ("resume_agent", {"status": "pending_init"}, True),
        ("followup_task", "live agent path not found", False),
        ("send_input", {"error": "closed"}, False),
    ],
)
def test_only_a_successful_followup_undoes_an_ending(after, child, name, output, running):
    followup = tool(name, {"target": "/root/scan"}, output, START + 2000)
    assert outcome(after(envelope(), followup)) == (running, None if running else START + 1000)


def test_a_newer_turn_of_the_child_undoes_an_ending(after, child, home):
    assert outcome(after(envelope())) == (False, START + 1000)
    rollout(home, CHILD, task_started(START + 2000), written=START + 2000)
    assert outcome(after()) == (True, None)
    assert outcome(after(envelope(at=START + 3000))) == (False, START + 3000)


def test_five_idle_minutes_end_a_child_without_a_status(after, child, home):
    assert outcome(after(now=START + IDLE - 1)) == (True, None)
    assert outcome(after(now=LATER)) == (False, START + IDLE)
    rollout(home, CHILD, message("assistant", "Still here"), written=LATER)
    assert outcome(after(now=LATER)) == (True, None)


def test_a_current_status_outweighs_idleness(after, child):
    assert outcome(after(listed("running"), now=LATER)) == (True, None)


def test_idleness_counts_from_a_followup_that_the_child_has_not_answered_yet(after, child):
    followup = tool("followup_task", {"target": "scan"}, "", LATER)
    assert outcome(after(envelope(), followup, now=LATER + 1)) == (True, None)
    assert outcome(after(now=LATER + IDLE)) == (False, LATER + IDLE)


def test_missing_times_stay_unknown(after, home):
    rollout(home, CHILD, header(CHILD, PARENT, at=None))
    assert after(envelope(at=None)) == [Subagent(CHILD, "Scout · /root/scan", False, None, None)]


def test_a_partial_header_waits(after, home):
    line = jsonl(header(CHILD, PARENT))
    rollout(home, CHILD, line[:50])
    assert after() == []
    rollout(home, CHILD, line[50:])
    assert outcome(after()) == (True, None)


def test_a_truncated_parent_forgets_its_reports(after, child, home):
    assert outcome(after(envelope()))[0] is False
    rollout(home, PARENT).write_bytes(jsonl(header(PARENT)))
    assert outcome(after()) == (True, None)


def test_a_child_rewritten_as_anothers_leaves_the_roster(after, child):
    assert after()
    child.write_bytes(jsonl(header(CHILD, thread(9))))
    assert after() == after() == []


def test_a_compressed_child_is_one_child(after, child):
    packed = child.with_suffix(".jsonl.zst")
    packed.write_bytes(zstandard.compress(child.read_bytes()))
    assert len(after()) == 1
    child.unlink()
    assert outcome(after(envelope())) == (False, START + 1000)


def test_a_header_is_read_up_to_64_kib(after, home):
    rollout(home, CHILD, header(CHILD, PARENT, base_instructions="x" * 65_000))
    rollout(home, thread(2), header(thread(2), PARENT, base_instructions="x" * 65_536))
    assert [subagent.id for subagent in after()] == [CHILD]


def test_the_newest_64_children_are_kept(after, home):
    for number in range(1, 71):
        rollout(home, thread(number), header(thread(number), PARENT, f"task{number}"))
    assert [subagent.id for subagent in after()] == [thread(number) for number in range(7, 71)]


def test_the_newest_4096_headers_are_read_and_each_only_once(after, child, home, monkeypatch):
    for number in range(2, 4097):
        rollout(home, thread(number), header(thread(number)))
    assert len(after()) == 1
    reads = []
    pread = os.pread
    monkeypatch.setattr(os, "pread", lambda *args: reads.append(args) or pread(*args))
    rollout(home, thread(5000), header(thread(5000)))
    assert after() == []
    assert len(reads) < 10
