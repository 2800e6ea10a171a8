"""This machine. Each step below a home is opened from the one before, so no symlink can be slipped in."""

import errno
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Final

from officer_operator.errors import OfficerError
from officer_operator.transcript.hosts.host import (
    READ_CAP,
    Chunk,
    File,
    Listing,
    Missing,
    Refused,
    Search,
    first_byte,
    names,
)

_STEP: Final = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK  # opening a FIFO must not wait for a writer


class LocalHost:
    def search(self, searches: Sequence[Search]) -> list[Listing]:
        homes = [os.path.abspath(search.root or search.harness.home()) for search in searches]
        return [
            Listing(home, _files(home, search.globs)) for home, search in zip(homes, searches, strict=True)
        ]

    def read(self, home: str, path: str, start: int, length: int) -> Chunk:
        descriptor = _open(home, path)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise Refused(os.path.join(home, path))
            start = first_byte(start, status.st_size)
            data = os.pread(descriptor, max(0, min(length, READ_CAP, status.st_size - start)), start)
            return Chunk(start, data, status.st_size, status.st_mtime_ns // 1_000_000, status.st_ino)
        finally:
            os.close(descriptor)


def walk(folder: str, glob: str, prefix: str = "") -> Iterator[tuple[str, os.DirEntry[str]]]:
    """The regular files that match, each with its path from `folder`."""
    pattern, _, below = glob.partition("/")
    try:
        with os.scandir(folder) as found:
            entries = [entry for entry in found if fnmatchcase(entry.name, pattern)]
    except OSError:
        return
    for entry in entries:
        if below and entry.is_dir(follow_symlinks=False):
            yield from walk(entry.path, below, f"{prefix}{entry.name}/")
        elif not below and entry.is_file(follow_symlinks=False):
            yield prefix + entry.name, entry


def _files(home: str, globs: Sequence[str]) -> list[File]:
    files = []
    for glob in globs:
        for path, entry in walk(home, glob):
            with suppress(FileNotFoundError):
                status = entry.stat(follow_symlinks=False)
                files.append(File(path, status.st_size, status.st_mtime_ns // 1_000_000))
    return files


def _open(home: str, path: str) -> int:
    steps = names(path)
    try:
        descriptor = os.open(home, os.O_RDONLY | os.O_DIRECTORY)
        for name in steps:
            folder = descriptor
            try:
                descriptor = os.open(name, _STEP, dir_fd=folder)
            finally:
                os.close(folder)
    except OSError as error:
        whole = os.path.join(home, path)
        if error.errno in (errno.ENOENT, errno.ENOTDIR):
            raise Missing(whole) from None
        if error.errno == errno.ELOOP:
            raise Refused(whole) from None
        raise OfficerError(f"{whole}: {error.strerror}") from None
    return descriptor
