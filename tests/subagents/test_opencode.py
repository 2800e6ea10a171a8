import json

import pytest

from officer_operator.errors import OfficerError
from officer_operator.transcript.subagents import Rosters, Subagent
from officer_operator.transcript.subagents.parent import Parent
from officer_operator.transcript.view.database_pages import DatabasePager
from tests.support.commands import officerctl
from tests.support.transcripts import START, OpenCode

YEARS_LATER = START * 2


@pytest.fixture
def main(tmp_path):
    return OpenCode(tmp_path, "main")


@pytest.fixture(autouse=True)
def child(tmp_path, main):
    child = OpenCode(tmp_path, "child", START + 1, parent="main")
    child.reply("Found")
    return child


def task(parent, call="c1", status="completed", child="child", output="PRIVATE ANSWER"):
    state = {
        "status": status,
        "input": {"subagent_type": "explore", "description": "Scan", "prompt": "PRIVATE PROMPT"},
        "output": output,
        "metadata": {"sessionId": child},
        "time": {"start": START, "end": START + 5},
    }
    return parent.part(parent.message("assistant"), "tool", tool="task", callID=call, state=state)


def envelope(state, child="child"):
    return f'<task id="{child}" state="{state}">\n<task_result>PRIVATE ANSWER</task_result>\n</task>'


def notify(parent, text, role="user", synthetic=True):
    parent.part(parent.message(role), "text", START + 900, text=text, synthetic=synthetic)


def roster(parent):
    return Rosters().of("opencode", parent.path.parent, parent.path.name, parent.session).read(YEARS_LATER)


def states(parent):
    return {subagent.id: subagent.running for subagent in roster(parent)}


@pytest.mark.parametrize("ending", ["completed", "error"])
def test_a_task_runs_until_its_part_ends_however_idle_it_is(main, ending):
    part = task(main, status="running")
    assert roster(main) == [Subagent("c1", "explore: Scan", True, START, None)]
    main.change("part", part, state={"status": ending})
    assert roster(main) == [Subagent("c1", "explore: Scan", False, START, START + 5)]


@pytest.mark.parametrize("ending", ["completed", "error"])
def test_a_background_task_runs_until_its_synthetic_notification(main, ending):
    task(main, output=envelope("running"))
    notify(main, envelope(ending), synthetic=False)
    notify(main, envelope(ending), role="assistant")
    notify(main, envelope(ending, "other"))
    assert roster(main) == [Subagent("c1", "explore: Scan", True, START, None)]
    notify(main, envelope(ending))
    assert roster(main) == [Subagent("c1", "explore: Scan", False, START, START + 900)]


def test_a_continuation_is_a_call_of_its_own(main):
    task(main, "c1", output=envelope("running"))
    notify(main, envelope("completed"))
    task(main, "c2", output=envelope("running"))
    assert states(main) == {"c1": False, "c2": True}


def test_a_reference_must_be_to_a_direct_child(main, child, tmp_path):
    OpenCode(tmp_path, "grandchild", parent="child")
    task(child, "nested", child="grandchild")
    for name in ("grandchild", "main", "absent"):
        task(main, name, child=name)
    task(main, "not begun", status="pending", child=None)
    assert states(main) == {"not begun": True}


@pytest.mark.parametrize("bound", ["messages", "parts", "bytes"])
def test_only_the_latest_rows_are_read(main, bound):
    task(main)
    message = main.message("assistant")
    grow, almost = {
        "messages": (lambda: main.message("user"), 498),
        "parts": (lambda: main.part(message, "step-start"), 1999),
        "bytes": (lambda: main.part(message, "text", text="é" * 175_000), 3),
    }[bound]
    for _ in range(almost):
        grow()
    assert list(states(main)) == ["c1"]
    grow()
    assert states(main) == {}


def test_64_calls_are_counted_and_eight_are_listed(main):
    for number in range(70):
        task(main, f"c{number}", "running")
    assert Rosters().running("opencode", main.path.parent, main.path.name, START, "main") == 64
    listed = json.loads(officerctl("subagents", main.path, "--json").stdout)
    assert [subagent["id"] for subagent in listed] == [f"c{number}" for number in range(62, 70)]


def test_the_parent_is_the_last_main_session_unless_one_is_named(main, tmp_path):
    OpenCode(tmp_path, "newer", START + 5)
    assert (Parent(main.path).session, Parent(main.path, "main").session) == ("newer", "main")
    with pytest.raises(OfficerError, match="has no session 'other'"):
        Parent(main.path, "other").roster.read(START)


def test_a_child_is_read_by_its_call(main):
    task(main)
    assert [entry.event.text for entry in Parent(main.path).child_page("c1", None, 9).entries] == ["Found"]
    with pytest.raises(OfficerError, match="no recent task"):
        Parent(main.path).child_page("child", None, 9)


@pytest.mark.parametrize(
    "change", ["UPDATE session SET parent_id = 'x' WHERE id = 'child'", "DELETE FROM part"]
)
def test_the_task_and_the_relation_are_checked_again_after_reading(main, monkeypatch, change):
    task(main)
    tail = DatabasePager.tail
    monkeypatch.setattr(DatabasePager, "tail", lambda *args: (tail(*args), main.database.execute(change))[0])
    with pytest.raises(OfficerError, match="no recent task"):
        Parent(main.path).child_page("c1", None, 9)


def test_an_unknown_layout_or_a_symlink_is_refused(main, tmp_path):
    (tmp_path / "link.db").symlink_to(main.path)
    with pytest.raises(OfficerError, match="is refused"):
        Parent(tmp_path / "link.db")
    main.database.execute("CREATE TABLE session_v9 (id)")
    with pytest.raises(OfficerError, match="no layout"):
        Parent(main.path)
