"""status, and the habits that every command shares with kubectl."""

import os
import pty
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
import yaml

from officer_operator.cli.main import COMMANDS
from officer_operator.cli.status_output import Layout, render
from officer_operator.daily.inventory import claim_record
from officer_operator.daily.overview import overview
from officer_operator.sandbox.control_plane import control_plane
from tests.cli.user import User
from tests.support.commands import OFFICERCTL, eventually

NOON = datetime(2027, 1, 2, 12, tzinfo=UTC)


def rows(text):
    return [line.split() for line in text.splitlines()]


def claim(item, **status):
    spec = {"officerRef": {"name": "release"}, "itemID": item, "instanceRef": {"name": "a"}}
    metadata = {"name": f"claim-{item}", "namespace": "team", "creationTimestamp": NOON.isoformat()}
    return claim_record({"metadata": metadata, "spec": spec, "status": status})


def condition(reason, status, message="", type="Ready"):
    return {"type": type, "status": status, "reason": reason, "message": message, "lastTransitionTime": NOON}


def shown(claims, replicas=1, wide=False):
    now = NOON + timedelta(minutes=5)
    return render(overview([], claims, {}, replicas, now), Layout(False, wide, False), now)


def test_the_tables_and_the_data_agree(user, world):
    assert "officerctl init" in user.attempt("status").stderr
    officer, agent = world.officer(), world.agent(ccd="plain")
    world.agent("idle", ccd=None)
    said = agent.say("one", "two")
    busy = world.claim("007", agent)
    world.expect("007", said)
    busy.wait_for("Forwarding"), officer.wait_for("Forwarding", "Forwarding")

    table = rows(user("status"))
    assert ["release", world.hq.officer, "Manual", "2", "1", "InForce", "Forwarding"] in table
    assert ["agent-0", "release", "agent-0", "Running", "007"] in table
    assert ["idle", "release", "idle", "Running", "-"] in table
    assert [world.namespace, "idle", "release", "idle", "Running", "-"] in rows(user("status", "-A"))
    busy.finish()
    officer.wait_for("NoClaims", "Forwarding")
    data = user.json("status")
    assert data == yaml.safe_load(user("status", "-o", "yaml"))
    assert data["items"][0].items() >= {"item": "007", "phase": "Finished", "posted": 2, "dropped": 0}.items()


def test_lag_is_the_time_held_up_and_one_cause_is_said_once():
    down = [
        claim(item, phase="Forwarding", conditions=[condition("HQUnreachable", "False", "Down.")])
        for item in range(5)
    ]
    text = shown([*down, claim("fine", phase="Forwarding", conditions=[condition("Forwarding", "True")])])
    assert [row[8] for row in rows(text)[1:7]] == ["5m"] * 5 + ["0s"]
    assert text.endswith("HQUnreachable: item 0, item 1, item 2 and 2 more\n  Down.\n")


def test_an_item_that_no_operator_took_up_is_named():
    assert "watches namespace team" in shown([claim(1)])
    assert "Unattended" not in shown([claim(1)], replicas=0)


def test_old_items_are_left_out_unless_they_lost_something():
    done = condition("Finished", "True")
    lost = condition("EventsDropped", "True", "Some.", "PossiblyIncomplete")
    claims = [claim(item, phase="Finished", conditions=[done]) for item in range(30)]
    claims.append(claim("lossy", phase="Finished", conditions=[done, lost]))
    assert "20 more that finished" in shown(claims) and "EventsDropped: item lossy" in shown(claims)
    assert shown(claims, wide=True).count("Finished   Finished") == 31


def test_a_status_cannot_control_the_terminal():
    text = shown([claim(1, conditions=[condition("\x1b[2JOdd", "False", "a\x1b]0;title\x07\nb\x9b")])])
    assert text.replace("\n", "").isprintable()


def test_a_cluster_without_the_crds_and_then_without_an_operator():
    with control_plane() as plane:
        user = User(plane, "default")
        user.shell("officerctl crds | kubectl delete -f -")
        eventually(lambda: user.attempt("status").exit_code)
        line = user.refused("status")
        assert user.refused("claim", 1) == user.refused("complete", 1) == line
        user.shell(line.partition("run: ")[2])
        eventually(lambda: "No operator is running" in user("status"))
        plane.api_server.stop()
        assert "(Connection refused)" in user.refused("status")
    assert f"there is no kubeconfig at {plane.kubeconfig}" in user.refused("status")


def test_a_kubeconfig_may_come_from_a_pipe(user, world):
    world.officer("piped").wait_for("InForce")
    script = f'cat "$KUBECONFIG" | officerctl status -n {world.namespace} --kubeconfig /dev/stdin'
    assert "piped" in user.shell(script).stdout


def test_colour_is_for_terminals_and_a_closed_pipe_is_quiet(user, world):
    world.officer().wait_for("InForce")
    command = [*OFFICERCTL, "status", "-n", world.namespace, "--context", "sandbox"]

    def on_a_terminal(no_colour):
        ours, theirs = pty.openpty()
        with open(ours, "rb", buffering=0) as screen, open(theirs, "wb") as terminal:
            env = os.environ | user.env | {"TERM": "xterm", "NO_COLOR": no_colour}
            subprocess.run(command, stdout=terminal, env=env, check=True)
            return screen.read(4096)

    assert b"\x1b[" in on_a_terminal("") and b"\x1b" not in on_a_terminal("1")
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as closed:
        assert not subprocess.run(
            command, stdout=closed, stderr=subprocess.PIPE, env=os.environ | user.env
        ).stderr


@pytest.mark.parametrize("name", COMMANDS)
def test_help_loads_no_heavy_library(name):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *OFFICERCTL[1:], name, "--help"], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0, done.stderr[-500:]
    assert not loaded & {"aiohttp", "httpx", "hyperscan", "kopf", "kubernetes", "pydantic"}


def test_completion_in_bash_and_through_kubectl(user, world, tmp_path):
    world.officer()
    world.claim("TK-7", world.agent(ccd=None))
    words = f"officerctl claim 1 -n {world.namespace} --instance a"
    answer = user.shell("officerctl", _OFFICERCTL_COMPLETE="bash_complete", COMP_WORDS=words, COMP_CWORD="6")
    assert answer.stdout.split() == ["plain,agent-0"]

    helper = tmp_path / "kubectl_complete-officer"
    helper.write_text(
        f"#!{sys.executable}\nfrom officer_operator.cli.completion import for_kubectl\nfor_kubectl()"
    )
    helper.chmod(0o755)

    def offered(words):
        answer = user.shell(f"kubectl __complete officer {words}", PATH=f"{tmp_path}:{user.env['PATH']}")
        return [line.partition("\t")[0] for line in answer.stdout.splitlines()]

    assert offered("stat") == ["status", ":4"]
    assert offered(f"complete -n {world.namespace} ''") == ["TK-7", ":4"]


def test_cluster_flags_may_come_before_the_command(user, world):
    world.officer("found-here")
    assert "found-here" in user.shell(f"kubectl-officer -n {world.namespace} --context=sandbox status").stdout
