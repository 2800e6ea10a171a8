"""kubectl and Helm against the suite's cluster, with a namespace filled in."""

import json
import re
import subprocess
from contextlib import contextmanager

import yaml

from deploy.programs import helm
from officer_operator.sandbox import tools
from tests.support.commands import eventually


class Kubectl:
    """Calling it runs kubectl, asserts success and returns the output. `attempt` returns the whole result."""

    def __init__(self, kubeconfig, namespace=None):
        self.kubeconfig, self.namespace = kubeconfig, namespace
        self._flags = [f"--kubeconfig={kubeconfig}", *([f"--namespace={namespace}"] if namespace else [])]
        self.command = [
            tools.install() / "kubectl",
            f"--cache-dir={kubeconfig.parent / 'cache'}",
            *self._flags,
        ]

    def within(self, namespace):
        return Kubectl(self.kubeconfig, namespace)

    def __call__(self, *args, stdin=""):
        return output(self.attempt(*args, stdin=stdin))

    def attempt(self, *args, stdin=""):
        return attempt(*self.command, *args, stdin=stdin)

    def append(self, pod, container, path, text):
        """As an argument: `exec -i` now and then loses an input that ends at once."""
        self("exec", pod, "-c", container, "--", "sh", "-c", 'printf %s "$2" >>"$1"', "sh", path, text)

    def helm(self, *args):
        return output(self.attempt_helm(*args))

    def attempt_helm(self, *args):
        return attempt(helm(), *self._flags, *args)

    def apply(self, *objects, flags=()):
        return self("apply", "-f-", *flags, stdin=manifest(*objects))

    def get(self, *args):
        """One object, or with a kind alone or a selector, a list of them."""
        found = json.loads(self("get", "-ojson", *args))
        return found.get("items", found)

    def patch(self, target, changes):
        return self("patch", target, "--type=merge", f"--patch={json.dumps(changes)}")

    def condition(self, target, type_="Ready"):
        conditions = self.get(target).get("status", {}).get("conditions", [])
        return next((found for found in conditions if found["type"] == type_), {})

    def wait(self, target, condition="condition=Ready"):
        self("wait", target, f"--for={condition}", "--timeout=180s")

    def rolled_out(self, target):
        self("rollout", "status", target, "--timeout=180s")

    def pod(self, selector):
        """The name of the one pod with these labels, once it runs."""

        def running():
            pods = [
                pod for pod in self.get("pods", "-l", selector) if "deletionTimestamp" not in pod["metadata"]
            ]
            assert [pod["status"]["phase"] for pod in pods] == ["Running"]
            return pods[0]["metadata"]["name"]

        return eventually(running, 180)

    @contextmanager
    def port_forward(self, target, port):
        """Gives the URL. It lasts as long as the pod does."""
        command = [*self.command, "port-forward", "--address=127.0.0.1", target, f":{port}"]
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True
        ) as forward:
            try:
                address = re.search(r"127\.0\.0\.1:\d+", forward.stdout.readline())
                assert address, f"cannot forward to {target}"
                yield f"http://{address[0]}"
            finally:
                forward.kill()


def manifest(*objects):
    return yaml.safe_dump_all(objects)


def attempt(*command, stdin=""):
    return subprocess.run(list(map(str, command)), input=stdin, capture_output=True, text=True)


def output(done):
    assert done.returncode == 0, f"{' '.join(done.args)}\n{done.stdout}{done.stderr}"
    return done.stdout
