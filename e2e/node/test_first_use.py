"""A new user's commands, from an agent Deployment that knows nothing of us to its live transcript."""

import re
import time

import pytest

from e2e.node.harness.agents import OFFICER
from e2e.node.harness.local_node import LocalNode
from officer_operator.api.names import OFFICER_LABEL
from tests.support.commands import eventually
from tests.support.manual import Block, from_page
from tests.support.transcripts import Claude, jsonl

ANY_LOCAL_PORT = {"-hq 8080": "-hq :8080"}
# Only the image knows the user and its home, which holds settings that the agent needs.
IMAGE = """
USER 0
RUN echo 'coder:x:1234:1234::/home/coder:/bin/sh' >>/etc/passwd && mkdir -p /home/coder/.claude \\
    && echo Ready >/home/coder/.claude/settings.json && chown -R 1234:1234 /home/coder
USER 1234
"""
TRANSCRIPT = "/home/coder/.claude/projects/-work/session.jsonl"
AGENT = f"""
umask 077
mkdir -p ~/.claude/projects/-work
printf '{{"type":"assistant","timestamp":"%s","message":{{"content":"%s"}}}}\\n' \\
  "$(date -u +%FT%TZ)" "$(cat ~/.claude/settings.json)" >>{TRANSCRIPT}
trap exit TERM
sleep 2147483647 & wait
"""


@pytest.fixture
def registry(terminal, builder, node, tmp_path):
    """One that the terminal can push to, and the node can pull from."""
    if not isinstance(node, LocalNode):
        pytest.skip("kind cannot pull from a registry on this machine's loopback")
    address = node.serve_registry()
    terminal.export(**builder.environment(tmp_path, address))
    return address


def shows_hq(terminal, steps):
    """The next two commands print HQ's password and forward its port. `officerctl logs` then uses both."""
    password = steps.run().strip()
    forwarding = steps.start()
    forwarding.prints("-> 8080")
    address = re.search(r"127\.0\.0\.1:\d+", forwarding.stdout.read_text())[0]
    terminal.export(HQ_VIEWER_PASSWORD=password, HQ_URL=f"http://{address}")
    return password


def transcript(terminal, item):
    return [line.split()[-1] for line in terminal(f"kubectl officer logs {item}").splitlines()]


@pytest.fixture
def my_agent(kubectl, make_image):
    image = make_image("localhost/first-use:1", IMAGE)
    kubectl("create", "deployment", "my-agent", f"--image={image}", "--", "sh", "-ec", AGENT)
    kubectl.rolled_out("deployment/my-agent")


def test_the_readme_leads_from_a_checkout_to_the_live_transcript(
    terminal, kubectl, release, registry, my_agent, roll_back
):
    own = {"registry.example.com": registry} | ANY_LOCAL_PORT
    with terminal.typing(from_page("README.md", "make deploy", own)) as steps:
        steps.run_rest(but=2)
        shows_hq(terminal, steps)

    pod = kubectl.pod("app=my-agent")
    eventually(lambda: transcript(terminal, pod) == ["Ready"])
    assert kubectl.get(f"pod/{pod}")["spec"]["initContainers"][-1]["image"].startswith(registry)


def test_init_piped_to_sh_shows_the_live_transcript(terminal, kubectl, my_agent):
    script, told = terminal.run(from_page("claims.md", "officerctl init"))
    assert "kind: Officer" in script
    last_lines = "\n".join(told.splitlines()[-2:]).replace(" 8080:", " :")
    with terminal.typing(Block("init", "sh", last_lines)) as steps:
        password = shows_hq(terminal, steps)

    pod = kubectl.pod("app=my-agent")
    eventually(lambda: transcript(terminal, pod) == ["Ready"])
    line = jsonl(Claude().reply("Live", at=time.time_ns() // 10**6)).decode()
    kubectl.append(pod, "first-use", TRANSCRIPT, line)
    eventually(lambda: transcript(terminal, pod) == ["Ready", "Live"])

    assert password not in told and "hqt_" not in told
    items = [row.split() for row in terminal("officerctl status").splitlines()]
    assert [pod, "my-agent", pod, "Forwarding"] in [row[:4] for row in items]


def test_a_first_agent_from_the_example(terminal, kubectl):
    with terminal.typing(from_page("install.md", "apply -k examples/agent", ANY_LOCAL_PORT)) as steps:
        *_, listed = steps.run_rest(but=2)
        shows_hq(terminal, steps)

    assert OFFICER in listed
    pod = kubectl.pod(OFFICER_LABEL)
    eventually(lambda: transcript(terminal, pod) == ["Started"])
