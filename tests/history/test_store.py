"""The record format, idempotency and growth."""

import hashlib
import re

import pytest
from click.testing import CliRunner

from officer_operator.cli.main import main
from officer_operator.errors import OfficerError
from officer_operator.history import record
from tests.history.world import configure, key_of, token
from tests.support.transcripts import Claude, append, jsonl


def changes(world, *arguments):
    return [(entry["change"], entry["wrote"]) for entry in world.ingest(*arguments)["captured"]]


def test_a_record_has_the_shared_format_and_private_modes(world):
    talk = world.session()
    world.ingest()
    [stored] = world.records()
    assert re.fullmatch(rf"\d{{8}}T\d{{6}}\.\d{{9}}Z-{talk.session}\.md", stored.path.name)
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:]{8}\.\d{9}Z", stored.fields.pop("captured_at"))
    assert stored.fields == {
        "schema": "3",
        "session_id": talk.session,
        "root_commit": key_of(world.repo),
        "source_kind": "native",
        "source_sha256": hashlib.sha256(talk.file.read_bytes()).hexdigest(),
        "redacted_secrets": "0",
        "redacted_home_paths": "0",
        "lineage_source": "ingest",
    }
    assert {path.stat().st_mode & 0o777 for path in (world.store, *world.store.rglob("*"))} == {0o600, 0o700}


def test_the_default_store_is_in_the_users_data_folder(world):
    world.session()
    CliRunner().invoke(main, ["history", "ingest", "--into", str(world.repo), str(world.projects)])
    assert len(list(world.home.glob(".local/share/officer-operator/history/*/transcripts/*.md"))) == 1


def test_is_idempotent(world):
    world.session(session=world.session().session, agent="a1")
    assert changes(world) == [("new", True)] * 2
    before = world.snapshot()
    assert changes(world) == [("unchanged", False)] * 2
    assert world.snapshot() == before


def test_a_deleted_record_is_made_again(world):
    world.session()
    world.ingest()
    world.records()[0].path.unlink()
    assert changes(world) == [("new", True)]


def test_a_dry_run_reports_and_writes_nothing(world):
    world.session()
    assert changes(world, "--dry-run") == [("new", False)]
    assert not world.store.exists()


def test_growth_replaces_a_shorter_copy_is_ignored_and_divergence_keeps_both(world):
    talk = world.session(text=f"use {token()}")
    start = talk.file.read_bytes()
    world.ingest()
    [short] = world.records()
    append(talk.file, talk.prompt("More"))
    assert changes(world) == [("grown", True)]
    [long] = world.records()
    assert long.body.startswith(short.body)
    assert (long.path, len(long.lines())) == (short.path, 3)
    talk.file.write_bytes(start)
    assert changes(world) == [("unchanged", False)]
    append(talk.file, talk.prompt("Otherwise"))
    assert changes(world) == [("new", True)]
    assert [len(stored.lines()) for stored in world.records()] == [3, 3]


def test_growth_is_recognised_after_the_rules_change(world):
    talk = world.session(text="about falcon")
    world.ingest()
    configure(world.repo, "pii.json", {"patterns": {"code": {"regex": "falcon"}}})
    append(talk.file, talk.prompt("More"))
    assert world.ingest(into=world.repo)["captured"][0]["change"] == "grown"
    assert ["falcon" in stored.body for stored in world.records()] == [False]


def test_copies_of_different_ages_in_one_run_make_one_record(world):
    talk = world.session()
    append(world.projects / "backup" / "copy.jsonl", talk.file.read_bytes())
    append(talk.file, talk.prompt("More"))
    world.ingest()
    assert [len(stored.lines()) for stored in world.records()] == [3]


def test_a_half_written_line_waits_for_its_end(world):
    talk = world.session()
    line = jsonl(talk.prompt(f"use {token()}"))
    half = line.index(token().encode()) + 12
    append(talk.file, line[:half])
    assert "unfinished" in world.ingest()["captured"][0]["note"]
    assert len(world.records()[0].lines()) == 2
    append(talk.file, line[half:])
    world.ingest()
    assert [len(stored.lines()) for stored in world.records()] == [3]


def test_a_record_in_a_newer_schema_is_never_overwritten(world):
    talk = Claude(cwd=str(world.repo))
    first = talk.prompt("Hello")
    planted = world.plant(talk.session, first, schema=4)
    talk.write(world.claude, first, talk.reply("Hi"))
    assert "schema 4" in world.ingest(status=1)["failed"][0]["error"]
    assert planted.path.read_text() == planted.text


def test_a_shelf_that_is_a_symbolic_link_is_refused(world):
    world.session()
    world.store.mkdir()
    (world.store / key_of(world.repo)).symlink_to(world.home)
    assert "symbolic link" in world.refusal()


@pytest.mark.parametrize("value", ["a\nsession_id: forged", "a\rb", "a\u2028b"])
def test_a_header_refuses_a_value_with_a_line_break(value):
    header = record.Header(session_id="s", root_commit="r", source_sha256="0", adopted_project=value)
    with pytest.raises(OfficerError, match="line break"):
        record.render(header)
