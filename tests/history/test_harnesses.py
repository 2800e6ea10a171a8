"""Codex, Grok and Pi, and the real samples."""

import json
import shutil

import pytest

from officer_operator.transcript.files import open_transcript
from tests.history.world import Record, git, token
from tests.support.commands import SAMPLES
from tests.support.transcripts import append


def rollout(world, thread, cwd, parent=None):
    source = {"subagent": {"thread_spawn": {"parent_thread_id": parent}}} if parent else "cli"
    call = {"type": "function_call", "name": "shell", "arguments": json.dumps({"cmd": f"ls\n{token()}"})}
    return append(
        world.root / "sessions/2026/08/01" / f"rollout-2026-08-01T10-00-00-{thread}.jsonl",
        {"type": "session_meta", "payload": {"id": thread, "cwd": str(cwd), "source": source}},
        {"type": "response_item", "payload": call},
    )


def test_codex_sub_agents_follow_their_session_from_a_removed_worktree(world):
    git(world.repo, "worktree", "add", "-q", world.root / "lane")
    rollout(world, "top", world.repo)
    rollout(world, "child", world.root / "lane", parent="top")
    rollout(world, "below", world.root / "lane", parent="child")
    git(world.repo, "worktree", "remove", world.root / "lane")
    world.ingest(sources=[world.root / "sessions"])
    rows = json.loads(world.run("list", "--all", "--json").stdout)
    assert [(row["depth"], row.get("agent_id")) for row in rows] == [(0, None), (1, "child"), (2, "below")]
    for record in world.records():
        assert json.loads(record.lines()[1]["payload"]["arguments"])["cmd"].startswith("ls\n[redacted:")


def test_codex_orphans_are_adopted_by_project_not_by_year(world):
    rollout(world, "one", "/gone/ours")
    rollout(world, "two", "/gone/theirs")
    report = world.ingest("--adopt=-gone-ours", sources=[world.root / "sessions"])
    assert [entry["session_id"] for entry in report["captured"]] == ["one"]
    assert [entry["project"] for entry in report["orphans"]] == ["-gone-theirs"]


def test_a_grok_session_is_placed_by_its_summary_and_survives_compaction(world):
    folder = world.projects / "app" / "g1"
    chat = append(folder / "chat_history.jsonl", {"type": "user", "content": "Before"})
    assert not world.ingest()["captured"]
    append(folder / "summary.json", {"info": {"id": "g1", "cwd": str(world.repo)}})
    world.ingest()
    chat.unlink()
    append(chat, {"type": "user", "content": "After"})
    world.ingest()
    assert [record.lines()[0]["content"] for record in world.records()] == ["Before", "After"]
    assert "another copy" in world.run("show", "g1").stderr


def test_a_pi_session_is_placed_by_its_header(world):
    header = {"type": "session", "version": 3, "id": "p1", "cwd": str(world.repo)}
    append(world.projects / "--app--" / "2026_p1.jsonl", header)
    assert [entry["session_id"] for entry in world.ingest()["captured"]] == ["p1"]


def shape(path):
    with open_transcript(path) as transcript:
        lines = [line for batch in transcript.batches for line in batch]
    return [
        (line.at, line.tokens, [(e.kind, e.tool_id, e.tool) for e in line.events or ()]) for line in lines
    ]


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="no real transcripts at hand")
def test_real_transcripts_are_all_taken_and_read_as_before(world):
    harnesses = ("claude", "codex", "grok", "pi")
    for harness in harnesses:
        shutil.copytree(SAMPLES / harness, world.projects / harness)
    report = world.ingest(*(f"--adopt={harness}" for harness in harnesses))
    assert [entry["path"] for entry in report["skipped"] if "journal.jsonl" not in entry["path"]] == []
    assert report["captured"]
    assert not report["orphans"]
    body = world.root / "body.jsonl"
    for entry in report["captured"]:
        body.write_text(Record(entry["record_path"]).body)
        assert shape(body) == shape(world.root / entry["path"]), entry["path"]
