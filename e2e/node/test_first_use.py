"""A new user's commands, from an agent Deployment that knows nothing of us to its live transcript."""

import os
import subprocess
import sys
import time
from pathlib import Path

from tests.support.commands import eventually
from tests.support.transcripts import Claude, jsonl

# Only the image knows the user and its home, which holds settings that the agent needs.
IMAGE = """
USER 0
RUN echo 'coder:x:1234:1234::/home/coder:/bin/sh' >>/etc/passwd && mkdir -p /home/coder/.claude \\
    && echo Ready >/home/coder/.claude/settings.json && chown -R 1234:1234 /home/coder
USER 1234
"""
TRANSCRIPT = "~/.claude/projects/-work/session.jsonl"
AGENT = f"""
umask 077
mkdir -p ~/.claude/projects/-work
printf '{{"type":"assistant","timestamp":"%s","message":{{"content":"%s"}}}}\\n' \\
  "$(date -u +%FT%TZ)" "$(cat ~/.claude/settings.json)" >>{TRANSCRIPT}
trap exit TERM
sleep 2147483647 & wait
"""


def test_init_piped_to_sh_shows_the_live_transcript(kubectl, release, make_image):
    image = make_image("localhost/first-use:1", IMAGE)
    kubectl("create", "deployment", "coder", f"--image={image}", "--", "sh", "-ec", AGENT)
    kubectl.rolled_out("deployment/coder")
    path = [str(Path(kubectl.command[0]).parent), str(Path(sys.executable).parent), os.environ["PATH"]]
    env = os.environ | {"PATH": os.pathsep.join(path), "KUBECONFIG": str(kubectl.kubeconfig)}

    def typed(command, **more):
        done = subprocess.run(command, shell=True, env=env | more, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    told = typed(f"officerctl init deployment/coder -n {kubectl.namespace} | sh")
    ask_password, forward = told.splitlines()[-2:]
    password = typed(ask_password).strip()
    service, ports = forward.split()[-2:]
    pod = kubectl.pod("app=coder")

    with release.port_forward(service, ports.partition(":")[2]) as url:

        def transcript():
            command = f"kubectl officer logs {pod} -n {kubectl.namespace} --hq-url {url}"
            return [line.split()[-1] for line in typed(command, HQ_VIEWER_PASSWORD=password).splitlines()]

        eventually(lambda: transcript() == ["Ready"])
        line = jsonl(Claude().reply("Live", at=time.time_ns() // 10**6)).decode()
        kubectl("exec", "-i", pod, "-c", "first-use", "--", "sh", "-c", f"cat >>{TRANSCRIPT}", stdin=line)
        eventually(lambda: transcript() == ["Ready", "Live"])

    assert password not in told and "hqt_" not in told
    items = [row.split() for row in typed(f"officerctl status -n {kubectl.namespace}").splitlines()]
    assert [pod, "coder", pod, "Forwarding"] in [row[:4] for row in items]
