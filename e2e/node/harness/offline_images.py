"""Images made from this machine's own programs, so that the local node needs no registry."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from deploy.image import Builder
from deploy.programs import run

PAUSE = "localhost/pause:e2e"
PYTHON = f"localhost/python:{sysconfig.get_config_var('py_version')}"
# Wheels may take these for granted, though Python itself does not link them.
MANYLINUX = ("libstdc++.so.6", "libgcc_s.so.1", "libpthread.so.0", "libdl.so.2", "librt.so.1", "libutil.so.1")


class OfflineBuilder(Builder):
    """Buildah with a store of its own, which keeps the last build's layers for the next."""

    def __init__(self, store):
        self._store = store
        super().__init__(
            [
                "buildah",
                f"--root={store / 'layers'}",
                f"--runroot={store / 'run'}",
                "--storage-driver=overlay",
            ],
            ["--layers", "--isolation=chroot", "--pull-never"],
        )
        known = self._names()
        if PAUSE not in known:
            self._from_scratch(PAUSE, _pause, 'ENTRYPOINT ["/pause", "-P"]')
        if PYTHON not in known:
            self._from_scratch(PYTHON, _python, "ENV PATH=/usr/local/bin:/bin\nRUN python -m ensurepip")

    def environment(self, folder, registry):
        """Makes a plain `buildah` build as this one does, and push to that registry without TLS."""
        (storage := folder / "storage.conf").write_text(
            f'[storage]\ndriver = "overlay"\ngraphroot = "{self._store}/layers"\nrunroot = "{self._store}/run"\n'
        )
        (registries := folder / "registries.conf").write_text(
            f'[[registry]]\nlocation = "{registry}"\ninsecure = true\n'
        )
        return {name: value for name, value in os.environ.items() if name.startswith("PIP_")} | {
            "BASE": PYTHON,
            "BUILDAH_ISOLATION": "chroot",
            "CONTAINERS_STORAGE_CONF": storage,
            "CONTAINERS_REGISTRIES_CONF": registries,
        }

    def forget_old_builds(self):
        if old := [name for name in self._names() if ":id-" in name or name.startswith("127.0.0.1:")]:
            run(*self.command, "rmi", *old)
        run(*self.command, "rmi", "--prune")

    def _names(self):
        return run(*self.command, "images", "--format={{.Name}}:{{.Tag}}").split()

    def _from_scratch(self, name, fill, instructions):
        with tempfile.TemporaryDirectory() as context:
            (root := Path(context, "root")).mkdir()
            fill(root)
            Path(context, "Dockerfile").write_text(f"FROM scratch\nCOPY root /\n{instructions}\n")
            self.build(name, context=Path(context))


def _pause(root):
    shutil.copy(shutil.which("catatonit"), root / "pause")


def _python(root):
    """Stands in for python:slim."""
    for folder in ("bin", "etc", "lib", "tmp", "usr/local/bin"):
        (root / folder).mkdir(parents=True)
    (root / "tmp").chmod(0o1777)
    (root / "etc/passwd").write_text("root:x:0:0::/:/bin/sh\n")
    (root / "etc/group").write_text("root:x:0:\n")

    shutil.copy(shutil.which("busybox"), root / "bin")
    for applet in set(run("busybox", "--list").split()) - {"busybox"}:
        (root / "bin" / applet).symlink_to("busybox")

    interpreter = Path(sys.executable).resolve()
    shutil.copy(interpreter, root / "usr/local/bin/python")
    library = root / f"usr/local/lib/python{sysconfig.get_python_version()}"
    unneeded = shutil.ignore_patterns(
        "site-packages", "test", "idlelib", "config-*", "*tkinter*", "__pycache__"
    )
    shutil.copytree(sysconfig.get_path("stdlib"), library, ignore=unneeded)

    linked = subprocess.run(
        ["ldd", interpreter, *library.glob("lib-dynload/*.so")], capture_output=True, text=True
    )
    shared = {Path(path) for path in re.findall(r"=> (/\S+)", linked.stdout)}
    system = next(path.parent for path in shared if path.name == "libc.so.6")
    for path in shared | {system / name for name in MANYLINUX}:
        shutil.copy(path, root / "lib")
    loader = Path(re.search(r"^\s+(/\S+/ld-\S+)", linked.stdout, re.MULTILINE)[1])
    (root / loader.parent.relative_to("/")).mkdir(exist_ok=True)
    shutil.copy(loader, root / loader.relative_to("/"))
