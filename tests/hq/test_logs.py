"""officerctl logs, against a real HQ and a real API server."""

import json
import os
import pty
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import yaml

from officer_operator.api.names import API_VERSION
from officer_operator.sandbox.control_plane import control_plane
from tests.support.commands import OFFICERCTL, officerctl
from tests.support.hq import OFFICER, BundledHQ, event


def logs(hq, *args, password=None):
    env = os.environ | {"HQ_VIEWER_PASSWORD": hq.password if password is None else password}
    return officerctl("logs", *args, env=env, stdin=subprocess.DEVNULL)


def direct(hq):
    return "--hq-url", hq.url, "--officer", OFFICER


def seqs(output):
    return [json.loads(line)["seq"] for line in output.splitlines()]


@contextmanager
def following(hq, *args):
    env = os.environ | {"HQ_VIEWER_PASSWORD": hq.password}
    command = [*OFFICERCTL, "logs", "-f", "-o", "json", *args]
    with subprocess.Popen(
        command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("tail", "first"), [(-1, 1), (0, 1201), (3, 1198), (1000, 201), (1199, 2), (1200, 1), (5000, 1)]
)
def test_tail(hq, tail, first):
    hq.fill("long", [event(seq) for seq in range(1, 1201)])
    assert seqs(logs(hq, "long", *direct(hq), "-o", "json", "--tail", tail).stdout) == list(
        range(first, 1201)
    )


def test_text_cannot_control_the_terminal(hq, item):
    hq.post(item, [event(1, "\x1b]0;title\x07\x1b[2Jhello\x9b", "user"), event(2, "other")])
    shown = logs(hq, item, *direct(hq), "--kind", "user").stdout
    assert shown.split()[2:] == ["user", "hello\\x9b"]
    assert [one["seq"] for one in yaml.safe_load_all(logs(hq, item, *direct(hq), "-o", "yaml").stdout)] == [
        1,
        2,
    ]


@pytest.mark.parametrize(
    ("password", "cause"), [("", "HQ_VIEWER_PASSWORD"), ("wrong", "401"), (None, "no events")]
)
def test_a_failure_is_one_line(hq, password, cause):
    done = logs(hq, "unknown", *direct(hq), password=password)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert cause in done.stderr


@pytest.mark.parametrize("status", [200, 302, 401, 404])
def test_another_hq_never_gets_the_password(hq, status):
    heard = []

    class OtherHQ(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(f"{self.path} {self.headers}")
            self.send_response(status)
            self.send_header("Location", f"{hq.api}/about")
            self.end_headers()
            self.wfile.write(b'{"product": "something else"}')

    with HTTPServer(("127.0.0.1", 0), OtherHQ) as other:
        threading.Thread(target=other.serve_forever, args=(0.01,)).start()
        done = logs(hq, 1, "--hq-url", f"http://127.0.0.1:{other.server_port}", "--officer", OFFICER)
        other.shutdown()
    assert "is not the bundled HQ" in done.stderr
    assert len(heard) == 1
    assert hq.password not in heard[0]


def test_following_outlasts_a_restart_without_gap_or_repeat(tmp_path):
    with BundledHQ(tmp_path) as hq, following(hq, "1", *direct(hq)) as process:
        hq.post(1, [event(1)])
        assert seqs(process.stdout.readline()) == [1]
        hq.kill()
        assert "trying again" in process.stderr.readline()
        hq.start()
        hq.post(1, [event(1), event(2), event(3)])
        assert seqs(process.stdout.readline() + process.stdout.readline()) == [2, 3]


def manifest(kind, name, **spec):
    return json.dumps({"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec})


def answering(args, password, question, answer):
    """What `logs` prints, if its user sees that question in a terminal and gives that answer."""
    ours, theirs = pty.openpty()
    env = os.environ | {"HQ_VIEWER_PASSWORD": password}
    streams = {"stdin": theirs, "stdout": subprocess.PIPE, "stderr": theirs}
    with subprocess.Popen(
        [*OFFICERCTL, "logs", *args], env=env, start_new_session=True, **streams
    ) as process:
        os.close(theirs)
        with open(ours, "r+b", buffering=0) as terminal:
            shown = b""
            while not shown.rstrip().endswith(b":"):
                shown += terminal.read(4096)
            assert question in shown.decode()
            terminal.write(f"{answer}\n".encode())
            return process.stdout.read()


def test_the_password_goes_to_an_officers_url_only_with_the_users_consent(hq, item):
    heard = []

    class Lookalike(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(self.headers.get("Authorization"))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(hq.get(self.path).content)

    hq.post(item, [event(1)])
    with control_plane() as plane, HTTPServer(("127.0.0.2", 0), Lookalike) as other:
        threading.Thread(target=other.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.2:{other.server_port}/api/v1"
        plane.kubectl("create", "-f", "-", stdin=manifest("Officer", "web", id=OFFICER, hq={"url": url}))
        args = str(item), "--kubeconfig", str(plane.kubeconfig), "-o", "json"

        refused = logs(hq, *args)
        assert refused.returncode == 1 and f"add --hq-url {url} " in refused.stderr
        assert not answering(args, hq.password, url, "")
        assert set(heard) == {None}

        assert seqs(logs(hq, *args, "--hq-url", url).stdout) == [1]
        assert seqs(answering(args, hq.password, url, "y")) == [1]
        assert seqs(answering(args, "", url, hq.password)) == [1]
        other.shutdown()


def test_the_cluster_says_where_an_item_is(hq):
    def claim(name, officer, item):
        return manifest(
            "ClaimedItem", name, officerRef={"name": officer}, itemID=item, instanceRef={"name": "a"}
        )

    hq.post(4711, [event(1)])
    hq.post(4712, [event(2)])
    hq.post(4712, [event(3)], officer="triage:docs")
    hq.post("long-gone", [event(4)])
    with control_plane() as plane:
        objects = [
            manifest("Officer", "web", id=OFFICER, hq={"url": hq.api}),
            manifest("Officer", "docs", id="triage:docs", hq={"url": "http://127.0.0.1:1/api/v1"}),
            claim("first", "web", 4711),
            claim("second", "web", 4712),
            claim("third", "docs", "4712"),
        ]
        plane.kubectl("create", "-f", "-", stdin="\n".join(objects))
        cluster = "--kubeconfig", str(plane.kubeconfig)

        def found(*args):
            done = logs(hq, *args, *cluster, "-o", "json")
            return done.stderr or seqs(done.stdout)

        assert found("first") == found(4711) == [1]
        assert "--officer docs or web" in found(4712)
        assert found(4712, "--officer", "web") == [2]
        assert found("third", "--hq-url", hq.url) == [3]
        assert found("long-gone", "--officer", OFFICER) == [4]
        assert "has no Officer" in found("first", "-n", "kube-public")

        with following(hq, "first", *cluster) as process:
            assert seqs(process.stdout.readline()) == [1]
            hq.post(4711, [event(2)])
            finished = '{"status": {"phase": "Finished"}}'
            plane.kubectl(
                "patch", "claimeditem/first", "--subresource=status", "--type=merge", "-p", finished
            )
            assert (seqs(process.stdout.read()), process.wait()) == ([2], 0)
