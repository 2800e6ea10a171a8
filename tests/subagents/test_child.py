import pytest

from officer_operator.errors import OfficerError
from officer_operator.transcript.subagents.child import ChildSource
from officer_operator.transcript.subagents.parent import Parent
from officer_operator.transcript.view.pages import Pager
from tests.subagents.calls import launched, spawn
from tests.subagents.rollouts import PARENT, header, message, rollout, thread
from tests.support.transcripts import Claude, append, jsonl


def texts(page):
    return [entry.event.text[:20] for entry in page.entries]


def read(parent, child="c1", cursor=None):
    return Parent(parent).child_page(child, cursor, 9000)


def write_parent(home, agent="a1"):
    claude = Claude("main")
    return claude.write(home, spawn(claude), launched(claude, agent=agent), spawn(claude, "unanswered"))


@pytest.fixture
def agent():
    return Claude("main", agent="a1")


@pytest.fixture
def parent(tmp_path):
    return write_parent(tmp_path)


@pytest.fixture
def child(tmp_path, agent):
    return agent.write(tmp_path, agent.prompt("Task"), agent.reply("Found"))


def test_only_a_selected_child_is_read_with_its_sidechain(parent, child):
    assert texts(read(parent)) == ["Task", "Found"]
    assert texts(Pager(Parent(parent).roster.child("c1")).tail()) == []


def test_a_childs_cursor_is_its_own(parent, child, agent):
    cursor = read(parent).cursor
    append(child, agent.reply("More"))
    assert texts(read(parent, cursor=cursor)) == ["More"]
    for source in (Parent(parent).roster.tail.source, Parent(parent).roster.child("c1")):
        with pytest.raises(OfficerError, match="another session"):
            Pager(source).after(cursor)


def test_a_child_is_read_within_4_mib(parent, child, agent):
    append(child, [agent.reply(f"{n:<20}" + "x" * 1_000_000) for n in range(6)])
    assert [text.strip() for text in texts(read(parent))] == ["2", "3", "4", "5"]


@pytest.mark.parametrize(
    ("call", "cause"), [("other", "no recent sub-agent"), ("unanswered", "no result"), ("c1", "no such file")]
)
def test_a_missing_locator_is_refused(parent, call, cause):
    with pytest.raises(OfficerError, match=cause):
        read(parent, call)


@pytest.mark.parametrize("fields", [{"sessionId": "other"}, {"agentId": "a2"}, {"agentId": None}])
def test_the_header_must_name_the_parent_and_the_agent(parent, agent, tmp_path, fields):
    agent.write(tmp_path, agent.prompt("Task", **fields))
    with pytest.raises(OfficerError, match="does not name this parent and agent"):
        read(parent)


def test_an_agent_id_cannot_lead_elsewhere(tmp_path):
    with pytest.raises(OfficerError, match="agent id is refused"):
        read(write_parent(tmp_path, "x/../../../other"))


@pytest.mark.parametrize("levels", [0, 1, 2, 3])
def test_a_symlink_on_the_way_to_the_child_is_refused(parent, child, tmp_path, levels):
    step = (child, *child.parents)[levels]
    step.symlink_to(step.rename(tmp_path / "moved"))
    with pytest.raises(OfficerError, match="is refused"):
        read(parent)


@pytest.mark.parametrize("change", ["parent replaced", "child replaced", "header rewritten"])
def test_the_source_is_checked_before_each_read(parent, child, tmp_path, change):
    source = ChildSource(Parent(parent).roster, "c1")
    assert source.read(0, 1).data == b"{"
    if change == "header rewritten":
        child.write_bytes(jsonl(Claude("other", agent="a1").prompt("Task")))
    else:
        path = parent if change == "parent replaced" else child
        append(tmp_path / "copy", path.read_bytes()).replace(path)
    with pytest.raises(OfficerError, match="is refused"):
        source.read(0, 1)


def test_a_codex_child_is_read_only_through_its_own_parent(tmp_path):
    parent = rollout(tmp_path, PARENT, header(PARENT))
    rollout(tmp_path, thread(1), header(thread(1), PARENT), message("assistant", "Mine"), day="2027/02/01")
    rollout(tmp_path, thread(2), header(thread(2), thread(1)), message("assistant", "A grandchild's"))
    assert texts(read(parent, thread(1))) == ["Mine"]
    for other in (thread(2), PARENT, "../x"):
        with pytest.raises(OfficerError, match="no direct child"):
            read(parent, other)
