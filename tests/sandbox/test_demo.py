import os

from tests.support.commands import officerctl
from tests.support.transcripts import Claude, OpenCode, append


def test_the_demo_plays_a_users_transcript_and_cleans_up(tmp_path):
    talk, token = Claude(start=1_700_000_000_000), "glpat" + "-" + "x7Qm2Lp9Zr4Tb8Nc1Vd6"
    file = append(
        tmp_path / "mine.jsonl", talk.bookkeeping(), talk.prompt(f"use {token}"), talk.reply("\x1b[2Jdone")
    )
    scratch = tmp_path / "scratch"
    scratch.mkdir()

    done = officerctl("demo", file, env=os.environ | {"TMPDIR": str(scratch)}, input="")

    assert done.returncode == 0, done.stderr
    assert "use [redacted:" in done.stdout and "All 2 events arrived" in done.stdout
    assert token not in done.stdout and "\x1b" not in done.stdout
    assert list(scratch.iterdir()) == []


def test_a_file_that_is_no_transcript_is_refused_before_anything_starts(tmp_path):
    (tmp_path / "notes.txt").write_text("hello\n")
    done = officerctl("demo", tmp_path / "notes.txt")
    assert (done.returncode, done.stdout) == (1, "")
    assert "is not a transcript" in done.stderr


def test_a_database_and_a_subagents_file_are_refused_for_what_they_are(tmp_path):
    child = Claude(agent="a1")
    files = {
        "database of many sessions": OpenCode(tmp_path).path,
        "sub-agent's transcript": append(tmp_path / "child.jsonl", child.prompt("look")),
    }
    for cause, file in files.items():
        assert cause in officerctl("demo", file).stderr
