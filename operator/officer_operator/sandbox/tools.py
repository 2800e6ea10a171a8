"""Kubernetes' own programs, installed from conda-forge into a cache."""

import asyncio
import fcntl
import hashlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import rattler

from officer_operator.errors import OfficerError

KUBERNETES = "1.34"
CONTROL_PLANE = (f"kubernetes-server={KUBERNETES}", f"kubernetes-client={KUBERNETES}", "etcd")


def install(packages: Sequence[str] = CONTROL_PLANE) -> Path:
    """The folder that holds the packages' programs. Only the first call downloads."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "officer-operator"
    prefix = cache / f"tools-{hashlib.sha256(' '.join(packages).encode()).hexdigest()[:12]}"
    prefix.mkdir(parents=True, exist_ok=True)
    with (prefix / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (installed := prefix / "installed").exists():
            print(f"Installing {', '.join(packages)} into {prefix} (once) ...", file=sys.stderr)
            asyncio.run(_download(packages, prefix))
            installed.touch()
    return prefix / "bin"


async def _download(packages: Sequence[str], prefix: Path) -> None:
    try:
        records = await rattler.solve(
            ["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(records, target_prefix=prefix, show_progress=sys.stderr.isatty())
    except Exception as error:  # rattler's errors share no base class
        raise OfficerError(f"cannot install {', '.join(packages)} from conda-forge: {error}") from None
