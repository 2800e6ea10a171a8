import json
import sqlite3

import pytest

from officer_operator.errors import OfficerError
from tests.support.transcripts import START, OpenCode
from tests.transcript.readers.decoding import read, said, tokens


def test_rows_that_are_still_in_the_log_are_read_and_tokens_count_once(tmp_path):
    agent = OpenCode(tmp_path)
    agent.prompt("hi")
    agent.tool("read", {"filePath": "a.py"}, "missing", ok=False)
    agent.reply("done", tokens=7)
    agent.part(agent.message("user"), "text", text="reminder", synthetic=True)
    agent.message("assistant", error={"name": "MessageAbortedError"}, tokens={"input": 2})

    lines = read(agent.path)

    assert b"missing" not in agent.path.read_bytes()
    assert said(lines) == [
        ("prompt", "hi"),
        ("tool_call", "a.py"),
        ("tool_result", "missing"),
        ("text", "done"),
        ("injected", ""),
        ("notice", "Interrupted"),
    ]
    assert tokens(lines) == 9


def test_reading_a_closed_database_leaves_no_file_behind(tmp_path):
    agent = OpenCode(tmp_path)
    agent.prompt("hi")
    agent.database.close()

    assert said(read(agent.path)) == [("prompt", "hi")]
    assert list(tmp_path.iterdir()) == [agent.path]


def test_a_child_is_read_only_by_its_id(tmp_path):
    main, child = OpenCode(tmp_path, "main"), OpenCode(tmp_path, "child", parent="main")
    main.prompt("a")
    child.prompt("b")

    assert said(read(main.path)) == [("prompt", "a")]
    assert said(read(main.path, session="child")) == [("prompt", "b")]
    with pytest.raises(OfficerError, match="no session 'other'"):
        read(main.path, session="other")


def test_a_migrated_session_is_read_from_the_new_tables_alone(tmp_path):
    agent = OpenCode(tmp_path, "s")
    agent.prompt("migrated")
    agent.database.executescript("""
        CREATE TABLE session_v2 AS SELECT * FROM session;
        CREATE TABLE session_message (id, session_id, type, seq, time_created, time_updated, data);
    """)
    state = {"status": "completed", "input": {"command": "ls"}, "content": [{"type": "text", "text": "a"}]}
    reply = {"content": [{"type": "tool", "name": "bash", "state": state}, {"type": "text", "text": "new"}]}
    for seq, (kind, data) in enumerate([("user", {"text": "migrated"}), ("assistant", reply)]):
        row = (f"m{seq}", kind, seq, START, START, json.dumps(data))
        agent.database.execute("INSERT INTO session_message VALUES (?, 's', ?, ?, ?, ?, ?)", row)

    assert [body for _, body in said(read(agent.path))] == ["migrated", "ls", "a", "new"]


@pytest.mark.parametrize("change", ["CREATE TABLE session_v3 (id)", "ALTER TABLE part RENAME data TO body"])
def test_an_unknown_layout_is_reported(tmp_path, change):
    agent = OpenCode(tmp_path)
    agent.database.execute(change)

    with pytest.raises(OfficerError, match="no layout"):
        read(agent.path)


def test_a_damaged_database_is_reported(tmp_path):
    path = tmp_path / "opencode.db"
    sqlite3.connect(path).execute("CREATE TABLE session (id)").connection.close()
    path.write_bytes(path.read_bytes()[:100] + b"\xff" * 8000)

    with pytest.raises(OfficerError, match="SQLite cannot read it"):
        read(path)
