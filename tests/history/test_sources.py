"""Which files are found, and which of them are transcripts."""

import json
import os

import pytest
import zstandard

from tests.history.world import configure, reasons, token
from tests.support.transcripts import Claude, append


def test_refuses_with_no_source(world):
    result = world.run("ingest", "--into", world.repo)
    assert result.exit_code != 0
    assert "ingest_roots" in result.stderr


def test_json_gives_four_arrays_even_when_empty(world):
    world.projects.mkdir(parents=True)
    report = world.ingest()
    assert [report[name] for name in ("captured", "skipped", "orphans", "failed")] == [[]] * 4


@pytest.mark.parametrize("content", [b"", b"plain text\n", b'{"type":"user","message":{}}\n', b"[1]\n"])
def test_skips_a_file_that_names_no_session(world, content):
    append(world.projects / "p" / "file.jsonl", content)
    assert reasons(world.ingest()) == ["no-session-id"]


def test_a_session_id_cannot_be_a_path(world):
    talk = Claude(cwd=str(world.repo))
    talk.write(world.claude, talk.prompt("Hello", sessionId="../../escape"))
    assert reasons(world.ingest()) == ["no-session-id"]


def test_skips_a_file_that_names_two_agents(world):
    talk = world.session(agent="a1")
    talk.write(world.claude, talk.reply("Me too", agentId="a2"))
    assert reasons(world.ingest()) == ["ambiguous-agent-id"]
    assert not world.records()


def test_a_main_thread_with_sidechains_inside_is_one_transcript(world):
    talk = Claude(cwd=str(world.repo))
    talk.write(world.claude, talk.prompt("Go"))
    record = world.stored(*(talk.reply("Hi", agentId=a, isSidechain=True) for a in "ab"), talk=talk)
    assert "agent_id" not in record.fields


def test_a_resumed_session_is_filed_whole_under_its_own_id(world):
    talk = Claude(cwd=str(world.repo))
    talk.write(world.claude, talk.prompt("Earlier", sessionId="the-one-before"))
    record = world.stored(talk=talk)
    assert (record.fields["session_id"], len(record.lines())) == (talk.session, 2)


def test_symbolic_links_are_refused_as_sources_and_reported_under_them(world):
    talk = world.session()
    links = world.root / "links"
    links.mkdir()
    (links / "folder").symlink_to(world.projects)
    (links / "file.jsonl").symlink_to(talk.file)
    os.mkfifo(links / "pipe.jsonl")
    assert reasons(world.ingest(sources=[links])) == ["symlink", "symlink", "not-a-file"]
    failed = world.ingest(sources=[f"{links}/folder/", links / "file.jsonl"], status=1)["failed"]
    assert ["symbolic link" in entry["error"] for entry in failed] == [True, True]
    assert not world.records()


def test_a_folder_left_unwalked_is_reported(world):
    talk = Claude(cwd=str(world.repo))
    eighth = world.projects.joinpath(*"1234567")
    append(eighth / "near.jsonl", talk.prompt("Near"))
    append(eighth / "8" / "far.jsonl", talk.prompt("Far"))
    report = world.ingest()
    assert len(report["captured"]) == 1
    assert report["skipped"] == [{"path": str(eighth / "8"), "reason": "too-deep"}]
    assert len(world.ingest("--max-depth", 9)["captured"]) == 2


def test_one_bad_source_fails_the_run_and_spares_the_rest(world):
    world.session()
    with (world.projects / "huge.jsonl").open("wb") as file:
        file.truncate(65 << 20)
    report = world.ingest(sources=[world.root / "absent", world.projects], status=1)
    assert [entry["error"] for entry in report["failed"]] == [
        "No such file or directory",
        "it is over the limit of 64 MiB",
    ]
    assert len(world.records()) == 1


def test_a_compressed_transcript_is_the_same_transcript(world):
    talk = world.session()
    world.ingest()
    talk.file.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(talk.file.read_bytes()))
    talk.file.unlink()
    assert [entry["change"] for entry in world.ingest()["captured"]] == ["unchanged"]


def test_odd_file_names_reach_the_report_as_text(world):
    append(world.projects / os.fsdecode(b"caf\xe9\x1b[2J") / "a.jsonl", Claude(cwd="/gone").prompt("Hi"))
    assert len(world.ingest()["orphans"]) == 1
    assert "\x1b" not in world.run("ingest", "--into", world.repo, world.projects).stdout


def test_enriches_a_sub_agent_from_its_sidecar(world):
    known, _ = world.session(agent="a1"), world.session(agent="a2")
    sidecar = {"agentType": f"audit {token()}", "toolUseId": "call-7", "spawnDepth": 2, "parentAgentId": "a0"}
    known.file.with_suffix(".meta.json").write_text(json.dumps(sidecar))
    world.ingest()
    first, second = sorted((record.fields for record in world.records()), key=lambda f: f["agent_id"])
    assert first["agent_type"].startswith("audit [redacted:")
    assert (first["spawn_tool_use_id"], first["spawn_depth"], first["parent_agent_id"]) == (
        "call-7",
        "2",
        "a0",
    )
    assert (first["spawn_attribution"], second["spawn_attribution"]) == ("sidecar", "unattributed")


def test_declared_roots_are_the_default_sources(world):
    world.session()
    talk = Claude(cwd=str(world.repo))
    talk.write(world.home / "kept", talk.prompt("Hello"))
    configure(world.repo, "history.json", {"ingest_roots": ["../claude/projects", "~/kept"]})
    assert len(world.ingest(sources=[])["captured"]) == 2
