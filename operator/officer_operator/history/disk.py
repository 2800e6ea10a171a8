"""Guarded reads and atomic, private writes."""

import errno
import os
import stat
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Final

from officer_operator.errors import OfficerError

UNFINISHED: Final = ".unfinished-"
"""How the name of a file begins until it is whole."""


def read_regular(path: Path | str, limit: int, *, start_only: bool = False) -> bytes:
    """A regular file of at most `limit` bytes, or that much of its start. No pipe blocks the read."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise OfficerError(f"{path} is a symbolic link, which is never followed") from None
        raise
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise OfficerError(f"{path} is not a regular file")
        if start_only:
            return os.read(descriptor, limit)
        if status.st_size > limit:
            raise OfficerError(f"{path} is over the limit of {limit >> 10:,} KiB")
        with open(descriptor, "rb", closefd=False) as file:
            return file.read(status.st_size)
    finally:
        os.close(descriptor)


def write_whole(path: Path, parts: Iterable[bytes]) -> None:
    """After any crash the file is as it was or as it should be. `sync_folder` makes the name durable."""
    descriptor, unfinished = tempfile.mkstemp(prefix=UNFINISHED, dir=path.parent)
    try:
        with open(descriptor, "wb") as file:
            file.writelines(parts)
            file.flush()
            os.fsync(descriptor)
        os.replace(unfinished, path)
    except BaseException:
        Path(unfinished).unlink(missing_ok=True)
        raise


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def make_private_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        sync_folder(folder.parent)


def user_folder(variable: str, default: str) -> Path:
    """Ours under one of the XDG base folders. That standard ignores a relative value."""
    base = Path(os.environ.get(variable, ""))
    return (base if base.is_absolute() else Path.home() / default) / "officer-operator"


def cause(error: OfficerError | OSError) -> str:
    return error.strerror or type(error).__name__ if isinstance(error, OSError) else str(error)
