"""seat-sync as Claude runs it, against a real HQ."""

import base64
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.commands import eventually, officerctl
from tests.support.hq import AT, OFFICER, BundledHQ, bearer, path_of
from tests.support.transcripts import Claude, append, jsonl


@pytest.fixture(scope="module")
def hq(tmp_path_factory):
    with BundledHQ(tmp_path_factory.mktemp("hq")) as server:
        yield server


class Seat:
    def __init__(self, hq, home):
        self.hq, self.home, self.talk = hq, home, Claude()
        self.path = self.talk.path(home)
        self.env = os.environ | {
            "XDG_STATE_HOME": str(home / "state"),
            "HQ_URL": hq.url,
            "HQ_OFFICER": OFFICER,
            "HQ_TOKEN": hq.token(),
        }

    def write(self, *records):
        append(self.path, *records)

    def input(self, event, **fields):
        given = {"session_id": self.talk.session, "transcript_path": str(self.path), "hook_event_name": event}
        return json.dumps(given | fields)

    def run(self, *flags, input=""):
        return officerctl("seat-sync", *flags, input=input, env=self.env)

    def hook(self, event, **fields):
        done = self.run(input=self.input(event, **fields))
        assert (done.returncode, done.stdout, done.stderr) == (0, "", "")

    def sync(self, event="Stop", **fields):
        done = self.run("--wait", input=self.input(event, **fields))
        assert (done.returncode, done.stderr) == (0, "")

    def texts(self):
        return self.hq.texts(self.talk.session, collection="seats")

    def state(self):
        seats = self.hq.view(f"/officers/{OFFICER}/seats")["seats"]
        return next((seat["state"] for seat in seats if seat["id"] == self.talk.session), None)


@pytest.fixture
def seat(hq, tmp_path):
    return Seat(hq, tmp_path)


def test_the_printed_hooks_upload_a_turn_and_lines_written_after_stop(seat, tmp_path):
    token = tmp_path / "it's a token"
    token.write_text(f"\ufeff{seat.env.pop('HQ_TOKEN')}\r\n")
    hooks = json.loads(seat.run("--print-hooks", "--token-file", token).stdout)["hooks"]
    (tmp_path / "click.py").write_text("raise SystemExit(2)")  # the agent's folder must not be imported from

    def fire(event):
        env = {"XDG_STATE_HOME": seat.env["XDG_STATE_HOME"]} | {"HOME": os.environ.get("HOME", "/")}
        line = hooks[event][0]["hooks"][0]["command"]
        done = subprocess.run(
            line, shell=True, input=seat.input(event), text=True, capture_output=True, env=env, cwd=tmp_path
        )
        assert (done.returncode, done.stdout, done.stderr) == (0, "", "")

    fire("SessionStart")  # before the file exists
    eventually(lambda: seat.state() == "waiting")
    seat.write(seat.talk.prompt("run the tests"), seat.talk.call("Bash", {"command": "make test"}))
    fire("UserPromptSubmit")
    eventually(lambda: seat.state() == "working")
    seat.write(seat.talk.result("ok"))
    fire("Stop")
    seat.write(seat.talk.reply("They pass."))
    eventually(lambda: seat.texts() == ["run the tests", "Bash: make test", "ok", "They pass."])
    eventually(lambda: seat.state() == "waiting")


def test_secrets_image_paths_deliveries_and_dead_branches_stay_on_the_host(seat):
    talk, shaped, opaque = seat.talk, "ghp_" + "aB3dE5gH7" * 4, base64.b32encode(os.urandom(15)).decode()
    seat.env["DEPLOY_TOKEN"] = opaque
    seat.write(talk.prompt(f"use {shaped} and {opaque} and {seat.hq.token()} please"))
    fork = talk.last
    seat.write(talk.reply("rewound"))
    talk.last = fork
    seat.write(
        talk.prompt('<channel source="chat">internal</channel>', isMeta=True, promptSource="system"),
        talk.call("Read", {"file_path": "/home/someone/My Pictures/cat 1.PNG"}),
        talk.result([{"type": "image", "source": {"type": "base64", "data": "AAAA"}}]),
        talk.reply("Saved /tmp/out/cat.png, as asked."),
    )
    seat.sync()
    prompt, *rest = seat.texts()
    assert prompt.count("[redacted:") == 3
    assert not any(secret in prompt for secret in (shaped, opaque, seat.hq.token()))
    assert rest == ["Read: [image]", "[image]", "Saved [image], as asked."]
    kept = b"".join(path.read_bytes() for path in (seat.home / "state").rglob("*") if path.is_file())
    assert b"please" not in kept
    assert seat.hq.token().encode() not in kept


def test_a_long_history_arrives_once_whatever_happens_to_the_file_or_the_state(seat):
    said = [f"{number} " + "word " * 1000 for number in range(1050)]  # over one read of 4 MiB
    records = [seat.talk.reply(text) for text in said]
    half = jsonl(seat.talk.reply("written in two parts"))
    seat.write(records, half[:40])
    seat.sync()
    assert seat.texts() == said
    seat.write(half[40:])
    seat.sync()
    for progress in seat.home.rglob("progress.json"):
        progress.write_text("{dama")
    seat.sync()
    seat.path.write_bytes(jsonl(records[-3:], half, seat.talk.reply("after the rewrite")))
    seat.sync()
    assert seat.texts() == [*said, "written in two parts", "after the rewrite"]


def test_hooks_that_fire_together_lose_and_repeat_nothing(seat):
    said = [f"reply {number}" for number in range(6)]
    with ThreadPoolExecutor(6) as pool:
        fired = []
        for text in said:
            seat.write(seat.talk.reply(text))
            fired.append(pool.submit(seat.hook, "PostToolUse"))
    assert [one.result() for one in fired] == [None] * 6
    assert seat.run("--flush").returncode == 0
    assert seat.texts() == said


def test_late_tool_activity_does_not_reopen_a_turn(seat):
    steps = [
        ("UserPromptSubmit", {}, "working"),
        ("SessionStart", {"source": "compact"}, "working"),
        ("Notification", {}, "waiting"),
        ("PostToolUse", {}, "working"),
        ("Stop", {}, "waiting"),
        ("PostToolUse", {}, "waiting"),
        ("UserPromptSubmit", {}, "working"),
        ("SessionEnd", {}, "ended"),
    ]
    for event, fields, expected in steps:
        seat.sync(event, **fields)
        assert seat.state() == expected, event


def test_it_catches_up_by_itself_after_an_outage(tmp_path):
    with BundledHQ(tmp_path) as hq:
        seat, ended = Seat(hq, tmp_path), Seat(hq, tmp_path)
        seat.sync("Stop")
        hq.stop()
        ended.write(ended.talk.reply("a session with no more hooks to come"))
        assert "cannot reach HQ" in ended.run("--wait", input=ended.input("SessionEnd")).stderr
        seat.write(seat.talk.prompt("during the outage"))
        seat.hook("UserPromptSubmit")
        seat.hook("PostToolUse")
        eventually(lambda: f"{seat.talk.session}: cannot reach HQ" in seat.run("--status").stdout)
        hq.start()
        eventually(lambda: (seat.texts(), seat.state()) == (["during the outage"], "working"))
        eventually(lambda: ended.state() == "ended")
        assert ended.texts() == ["a session with no more hooks to come"]


def test_a_refused_token_loses_nothing(seat):
    seat.write(seat.talk.prompt("kept"))
    seat.env["HQ_TOKEN"] = "revoked"
    refused = seat.run("--wait", input=seat.input("Stop"))
    assert (refused.returncode, "401" in refused.stderr) == (1, True)
    seat.env["HQ_TOKEN"] = seat.hq.token()
    assert seat.run("--flush").returncode == 0
    assert seat.texts() == ["kept"]
    assert seat.run("--status").stdout == "1 of 1 sessions are up to date.\n"


@pytest.mark.parametrize(
    ("flags", "env", "given", "cause"),
    [
        ([], {}, "not json", "not a hook's JSON"),
        ([], {}, '{"session_id": 1}', "not a hook's JSON"),
        (["--typo"], {}, None, "--typo"),
        (["--token-file", "/nowhere/token"], {}, None, "/nowhere/token"),
        ([], {"HQ_URL": ""}, None, "--hq-url"),
        ([], {"HQ_URL": "hq.example.com"}, None, "http(s)://"),
        ([], {"HQ_TOKEN": ""}, None, "no token"),
        ([], {"XDG_STATE_HOME": "/dev/null/state"}, None, "/dev/null"),
    ],
)
def test_no_fault_fails_the_agent(seat, flags, env, given, cause):
    seat.env |= env
    done = seat.run(*flags, input=given or seat.input("UserPromptSubmit"))
    assert (done.returncode, done.stdout) == (0, "")
    assert cause in done.stderr
    assert len(done.stderr.splitlines()) == 1


def test_a_file_that_is_no_transcript_is_not_uploaded(seat):
    seat.write(b"root:x:0:0\n")
    assert "is not a transcript" in seat.run("--wait", input=seat.input("Stop")).stderr
    assert seat.texts() == []


ENTRY = {"id": "a", "at": AT, "kind": "user", "text": ""}


@pytest.mark.parametrize(
    "upload",
    [
        {"entries": [ENTRY | {"id": str(number)} for number in range(101)]},
        {"entries": [ENTRY | {"imagePath": "/tmp/a.png"}]},
        {"entries": [ENTRY | {"kind": "delivery"}]},
        {"entries": [], "activity": {"hook": "PostToolUse", "at": AT, "turnStart": True}},
    ],
)
def test_hq_takes_only_strict_pages(hq, upload):
    url = f"/api/v1{path_of('strict', collection='seats')}/transcript"
    assert hq.http.post(url, json={"host": "h"} | upload, headers=bearer(hq.token())).status_code == 400
    assert hq.http.post(url, json={"host": "h", "entries": [ENTRY]}, headers=bearer(hq.token())).is_success
