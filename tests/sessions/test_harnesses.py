import json

import pytest
import zstandard

from officer_operator.errors import OfficerError
from officer_operator.transcript.harnesses import HARNESSES
from officer_operator.transcript.hosts.catalog import Catalog
from officer_operator.transcript.hosts.local import LocalHost
from officer_operator.transcript.view.database_pages import DatabasePager
from officer_operator.transcript.view.pages import Pager
from tests.support.commands import officerctl
from tests.support.transcripts import FILE_BUILDERS, START, Claude, Codex, OpenCode, Pi, append, exchange


def catalog(home, host=None):
    return Catalog(host or LocalHost(), list(HARNESSES.values()), str(home))


def texts(page):
    return [(entry.event.text or entry.event.target)[:20] for entry in page.entries]


@pytest.mark.parametrize("builder", FILE_BUILDERS)
def test_each_harness_is_listed_shown_and_paged_on_each_host(host, tmp_path, builder):
    agent = builder()
    prompt, call, *rest = exchange(agent)
    path = agent.write(tmp_path, prompt, call)
    sessions = catalog(tmp_path, host)
    assert [(one.harness, one.id) for one in sessions.sessions()] == [(agent.harness, agent.session)]
    tail = Pager(sessions.find(agent.session)).tail()
    assert texts(tail) == ["build it", "make all"]
    append(path, rest)
    page = Pager(sessions.find(agent.session)).after(tail.cursor)
    assert texts(page) == ["make all", "It fails."]
    assert (page.entries[0].id, page.entries[0].result.ok) == (tail.entries[1].id, False)


@pytest.mark.parametrize("paginated", [False, True])
def test_a_codex_message_shows_once_when_a_cursor_falls_between_its_two_forms(tmp_path, paginated):
    codex = Codex(paginated=paginated)
    item, event = codex.prompt("Once")
    path = codex.write(tmp_path, item)
    tail = Pager(catalog(tmp_path).find("")).tail()
    append(path, event)
    assert (texts(tail), texts(Pager(catalog(tmp_path).find("")).after(tail.cursor))) == (["Once"], [])


def test_a_tail_far_from_the_header_still_leaves_out_inherited_history(tmp_path):
    codex = Codex(subagent_history_start_ordinal=50)
    inherited = [codex.item("assistant", f"{n} " + "x" * 20_000) | {"ordinal": n} for n in range(1, 50)]
    codex.write(tmp_path, inherited, codex.item("assistant", "Own") | {"ordinal": 50})
    assert texts(Pager(catalog(tmp_path).find("")).tail(2)) == ["Own"]


def test_a_cursor_survives_its_rollouts_compression(host, tmp_path):
    codex = Codex()
    path = codex.write(tmp_path, codex.prompt("One"))
    sessions = catalog(tmp_path, host)
    cursor = Pager(sessions.find(codex.session)).tail().cursor
    append(path, codex.reply("Two"))
    append(path.with_suffix(".jsonl.zst"), zstandard.compress(path.read_bytes()))
    assert [session.path.endswith(".jsonl") for session in sessions.sessions()] == [True]
    path.unlink()
    page = Pager(sessions.find(codex.session)).after(cursor)
    assert (texts(page), page.reset) == (["Two"], False)


def test_pi_shows_the_branch_of_its_last_entry(tmp_path):
    pi = Pi()
    kept = [pi.prompt("One"), pi.reply("1")]
    moved_back = {"type": "branch_summary", "id": "b", "parentId": pi.last}
    pi.write(tmp_path, kept, pi.prompt("Dead"), moved_back)
    assert texts(Pager(catalog(tmp_path).find("")).tail()) == ["One", "1"]


def test_pis_first_version_is_flat(tmp_path):
    pi = Pi()
    pi.write(
        tmp_path, [record | {"id": None, "parentId": None} for record in (pi.prompt("A"), pi.reply("B"))]
    )
    assert texts(Pager(catalog(tmp_path).find("")).tail()) == ["A", "B"]


def test_grok_chat_rows_get_no_invented_times(tmp_path):
    append(tmp_path / "chat_history.jsonl", {"type": "assistant", "content": "Hi"})
    (entry,) = Pager(catalog(tmp_path).find("chat_history.jsonl")).tail().entries
    assert (entry.event.text, entry.at) == ("Hi", None)


def test_a_file_is_recognised_though_its_first_line_is_beyond_the_read_cap(tmp_path):
    claude = Claude()
    claude.write(tmp_path, claude.prompt("x" * (5 << 20)), claude.reply("Seen"))
    assert texts(Pager(catalog(tmp_path).find("")).tail(1)) == ["Seen"]


def test_opencode_is_paged_from_its_live_database(tmp_path):
    agent = OpenCode(tmp_path, "main")
    OpenCode(tmp_path, "child", START + 1, parent="main")
    agent.prompt("Zero")
    agent.prompt("One")
    assert [(one.harness, one.id) for one in catalog(tmp_path).sessions()] == [("opencode", "main")]
    done = officerctl("sessions", "show", "--root", tmp_path, "--limit=1", "--json")
    tail = json.loads(done.stdout)
    assert ([entry["text"] for entry in tail["entries"]], tail["earlier"]) == (["One"], True)

    agent.tool("bash", {"command": "ls"}, "a.txt")
    agent.reply("Two")
    pager = DatabasePager(catalog(tmp_path).find("main"))
    first = pager.after(tail["cursor"], limit=1)
    second = pager.after(first.cursor)
    assert [(texts(page), page.more) for page in (first, second)] == [(["ls"], True), (["Two"], False)]
    assert first.entries[0].result.output == "a.txt"

    agent.database.execute("DELETE FROM part WHERE data LIKE '%Zero%'")
    page = pager.after(second.cursor)
    assert (page.reset, texts(page)) == (True, ["One", "ls", "Two"])


def test_a_database_that_cannot_be_read_is_reported_and_hides_no_other_session(host, tmp_path):
    append(tmp_path / "opencode.db", b"not SQLite")
    Claude("other").write(tmp_path, b"")
    sessions = catalog(tmp_path, host)
    assert [session.id for session in sessions.sessions()] == ["other"]
    with pytest.raises(OfficerError, match=r"SQLite cannot read it|only on its own machine"):
        sessions.find("ses_")
