import json
import secrets

import pytest

from tests.subagents.calls import launched, spawn
from tests.support.commands import SAMPLES, officerctl
from tests.support.transcripts import START, Claude, append


def test_json_has_labels_states_and_only_known_times(tmp_path):
    claude = Claude()
    ended = [spawn(claude, at=START), claude.result("PRIVATE ANSWER", "c1", at=START + 60_000)]
    done = officerctl(
        "subagents", claude.write(tmp_path, ended, spawn(claude, "c2", timestamp=None)), "--json"
    )
    times = {"startedAt": "2027-01-15T08:00:00Z", "endedAt": "2027-01-15T08:01:00Z"}
    assert json.loads(done.stdout) == [
        {"id": "c1", "label": "Explore: job c1", "state": "done", **times},
        {"id": "c2", "label": "Explore: job c2", "state": "running"},
    ]


@pytest.mark.parametrize("flags", [[], ["--json"], ["--child=c1"]])
def test_neither_secrets_nor_escape_codes_are_printed(tmp_path, flags):
    token = "ghp_" + secrets.token_hex(18)
    text = f"visible \x1b[2J\x1b]0;title\x07 {'x' * 215} {token} {'y' * 300}"
    claude, agent = Claude("main"), Claude("main", agent="a1")
    agent.write(tmp_path, agent.prompt(text))
    parent = claude.write(tmp_path, claude.call("Agent", {"description": text}, "c1"), launched(claude))
    output = officerctl("subagents", parent, *flags).stdout
    assert "visible" in output
    assert not any(part in output for part in (token[:6], "\x1b", "\x07"))


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        (b"", [], "is not a transcript: it is empty"),
        (b"# Notes\n", [], "is not a transcript"),
        ({"type": "session", "id": "1", "cwd": "/"}, [], "is from pi"),
        (Claude().prompt("Hi"), ["--session=1"], "holds one session"),
        (Claude().prompt("Hi"), ["--child="], "no recent sub-agent"),
    ],
)
def test_a_failure_is_one_line_that_names_its_cause(tmp_path, content, flags, cause):
    done = officerctl("subagents", append(tmp_path / "file.jsonl", content), *flags)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in line


@pytest.mark.skipif(not SAMPLES.exists(), reason="no real transcripts at hand")
@pytest.mark.parametrize(
    ("sample", "states"),
    [
        ("claude/irrlicht/3-2_background-subagent/*.jsonl", ["done"] * 3),
        ("claude/irrlicht/3-3_background-process/*.jsonl", []),
        ("opencode/irrlicht-part-exports/3-4_*.jsonl", ["running"]),
    ],
)
def test_real_transcripts(sample, states):
    done = officerctl("subagents", min(SAMPLES.glob(sample)), "--json")
    assert [subagent["state"] for subagent in json.loads(done.stdout)] == states
