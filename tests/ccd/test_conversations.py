"""Which conversation is served, through the real process."""

import json
import os
import subprocess
import sys
import time

import pytest

from tests.support.commands import eventually
from tests.support.transcripts import START, UNSEEN, Claude, Codex, Grok, OpenCode, append


def now():
    return int(time.time() * 1000)


def say(home, agent, text, pid=UNSEEN):
    agent.mark_live(home, pid)
    return agent.write(home, agent.prompt(text))


@pytest.mark.parametrize("name", ["reader", ""])
def test_conversations_that_came_and_went_unread_are_served_in_turn(home, start, name):
    agents = [Claude(start=START + number * 60_000) for number in range(3)]
    say(home, agents[0], "one")
    reader = start().reader(name)
    reader.catch_up()

    for agent, text in zip(agents, ["one's end", "two", "three"], strict=True):
        say(home, agent, text)

    assert reader.until("three") == ["one", "one's end", "two", "three"]


def test_a_return_is_followed_after_what_came_between(home, start):
    first, second = Claude(), Claude()
    say(home, first, "a1")
    ccd = start()
    for agent, text in [(second, "b"), (first, "a2")]:
        say(home, agent, text)
        eventually(lambda agent=agent: ccd.page().session == agent.session)

    assert ccd.reader(since=1).catch_up() == ["a1", "b", "a1", "a2"]


def test_a_new_reader_starts_where_its_claim_does(home, start):
    for age, text in [(400, "before"), (200, "during"), (100, "last")]:
        path = say(home, Claude(start=now() - age * 1000), text)
        os.utime(path, (time.time() - age,) * 2)

    assert start().reader(since=now() - 250_000).catch_up() == ["during", "last"]


def test_a_volume_whose_clock_is_behind_hides_no_conversation(home, start):
    for age, text in [(200, "during"), (100, "last")]:
        path = say(home, Claude(start=now() - age * 1000), text)
        os.utime(path, (time.time() - age - 30,) * 2)

    assert start().reader(since=now() - 210_000).catch_up() == ["during", "last"]


def test_a_conversation_with_no_complete_line_is_not_moved_to(home, start):
    first, second = Claude(), Claude()
    say(home, first, "one")
    reader = start().reader()
    second.mark_live(home, UNSEEN)
    append(second.path(home), b'{"type":')

    assert (reader.catch_up(), reader.params["session"]) == (["one"], first.session)


def test_a_deleted_conversation_is_abandoned(home, start):
    path = say(home, Claude(), "one")
    reader = start().reader()
    reader.catch_up()
    path.unlink()
    say(home, Claude(), "two")

    page = reader.read(wait=60)

    assert (page.restarted, page.abandoned, reader.bodies) == (True, True, ["one", "two"])


def test_a_second_cli_and_sub_agents_are_never_served(home, start):
    primary, second, after = Claude(), Claude(), Claude()
    child = Claude(primary.session, agent="a1")
    say(home, primary, "one")
    reader = start().reader()
    record = second.mark_live(home, UNSEEN - 1, started=START + 1)
    second.write(home, second.prompt("second CLI"))
    child.write(home, child.prompt("child"))
    append(primary.path(home).with_name("agent-old.jsonl"), child.prompt("older layout"))

    assert reader.catch_up() == ["one"]
    assert reader.ccd.page(reader="other", session=second.session).session == primary.session
    record.unlink()
    say(home, after, "two")
    assert reader.until("two") == ["one", "two"]


def test_a_killed_cli_s_record_gives_way(home, start):
    say(home, Claude(), "killed")
    reader = start("--stale-seconds", "0.5").reader()
    reader.catch_up()
    successor = Claude()
    successor.mark_live(home, UNSEEN + 1, started=START + 1)
    successor.write(home, successor.prompt("restarted"))

    assert reader.until("restarted") == ["killed", "restarted"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_cli_in_sight_is_primary_until_it_dies(home, start):
    first, second = Claude(), Claude()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as cli:
        first.mark_live(home, cli.pid, started=now())
        first.write(home, first.prompt("one"))
        second.write(home, second.prompt("two"))
        reader = start("--stale-seconds", "0").reader()
        assert reader.catch_up() == ["one"]
    second.mark_live(home, UNSEEN)

    assert reader.until("two") == ["one", "two"]


def test_codex_follows_the_main_rollout_written_last(home, start):
    first, second = Codex(), Codex(start=START + 60_000)
    child = Codex(
        start=START + 90_000, source={"subagent": {"thread_spawn": {"parent_thread_id": second.session}}}
    )
    first.write(home, first.prompt("one"))
    reader = start(harness="codex").reader()
    reader.catch_up()
    second.write(home, second.prompt("two"))
    child.write(home, child.prompt("child"))

    assert reader.until("two") == reader.catch_up() == ["one", "two"]


def test_grok_s_compaction_repeats_nothing_and_its_children_are_not_served(home, start):
    agent, child = Grok(), Grok()
    history = agent.write(home, agent.prompt("one")).with_name("chat_history.jsonl")
    append(child.path(home).with_name("summary.json"), {"session_kind": "subagent"})
    child.write(home, child.prompt("child"))
    reader = start(harness="grok").reader()
    reader.catch_up()
    history.write_text(json.dumps({"type": "user", "content": "one"}) + "\n")
    agent.write(home, agent.update("compaction_checkpoint"), agent.prompt("two"))

    assert reader.until("two") == ["one", "two"]


def test_opencode_s_changing_rows_repeat_nothing(home, start):
    agent = OpenCode(home)
    OpenCode(home, start=START + 10**6, parent=agent.session).prompt("child")
    agent.prompt("one")
    reader = start(harness="opencode").reader()
    message = agent.message("assistant")
    text = agent.part(message, "text", text="Let", time={"start": START})
    slow = agent.part(message, "tool", tool="bash", state={"status": "running", "input": {"command": "slow"}})
    agent.part(
        message,
        "tool",
        tool="bash",
        state={"status": "completed", "input": {"command": "fast"}, "output": "2"},
    )
    agent.prompt("queued")
    assert reader.catch_up() == ["one"]

    agent.change("part", text, text="Let me", time={"end": START})
    assert reader.until("Let me") == ["one", "Let me"]
    agent.change("part", slow, state={"status": "completed", "output": "1"})
    reader.until("2")
    agent.part(message, "step-finish")
    agent.change("message", message, time={"completed": START})
    reader.until("queued")
    agent.change("part", slow, state={"time": {"compacted": START}})
    agent.part(
        agent.message("assistant"), "tool", tool="bash", state={"status": "running", "input": "killed"}
    )
    agent.reply("after a restart")
    agent.database.close()

    expected = ["one", "Let me", "slow", "1", "fast", "2", "queued", "killed", "after a restart"]
    assert reader.until("after a restart") == expected
    assert start(harness="opencode").reader().catch_up() == expected


def test_opencode_s_database_is_not_opened_through_a_symlink_or_beside_a_fifo(home, start, tmp_path):
    outside = OpenCode(tmp_path / "outside")
    outside.prompt("outside")
    outside.database.close()
    home.mkdir()
    (home / "opencode.db").symlink_to(outside.path)
    os.mkfifo(f"{outside.path}-wal")

    assert start(harness="opencode").get().status_code == 503
    assert "only regular files" in start(harness="opencode", root=outside.path.parent).get().text
