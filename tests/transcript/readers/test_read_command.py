import json
import os

import pytest
import zstandard

from officer_operator.cli import terminal
from tests.support.commands import officerctl
from tests.support.transcripts import EXCHANGE, FILE_BUILDERS, Claude, Codex, append, exchange, jsonl


def forwarded(path):
    done = officerctl("read", path, "--json")
    assert done.returncode == 0, done.stderr
    return [(event["kind"], event["text"]) for event in map(json.loads, done.stdout.split("\n")[:-1])]


@pytest.mark.parametrize("builder", FILE_BUILDERS)
def test_each_harness_is_recognised_even_as_an_editor_saves_it(tmp_path, builder):
    agent = builder()
    content = jsonl(agent.header(), exchange(agent)).replace(b"\n", b"\r\n\r\n").rstrip()

    assert forwarded(append(tmp_path / "saved.txt", b"\xef\xbb\xbf", content)) == EXCHANGE


def test_a_compressed_rollout_is_read(tmp_path):
    agent = Codex()
    path = append(tmp_path / "rollout.jsonl.zst", zstandard.compress(jsonl(agent.header(), exchange(agent))))

    assert forwarded(path) == EXCHANGE


def test_a_compressed_file_that_is_cut_short_is_an_error(tmp_path):
    agent = Codex()
    whole = zstandard.compress(jsonl(agent.header(), [exchange(agent) for _ in range(500)]))

    done = officerctl("read", append(tmp_path / "rollout.jsonl.zst", whole[:-50]))

    assert (done.returncode, "compression is damaged" in done.stderr) == (1, True)


def test_json_is_what_would_be_forwarded_and_the_rest_is_counted(tmp_path):
    agent = Claude()
    token = "ghp_" + "aB3dE6gH9" * 4
    lead = [agent.bookkeeping()] * 5000
    records = [
        agent.prompt(f"use\0 {token} now"),
        b"torn\n",
        {"type": "new"},
        agent.reply("x " * 25_000, timestamp=None),
    ]

    done = officerctl("read", agent.write(tmp_path, lead, records), "--json")

    prompt, reply = map(json.loads, done.stdout.splitlines())
    assert (prompt["kind"], prompt["at"], reply["at"]) == ("user", "2027-01-15T08:00:00Z", None)
    assert "[redacted:" in prompt["text"] and token not in prompt["text"] and "\0" not in prompt["text"]
    kept, _, marker = reply["text"].partition("…")
    assert len(kept) > 8000 and marker == f" [truncated {50_000 - len(kept)} bytes]"
    assert "corrupt: 1" in done.stderr and "new (1)" in done.stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (b"Dear diary\n", "no line of it is a JSON object"),
        (b'[{"type":"user"}]', "JSON array"),
        (b'{"type":"user"}\r{"type":"user"}\r', "CR alone"),
        (b"\x7fELF\0\0\0", "binary"),
        ('{"type":"user"}\n'.encode("utf-16"), "UTF-16"),
        (b'{"level":"info"}\n', "none of the known harnesses"),
        (None, "No such file"),
    ],
)
def test_what_is_no_transcript_gets_one_line_with_the_cause(tmp_path, content, cause):
    path = tmp_path / "file" if content is None else append(tmp_path / "file", content)

    done = officerctl("read", path)

    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert cause in done.stderr


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_no_control_code_reaches_the_terminal(tmp_path, flags):
    agent = Claude()
    path = agent.write(
        tmp_path, agent.result("\x1b[31mred\x1b]52;c;AAAA\x07 \x9b2J \x1bc é"), {"type": "\x1b[2J"}
    )

    done = officerctl("read", path, *flags, env={**os.environ, "PYTHONUTF8": "1"})

    assert "red" in done.stdout and "é" in done.stdout
    assert not {"\x1b", "\x9b", "\x07"} & set(done.stdout + done.stderr)


def test_a_text_cannot_pose_as_another_event():
    shown = terminal.format_event("assistant", "a\r2027-01-01 00:00:00 user b\u202e", None, colour=False)

    assert shown.split("\n")[1] == " " * 32 + "2027-01-01 00:00:00 user b\\u202e"


def test_colour_needs_a_terminal_and_no_no_color(monkeypatch):
    leader, follower = os.openpty()
    with open(leader), open(follower, "w") as screen:
        monkeypatch.setattr("sys.stdout", screen)
        monkeypatch.setenv("TERM", "xterm")
        monkeypatch.setenv("NO_COLOR", "")
        assert terminal.wants_colour()
        monkeypatch.setenv("NO_COLOR", "1")
        assert not terminal.wants_colour()
