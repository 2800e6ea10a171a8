import json

import pytest

from tests.history.world import Record, configure, token
from tests.support.transcripts import Claude, append

SESSION = "5f0c2a91-7d1e-4b55-9a10-3c2e8f6b7a44"
LINEAGE = ("agent_type", "parent_agent_id", "spawn_depth", "spawn_tool_use_id")


def composite(world, name="5f0c2a91--agent-a1", **fields):
    return world.plant(name, Claude(SESSION, agent="a1").prompt("Audit"), **fields)


def sidecar(world, content, session=SESSION):
    append(world.projects / "p" / session / "subagents" / "agent-a1.meta.json", content)
    return "--sidecar-root", world.projects


@pytest.fixture
def migrate(world, monkeypatch):
    monkeypatch.chdir(world.repo)

    def run(*arguments, status=0):
        result = world.run("migrate", "--json", *arguments)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout)

    return run


@pytest.mark.parametrize("name", ["5f0c2a91--agent-a1", "5f0c2a91--wf_12-ab--agent-a1"])
def test_recovers_the_parent_from_the_body_and_keeps_name_body_and_hash(world, migrate, name):
    before = composite(world, name, reviewed="yes")
    migrate("--apply")
    [after] = world.records()
    assert (after.path, after.body) == (before.path, before.body)
    assert after.fields == before.fields | {
        "schema": "3",
        "session_id": SESSION,
        "agent_id": "a1",
        "lineage_source": "migrated",
        "spawn_attribution": "unattributed",
    }


def test_reports_by_default_and_writes_only_on_apply(world, migrate):
    composite(world)
    before = world.snapshot()
    assert [(entry["session_id"], entry["wrote"]) for entry in migrate()["migrated"]] == [(SESSION, False)]
    assert "--apply" in world.run("migrate").stdout
    assert world.snapshot() == before
    assert migrate("--apply")["migrated"][0]["wrote"]


def test_a_second_run_changes_nothing_and_main_threads_are_left_alone(world, migrate):
    main = world.plant(SESSION, Claude(SESSION).prompt("Hello"))
    composite(world)
    migrate("--apply")
    before = world.snapshot()
    assert migrate("--apply")["composite"] == 0
    assert world.snapshot() == before
    assert main.path.read_text() == main.text


def test_a_migrated_record_is_not_captured_again(world, migrate):
    talk = Claude(SESSION, str(world.repo), agent="a1")
    line = talk.prompt("Audit")
    world.plant("5f0c2a91--agent-a1", line)
    talk.write(world.claude, line)
    migrate("--apply")
    assert [entry["wrote"] for entry in world.ingest()["captured"]] == [False]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([{"sessionId": "another"}], "none of the sessions"),
        ([{"text": SESSION}], "names no session"),
        ([{"sessionId": SESSION}, {"parentSessionId": "5f0c2a91-2"}], "2 of the sessions"),
    ],
)
def test_refuses_a_body_that_does_not_confirm_the_prefix(world, migrate, lines, cause):
    world.plant("5f0c2a91--agent-a1", *lines)
    before = world.snapshot()
    assert cause in migrate("--apply", status=1)["refused"][0]["refused"]
    assert world.snapshot() == before


@pytest.mark.parametrize("declared", [False, True])
def test_recovers_lineage_from_a_sidecar_root(world, migrate, declared):
    record = composite(world)
    flag = sidecar(world, {"agentType": "audit", "parentAgentId": "a0", "spawnDepth": 2, "toolUseId": "c7"})
    if declared:
        configure(world.repo, "history.json", {"ingest_roots": [str(world.projects)]})
    migrate("--apply", *(() if declared else flag))
    fields = Record(record.path).fields
    assert [fields[name] for name in (*LINEAGE, "spawn_attribution")] == ["audit", "a0", "2", "c7", "sidecar"]


def test_redacts_the_lineage_that_it_learns(world, migrate):
    record = composite(world)
    configure(world.repo, "pii.json", {"patterns": {"code": {"regex": "falcon"}}})
    report = migrate(
        "--apply", *sidecar(world, {"agentType": f"falcon {world.home}/x", "toolUseId": token()})
    )
    assert Record(record.path).fields["agent_type"] == "[redacted:code] ~/x"
    assert token() not in record.path.read_text() + str(report)


@pytest.mark.parametrize(
    "content",
    [{"agentType": "a\nsession_id: forged"}, {"parentAgentId": "../a"}, {"spawnDepth": -1}, b"{", [[]]],
)
def test_invalid_lineage_is_marked_unknown(world, migrate, content):
    record = composite(world)
    assert "sidecar" in migrate("--apply", *sidecar(world, content))["migrated"][0]["note"]
    fields = Record(record.path).fields
    assert (fields["session_id"], fields["spawn_attribution"]) == (SESSION, "unattributed")
    assert not fields.keys() & LINEAGE


def test_another_sessions_sidecar_does_not_count(world, migrate):
    composite(world)
    flag = sidecar(world, {"agentType": "audit"}, session=SESSION.replace("5", "6"))
    assert migrate(*flag)["migrated"][0]["spawn_attribution"] == "unattributed"


def test_a_broken_configuration_stops_a_migration(world, monkeypatch):
    record = composite(world)
    configure(world.repo, "pii.json", b"{")
    monkeypatch.chdir(world.repo)
    assert "pii.json" in world.run("migrate", "--apply").stderr
    assert record.path.read_text() == record.text
