"""Whose transcript it is, on real repositories."""

import json
import shutil

import pytest

from tests.history.world import Record, configure, git, key_of, reasons
from tests.support.transcripts import Claude, append


@pytest.mark.parametrize("into", [[], ["--into", ""], ["--into", " "]])
def test_refuses_without_an_explicit_destination(world, monkeypatch, into):
    world.session()
    monkeypatch.chdir(world.repo)
    result = world.run("ingest", *into, world.projects)
    assert result.exit_code != 0
    assert "--into ." in result.stderr
    assert not world.store.exists()


def test_writes_into_the_named_repository_not_the_working_directory(world, monkeypatch):
    world.session()
    other = world.repository("other")
    key = key_of(world.repo)
    monkeypatch.chdir(other)
    monkeypatch.setenv("GIT_DIR", str(other / ".git"))
    result = world.run("ingest", "--into", world.repo, world.projects)
    assert str(world.repo) in result.stdout
    assert [record.path.parent for record in world.records()] == [world.store / key / "transcripts"]


def test_stores_only_what_the_destination_owns(world):
    other = world.repository("other")
    (world.repo / "src").mkdir()
    ours, theirs = world.session(world.repo / "src"), world.session(other)
    report = world.ingest()
    assert [record.fields["session_id"] for record in world.records()] == [ours.session]
    [skipped] = report["skipped"]
    assert (skipped["session_id"], skipped["reason"]) == (theirs.session, "owned-elsewhere")
    assert skipped["root_sha"] == key_of(other)


def test_a_linked_worktree_belongs_to_its_repository(world):
    git(world.repo, "worktree", "add", "-q", world.root / "lane")
    world.session(world.root / "lane")
    assert [entry["via"] for entry in world.ingest()["captured"]] == ["session-cwd"]


def test_places_the_session_before_the_file(world):
    git(world.repo, "worktree", "add", "-q", world.root / "lane")
    parent = world.session()
    world.session(world.root / "lane", session=parent.session, agent="a1")
    world.session(world.repository("other"), session=parent.session, agent="a2")
    git(world.repo, "worktree", "remove", world.root / "lane")
    placed = {entry["agent_id"]: entry["via"] for entry in world.ingest()["captured"]}
    assert placed == {"": "session-cwd", "a1": "session-cwd", "a2": "session-cwd"}


def test_places_a_session_from_the_store_when_no_folder_survives(world):
    git(world.repo, "worktree", "add", "-q", world.root / "lane")
    parent = world.session(world.root / "lane")
    world.ingest()
    world.session(world.root / "lane", session=parent.session, agent="a1")
    git(world.repo, "worktree", "remove", world.root / "lane")
    parent.file.unlink()
    assert [(entry["via"], entry["wrote"]) for entry in world.ingest()["captured"]] == [("store", True)]


def test_a_session_note_places_a_session_unless_two_stores_have_one(world):
    talk = world.session("/gone")
    other = world.repository("other")
    append(world.store / key_of(other) / "sessions" / talk.session)
    assert reasons(world.ingest("--adopt=-gone")) == ["owned-elsewhere"]
    append(world.store / key_of(world.repo) / "sessions" / talk.session)
    assert len(world.ingest()["orphans"]) == 1


def test_a_lone_sub_agent_is_placed_by_its_own_folder(world):
    world.session(agent="a1")
    assert [entry["via"] for entry in world.ingest()["captured"]] == ["file-cwd"]


def test_refuses_an_ambiguous_owner_even_if_adopted(world):
    talk = world.session()
    talk.write(world.claude, talk.prompt("Now the other", cwd=str(world.repository("other"))))
    world.session(session=talk.session, agent="a1")
    assert reasons(world.ingest(f"--adopt={talk.file.parent.name}")) == ["ambiguous-owner"] * 2
    assert not world.records()


def test_ignores_and_reports_orphans(world):
    talk = world.session(world.home / "gone")
    report = world.ingest()
    [orphan] = report["orphans"]
    assert (orphan["project"], orphan["cwd"]) == (talk.file.parent.name, "~/gone")
    assert report["captured"] == report["skipped"] == report["failed"] == []
    assert not world.store.exists()


def test_a_project_name_is_never_decoded_into_a_path(world):
    talk = Claude(cwd=str(world.repo))
    talk.write(world.claude, talk.prompt("Hello", cwd="/gone"))
    assert len(world.ingest()["orphans"]) == 1


@pytest.mark.parametrize("by_flag", [True, False])
def test_adopts_only_the_projects_named(world, by_flag):
    world.session("/gone/ours")
    world.session("/gone/theirs")
    if not by_flag:
        configure(world.repo, "history.json", {"adopt_projects": ["-gone-ours"]})
    report = world.ingest(*(["--adopt", "-gone-ours"] if by_flag else []))
    [record] = world.records()
    assert (record.fields["adopted_project"], record.fields["lineage_source"]) == ("-gone-ours", "ingest")
    assert [orphan["project"] for orphan in report["orphans"]] == ["-gone-theirs"]


def test_an_adopted_session_stays_adopted_as_it_grows_and_spawns(world):
    talk = world.session("/gone")
    world.ingest("--adopt=-gone")
    talk.write(world.claude, talk.prompt("More"))
    world.session("/gone", session=talk.session, agent="a1")
    world.ingest()
    assert [record.fields["adopted_project"] for record in world.records()] == ["-gone"] * 2


def test_a_project_folder_given_as_the_source_is_one_project(world):
    talk = world.session("/gone")
    world.session("/gone", session=talk.session, agent="a1")
    assert {entry["project"] for entry in world.ingest(sources=[talk.file.parent])["orphans"]} == {"-gone"}


def test_prompts_for_orphans_only_under_that_policy(world):
    world.session("/gone/a")
    world.session("/gone/b")
    assert len(world.ingest(input="y\ny\n")["orphans"]) == 2
    configure(world.repo, "history.json", {"on_orphan": "prompt"})
    assert len(world.ingest(input="")["orphans"]) == 2
    result = world.run("ingest", "--into", world.repo, "--json", world.projects, input="n\ny\n")
    assert "-gone-a" in result.stderr
    [captured] = json.loads(result.stdout)["captured"]
    assert Record(captured["record_path"]).fields["adopted_project"] == "-gone-b"


def shallow_clone(world, origin, name):
    git(origin, "commit", "-q", "--allow-empty", "-m", "Second")
    git(world.root, "clone", "-q", "--depth=1", f"file://{origin}", name)
    return world.root / name


def test_a_destination_without_its_root_commit_is_refused(world):
    world.session()
    git(world.root, "init", "-q", "empty")
    assert "no commits" in world.refusal(world.root / "empty")
    assert "--unshallow" in world.refusal(shallow_clone(world, world.repo, "shallow"))
    assert "not in a git repository" in world.refusal(world.home)


def test_work_in_a_shallow_clone_goes_under_the_true_key_or_nowhere(world):
    ours = world.session(shallow_clone(world, world.repo, "ours"))
    foreign = shallow_clone(world, world.repository("other"), "theirs")
    theirs, both = world.session(foreign), world.session()
    both.write(world.claude, both.prompt("Over there", cwd=str(foreign)))
    report = world.ingest()
    [record] = world.records()
    assert (record.fields["session_id"], record.fields["root_commit"]) == (ours.session, key_of(world.repo))
    assert [orphan["session_id"] for orphan in report["orphans"]] == [theirs.session]
    assert reasons(report) == ["ambiguous-owner"]


def test_a_repository_without_commits_is_not_taken_for_the_one_around_it(world):
    git(world.repo, "init", "-q", "nested")
    world.session(world.repo / "nested")
    assert len(world.ingest()["orphans"]) == 1


def test_the_key_survives_merges_grafts_and_replacements(world):
    key, other = key_of(world.repo), world.repository("other")
    git(world.repo, "fetch", "-q", other)
    git(world.repo, "merge", "-q", "--allow-unrelated-histories", "-m", "Merge", "FETCH_HEAD")
    git(world.repo, "replace", "--graft", key, key_of(other))
    (world.repo / ".git/info").mkdir(exist_ok=True)
    (world.repo / ".git/info/grafts").write_text(git(world.repo, "rev-parse", "HEAD") + "\n")
    assert world.stored().fields["root_commit"] == key


def test_sha256_repositories_have_keys_too(world):
    repository = world.repository("new", "--object-format=sha256")
    world.session(repository)
    world.ingest(into=repository)
    assert len(world.records()[0].fields["root_commit"]) == 64


def test_a_recorded_folder_cannot_make_git_run_anything(world):
    ran = world.root / "ran"
    program = world.root / "program"
    program.write_text(f"#!/bin/sh\ntouch {ran}\n")
    program.chmod(0o755)
    trap = world.repository("trap")
    for key in ("core.fsmonitor", "core.pager", "core.sshCommand", "gpg.program", "remote.origin.uploadpack"):
        git(trap, "config", key, program)
    # In a partial clone, git fetches a missing commit from the remote, through the program named for that.
    git(trap, "config", "remote.origin.url", world.repo)
    git(trap, "config", "remote.origin.promisor", "true")
    git(trap, "config", "protocol.allow", "always")
    for folder in (trap / ".git/objects").glob("??"):
        shutil.rmtree(folder)
    for cwd in (str(trap), f"--exec-path={world.root}", f"$({program})", "app", "/\0"):
        talk = Claude(cwd="/gone")
        talk.write(world.claude, talk.prompt("Hello", cwd=cwd))
    assert len(world.ingest()["orphans"]) == 5
    assert not ran.exists()
