"""A cluster that takes images without a registry."""

import tempfile
from abc import ABC, abstractmethod
from pathlib import Path

from deploy.image import Builder
from deploy.programs import kind, run


class LocalCluster(ABC):
    def load(self, builder: Builder, name: object, *aliases: object) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            builder.save(name, archive := Path(scratch, "image.tar"))
            self.load_archive(archive)
        for alias in aliases:
            self.tag(name, alias)

    def tag(self, name: object, alias: object) -> None:
        self.on_node("ctr", "--namespace=k8s.io", "images", "tag", "--force", name, alias)

    @abstractmethod
    def load_archive(self, archive: Path) -> None: ...

    @abstractmethod
    def on_node(self, *command: object) -> str: ...


class Kind(LocalCluster):
    """A kind cluster of one node. Without a kubeconfig of its own, it joins the user's."""

    def __init__(self, name: str, kubeconfig: Path | None = None) -> None:
        self.name, self.context = name, f"kind-{name}"
        self._flags = [f"--name={name}", *([f"--kubeconfig={kubeconfig}"] if kubeconfig else [])]

    def up(self) -> None:
        if self.name in run(kind(), "get", "clusters").split():
            run(kind(), "export", "kubeconfig", *self._flags)
        else:
            run(kind(), "create", "cluster", *self._flags, "--wait=5m")

    def down(self) -> None:
        run(kind(), "delete", "cluster", *self._flags)

    def load_archive(self, archive: Path) -> None:
        run(kind(), "load", "image-archive", archive, f"--name={self.name}")

    def on_node(self, *command: object) -> str:
        return run("docker", "exec", f"{self.name}-control-plane", *command)
