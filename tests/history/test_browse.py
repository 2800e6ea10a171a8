import json

import pytest

from tests.support.transcripts import Claude


@pytest.fixture
def family(world, monkeypatch):
    """An older session with a sub-agent that has its own, and a newer session."""
    monkeypatch.chdir(world.repo)
    world.session(session="aaaa-1", text='Rename "Café"\nthen \x1b[2Jtest')
    world.session(session="aaaa-1", agent="child", text="Search the docs")
    grandchild = world.session(session="aaaa-1", agent="below", text="Read one page")
    grandchild.file.with_suffix(".meta.json").write_text('{"parentAgentId": "child", "agentType": "reader"}')
    world.ingest()
    world.session(session="aaaa-2", text="Tidy up")
    world.ingest()
    return world


def listed(world, *arguments):
    rows = json.loads(world.run("list", "--json", *arguments).stdout)
    return [(row["depth"], row.get("agent_id") or row["session_id"]) for row in rows]


def test_lists_sub_agents_under_their_parent(family):
    assert listed(family) == [(0, "aaaa-2"), (0, "aaaa-1"), (1, "child"), (2, "below")]
    assert "    below" in family.run("list").stdout


def test_search_reads_decoded_text_in_any_case(family):
    assert listed(family, "--search", 'rename "CAFÉ"') == [(0, "aaaa-1")]
    assert "Read one page" in family.run("list", "--search", "one page").stdout
    assert listed(family, "--search", "nowhere") == []


def test_shows_a_session_safely_and_names_its_sub_agents(family):
    shown = family.run("show", "aaaa-1").stdout
    assert all(text in shown for text in ('Rename "Café"', "Done", "child", "below"))
    assert "\x1b" not in shown


def test_shows_a_sub_agent_by_the_start_of_its_id(family):
    assert "Search the docs" in family.run("show", "chi").stdout
    assert "Read one page" in family.run("show", "aaaa-1", "--agent", "below").stdout


def test_raw_and_json_give_the_stored_body(family):
    record = family.records()[-1]
    assert family.run("show", "--raw", record.path.name).stdout == record.body
    assert json.loads(family.run("show", "--json", "aaaa-2").stdout)["body"] == record.body


@pytest.mark.parametrize(("name", "cause"), [("aaaa", "names"), ("zzzz", "no record")])
def test_show_never_guesses(family, name, cause):
    result = family.run("show", name)
    assert result.exit_code == 1
    assert cause in result.stderr


def test_a_repository_lists_its_own_and_elsewhere_all_are_listed(family, monkeypatch):
    monkeypatch.chdir(family.repository("other"))
    assert listed(family) == []
    assert len(listed(family, "--all")) == len(listed(family, "--repo", family.repo)) == 4
    monkeypatch.chdir(family.home)
    assert len(listed(family)) == 4


def test_a_damaged_record_is_named_and_hides_no_other(family):
    (family.records()[0].path.parent / "broken.md").write_text("no header")
    assert "broken.md" in family.run("list").stderr
    assert len(listed(family)) == 4


def test_other_programs_records_are_listed_and_shown(world, monkeypatch):
    monkeypatch.chdir(world.repo)
    world.plant("old", b"# A chat\nin Markdown\n", source_kind="specstory-import")
    for agent, parent in ("ab", "ba"):
        world.plant(f"s{agent}", Claude().prompt("Hi"), agent_id=agent, parent_agent_id=parent)
    assert len(listed(world)) == 3
    assert "in Markdown" in world.run("show", "old").stdout
