"""officerctl sessions through the exec API, in a real container."""

import json
import re
import secrets

import pytest

from e2e.node.harness.agents import pod, secret
from e2e.ssh.server import sshd
from tests.sessions.following import following, texts
from tests.subagents.calls import spawn
from tests.support.commands import eventually, officerctl
from tests.support.manual import from_page
from tests.support.transcripts import Claude, jsonl

PROJECT = '/claude/projects/-it\'s a "test"'


@pytest.fixture
def agent(kubectl):
    """Runs a shell command in the example's agent, beside its sidecar."""
    kubectl.apply(secret("ccd", bearer=secrets.token_hex(16)), pod("agent-0"))
    kubectl.wait("pod/agent-0")

    def run(script, *args):
        return kubectl("exec", "agent-0", "-c", "agent", "--", "sh", "-ec", script, *args)

    eventually(lambda: "Started" in run("cat /claude/projects/*/*"))
    return run


def flags(kubectl, name="agent-0"):
    return [f"--pod={name}", f"--kubeconfig={kubectl.kubeconfig}", f"--namespace={kubectl.namespace}"]


def test_sessions_in_a_pod_are_listed_shown_paged_and_followed(kubectl, agent):
    def as_json(*args):
        done = officerctl("sessions", *args, "--json", *flags(kubectl))
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def append(*records):
        agent('printf %s "$1" >>"$0/big.jsonl"', PROJECT, jsonl(*records).decode())

    claude, token = Claude("big"), "ghp_" + secrets.token_hex(18)
    filler = json.dumps({"type": "assistant", "message": {"content": "é" * 1000}}, ensure_ascii=False)
    agent('mkdir "$0"; yes "$1" | head -n 3000 >"$0/big.jsonl"', PROJECT, filler)
    append(claude.prompt(f"Use {token}"))
    assert {session["id"] for session in as_json("list")} == {"session", "big"}
    assert texts(as_json("show", "session", "--container=ccd", "--root=/claude")) == ["Started"]
    tail = as_json("show", "big", "--limit=600")
    assert texts(tail)[:-1] == ["é" * 1000] * 599
    assert texts(tail)[-1].startswith("Use [redacted:")

    append(claude.reply("Paged"))
    page = as_json("page", f"{PROJECT}/big.jsonl", f"--cursor={tail['cursor']}")
    assert texts(page) == ["Paged"]
    with following("big", f"--cursor={page['cursor']}", *flags(kubectl)) as pages:
        assert texts(next(pages)) == []
        append(claude.reply("Followed"))
        assert texts(next(pages)) == ["Followed"]

    count_shells = 'for p in /proc/[0-9]*; do [ "$(cat $p/cmdline | tr -d "\\0")" != sh ] || echo left; done'
    eventually(lambda: agent(count_shells) == "")


def test_what_cannot_be_read_in_a_pod_says_why(kubectl, agent, tmp_path):
    agent("ln -s /etc/passwd /claude/projects/-work/link.jsonl")
    kubectl("create", "role", "viewer", "--verb=get", "--resource=pods")
    kubectl(
        "create", "rolebinding", "viewer", "--role=viewer", f"--serviceaccount={kubectl.namespace}:default"
    )
    config = json.loads(kubectl("config", "view", "--minify", "--flatten", "-ojson"))
    config["users"][0]["user"] = {"token": kubectl("create", "token", "default").strip()}
    (viewer := tmp_path / "viewer").write_text(json.dumps(config))
    causes = {
        "is refused": ["/claude/projects/-work/link.jsonl", *flags(kubectl)],
        "has no pod 'gone'": flags(kubectl, "gone"),
        "has no container 'other', only agent, ccd": ["--container=other", *flags(kubectl)],
        "pods/exec": [*flags(kubectl), f"--kubeconfig={viewer}"],
    }
    for cause, args in causes.items():
        done = officerctl("sessions", "show", *args)
        (line,) = done.stderr.splitlines()
        assert (done.returncode, done.stdout) == (1, "")
        assert cause in line


def test_the_manuals_tour_of_this_machine_ssh_and_a_pod(terminal, kubectl, agent, tmp_path):
    here, there = Claude("3f2a0000"), Claude()
    here.write(terminal.home / ".claude", here.prompt("Before the cursor"), spawn(here))
    cursor = json.loads(terminal("officerctl sessions show --json"))["cursor"]
    here.write(terminal.home / ".claude", here.prompt("After the cursor"))

    with sshd(tmp_path) as server:
        there.write(server.home / ".claude", there.prompt("Far away"))
        own = {
            "v1.9c…": cursor,
            "3f2a…": here.session,
            "--ssh build-box": " ".join(server.flags()),
            "release-agent-0 -n agents": f"agent-0 -n {kubectl.namespace}",
        }
        with terminal.typing(from_page("sessions.md", "officerctl sessions", own)) as steps:
            listed, shown, paged = steps.run_rest(but=3)
            following = steps.start()
            following.prints("Far away")
            there.write(server.home / ".claude", there.reply("Live"))
            following.prints("Live")
            in_the_pod, subagents = steps.run_rest()

    assert here.session in listed and "Before the cursor" in shown
    assert "After the cursor" in paged and "Before the cursor" not in paged
    assert re.search(r"\bsession\b", in_the_pod) and here.session not in in_the_pod
    assert "Explore: job c1" in subagents
