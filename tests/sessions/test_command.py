import json
import os
import secrets

import pytest

from officer_operator.transcript.harnesses import HARNESSES
from tests.sessions.following import following, texts
from tests.support.commands import officerctl
from tests.support.transcripts import START, Claude, append, iso


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    monkeypatch.setenv("XDG_CACHE_HOME", cache)  # the redactor's rules take seconds to compile
    monkeypatch.setenv("HOME", str(tmp_path))
    for harness in HARNESSES.values():
        monkeypatch.delenv(harness.home_variable, raising=False)
    return tmp_path / ".claude"


def as_json(*args, **options):
    done = officerctl("sessions", *args, "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_the_bare_command_lists_newest_first_without_subagent_files(home):
    for age, session in enumerate(("new", "old", "agent-a1")):
        path = Claude(session).write(home, b"12345")
        os.utime(path, (START // 1000 - age,) * 2)
    first, second = as_json()
    assert first == {
        "harness": "claude",
        "id": "new",
        "modifiedAt": iso(START).replace(".000", ""),
        "bytes": 5,
        "path": str(Claude("new").path(home)),
    }
    assert second["id"] == "old"
    rows = [line.split() for line in officerctl("sessions", "list", "--limit=1").stdout.splitlines()]
    assert [row[:2] for row in rows] == [["HARNESS", "ID"], ["claude", "new"]]


def test_an_empty_list_says_where_it_looked(home):
    done = officerctl("sessions")
    assert (done.returncode, done.stdout) == (0, "")
    assert str(home) in done.stderr


def test_show_then_page(home):
    claude = Claude("abc")
    path = claude.write(home, claude.prompt("Go"), claude.call("Bash", {"command": "make"}))
    tail = as_json("show", path.name, cwd=path.parent)
    assert [(entry["kind"], entry["text"], entry.get("status")) for entry in tail["entries"]] == [
        ("user", "Go", None),
        ("tool_use", "Bash: make", "running"),
    ]
    append(path, claude.result("no rule", ok=False))
    (entry,) = as_json("page", "ab", "--cursor", tail["cursor"])["entries"]
    assert entry == tail["entries"][1] | {"status": "failed", "output": "[error] no rule"}
    done = officerctl("sessions", "page", "--cursor", tail["cursor"])
    assert done.stdout.split()[2:] == ["tool_result", "[error]", "no", "rule"]
    assert done.stderr.startswith("Cursor: v1.")


def test_follow_reports_appends_and_a_replacement(home):
    claude = Claude()
    path = claude.write(home, claude.prompt("One"))
    with following() as pages:
        assert texts(next(pages)) == ["One"]
        append(path, claude.reply("Two"))
        assert texts(next(pages)) == ["Two"]
        append(home / "new", Claude().prompt("Anew")).replace(path)
        page = next(pages)
        assert (page["reset"], texts(page)) == (True, ["Anew"])


@pytest.mark.parametrize("args", [["list"], ["list", "--json"], ["show"], ["show", "--json", "--deliveries"]])
def test_neither_secrets_nor_escape_codes_are_printed(home, args):
    token = "ghp_" + secrets.token_hex(18)
    text = f"key {token} \x1b]0;title\x07\x1b[2J\x9b1m visible"
    claude = Claude(text)
    delivery = claude.prompt(f"<channel source='a'>{text}</channel>", isMeta=True)
    claude.write(
        home, delivery, claude.prompt(text), claude.call(text, {"command": text}), claude.result(text)
    )
    output = officerctl("sessions", *args).stdout
    assert "visible" in output and "[redacted:" in output
    assert not any(part in output for part in (token, "\x1b", "\x07", "\x9b"))


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["show", "empty"], "is not a transcript: it is empty"),
        (["show", "notes"], "is not a transcript: no line of it is a JSON object"),
        (["show", "{project}/link.jsonl"], "is refused"),
        (["show", "{project}/../../../outside.jsonl"], "is refused: it is outside every harness's folder"),
        (["show", "{project}/gone.jsonl"], "no such file"),
        (["show", "--ssh=a", "--pod=b"], "not both"),
        (["list", "-n", "agents"], "need --pod"),
    ],
)
def test_a_failure_names_its_cause(home, args, cause):
    project = Claude("empty").write(home, b"").parent
    Claude("notes").write(home, b"# Notes\n")
    (project / "link.jsonl").symlink_to(append(home.parent / "outside.jsonl", Claude().prompt("Private")))
    done = officerctl("sessions", *(arg.format(project=project) for arg in args))
    assert (done.returncode > 0, done.stdout) == (True, "")
    assert cause in done.stderr.splitlines()[-1]
