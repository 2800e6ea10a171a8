"""Runs the programs that a deployment takes."""

import shutil
import subprocess
from pathlib import Path

from officer_operator.errors import OfficerError
from officer_operator.sandbox import tools

ROOT = Path(__file__).parents[1]


def helm() -> Path:
    return tools.install(["kubernetes-helm=4"]) / "helm"


def kind() -> Path:
    return Path(shutil.which("kind") or tools.install(["kubernetes-kind"]) / "kind")


def run(*command: object) -> str:
    """The program's standard output. Its standard error, where progress goes, stays ours."""
    done = subprocess.run(
        list(map(str, command)), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True
    )
    if done.returncode:
        raise OfficerError(f"{done.stdout}`{' '.join(done.args)}` failed")
    return done.stdout


def docker_runs() -> bool:
    return (
        bool(shutil.which("docker"))
        and not subprocess.run(["docker", "info"], capture_output=True).returncode
    )
