"""A reader's bash, into which the manual's blocks are typed one command at a time."""

import itertools
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from deploy.programs import helm
from officer_operator.sandbox import tools
from tests.support.commands import ROOT, eventually

CHECKOUT = ("charts", "crds", "deploy", "examples", "operator")
CHECKOUT_FILES = (".dockerignore", "Dockerfile", "Makefile", "pyproject.toml")


class Terminal:
    """It starts in a copy of the checkout, with an empty home and none of our settings.

    Calling it runs a command, asserts success and returns the output. Variables and `cd` last.
    """

    def __init__(self, folder):
        self.home, self.checkout, self._outputs = (folder / name for name in ("home", "checkout", "outputs"))
        self.home.mkdir()
        self._outputs.mkdir()
        _copy_checkout(self.checkout)
        self._numbers = itertools.count()
        path = [Path(sys.executable).parent, tools.install(), helm().parent, os.environ["PATH"]]
        env = {
            "PATH": os.pathsep.join(map(str, path)),
            "HOME": self.home,
            "LANG": "C.UTF-8",
            "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache",
        }
        self._bash = subprocess.Popen(
            ["bash", "-o", "pipefail"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=self.checkout,
            env=env,
            start_new_session=True,
        )

    def close(self):
        """Ends what still runs in it, too."""
        with self._bash:
            os.killpg(self._bash.pid, signal.SIGKILL)

    def export(self, **variables):
        self(shlex.join(["export", *(f"{name}={value}" for name, value in variables.items())]))

    def use_cluster(self, kubeconfig, namespace="default"):
        config = json.loads(self(f"kubectl config view --raw -o json --kubeconfig {kubeconfig}"))
        config["contexts"][0]["context"]["namespace"] = namespace
        (self.home / ".kube").mkdir(exist_ok=True)
        (self.home / ".kube/config").write_text(json.dumps(config))

    def __call__(self, command):
        job = self._type(command, "; echo $?")
        return job.result(self._bash.stdout.readline())

    def start(self, command):
        """For a command that keeps a terminal busy."""
        job = self._type(command, "& echo $!")
        job.pid = int(self._bash.stdout.readline())
        return job

    def finish(self, job):
        self._send(f"wait {job.pid}; echo $?")
        return job.result(self._bash.stdout.readline())

    def run(self, block):
        """Returns each command's output."""
        with self.typing(block) as steps:
            return steps.run_rest()

    @contextmanager
    def typing(self, block):
        """For a test that acts between the commands. It may leave none out."""
        yield (steps := Steps(self, block))
        assert steps.left == []

    def _type(self, command, then):
        job = Job(command, self._outputs / str(next(self._numbers)))
        self._send(f"eval {shlex.quote(command)} </dev/null >{job.stdout} 2>{job.stderr} {then}")
        return job

    def _send(self, line):
        print(line, file=self._bash.stdin, flush=True)


class Job:
    def __init__(self, command, path):
        self.command, self.stdout, self.stderr = command, path.with_suffix(".out"), path.with_suffix(".err")
        self.stdout.touch()
        self.stderr.touch()

    def prints(self, text):
        def printed():
            assert text in self.stdout.read_text(), str(self)
            return True

        eventually(printed)

    def result(self, status):
        assert status.strip() == "0", str(self)
        return self.stdout.read_text()

    def __str__(self):
        return f"$ {self.command}\n{self.stdout.read_text()}{self.stderr.read_text()}"


class Steps:
    def __init__(self, terminal, block):
        self._terminal, self.left = terminal, block.commands()

    def run(self):
        command, shown = self.left.pop(0)
        output = self._terminal(command)
        assert not shown or output == shown
        return output

    def run_rest(self, but=0):
        """With `but`, that many are left."""
        return [self.run() for _ in range(len(self.left) - but)]

    def start(self):
        return self._terminal.start(self.left.pop(0)[0])


def _copy_checkout(target):
    for name in CHECKOUT:
        shutil.copytree(ROOT / name, target / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in CHECKOUT_FILES:
        shutil.copy(ROOT / name, target)
    (target / ".venv").mkdir()
    for name in ("bin", "lib", "pyvenv.cfg"):
        (target / ".venv" / name).symlink_to(Path(sys.prefix, name))
    (target / ".venv/.sandbox").touch()  # make has nothing to install
