"""Builds, names and ships images, with Docker or Buildah."""

import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

from deploy.programs import ROOT, docker_runs, run
from officer_operator.errors import OfficerError

LOCAL = "localhost/officer-operator:dev"
"""The name that the examples use."""


class Name(NamedTuple):
    repository: str
    tag: str

    @classmethod
    def parse(cls, text: str) -> Self:
        if "@" in text:
            raise OfficerError(f"{text} has a digest, which only a build can give: name a tag instead")
        repository, colon, tag = text.rpartition(":")
        return cls(repository, tag) if colon and "/" not in tag else cls(text, "latest")

    def __str__(self) -> str:
        return f"{self.repository}:{self.tag}"


class Builder:
    def __init__(self, command: Sequence[str], build_flags: Sequence[str] = ()) -> None:
        self.command, self._build_flags = command, build_flags

    @classmethod
    def at_hand(cls) -> Self:
        if docker_runs():
            return cls(["docker"])
        if shutil.which("buildah"):
            return cls(["buildah"], ["--layers"])
        raise OfficerError("building the image needs a running Docker engine, or buildah")

    def build(
        self, name: str, base: str | None = None, context: Path = ROOT, platform: str | None = None
    ) -> Name:
        """Also tags the image by its id, and returns that name: a changed image always rolls the pods."""
        print(f"Building {name} ...", file=sys.stderr)
        given = Name.parse(name)
        with tempfile.TemporaryDirectory() as scratch:
            id_file = Path(scratch, "id")
            run(
                *self.command,
                "build",
                *self._build_flags,
                *([f"--build-arg=BASE={base}"] if base else []),
                *([f"--platform={platform}"] if platform else []),
                *_pip_secrets(Path(scratch)),
                f"--iidfile={id_file}",
                f"--tag={given}",
                context,
            )
            exact = given._replace(tag="id-" + id_file.read_text().removeprefix("sha256:")[:12])
        run(*self.command, "tag", given, exact)
        return exact

    def push(self, name: object) -> None:
        run(*self.command, "push", name)

    def save(self, name: object, archive: Path) -> None:
        if self.command[0] == "docker":
            run("docker", "save", f"--output={archive}", name)
        else:
            run(*self.command, "push", "--quiet", name, f"docker-archive:{archive}:{name}")


def _pip_secrets(scratch: Path) -> list[str]:
    """Lends the build this shell's package index and certificate authority. Neither stays in the image."""
    config, settings = scratch / "pip.conf", ["[global]"]
    flags = [f"--secret=id=pip.conf,src={config}"]
    if index := os.environ.get("PIP_INDEX_URL"):
        settings.append(f"index-url = {index}")
    if authority := os.environ.get("PIP_CERT"):
        settings.append("cert = /run/secrets/pip-ca")
        flags.append(f"--secret=id=pip-ca,src={authority}")
    config.write_text("\n".join(settings))
    return flags
