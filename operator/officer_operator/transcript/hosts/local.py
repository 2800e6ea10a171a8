"""This machine."""

import errno
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from officer_operator.errors import OfficerError
from officer_operator.transcript.hosts.folder import Folder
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


class LocalHost:
    def search(self, searches: Sequence[Search]) -> list[Listing]:
        homes = [os.path.abspath(search.root or search.harness.home()) for search in searches]
        return [
            Listing(home, _files(home, search.globs)) for home, search in zip(homes, searches, strict=True)
        ]

    def read(self, home: str, path: str, start: int, length: int) -> Chunk:
        with explained(home, path), Folder(Path(home)).open(names(path)) as (descriptor, status):
            start = first_byte(start, status.st_size)
            data = os.pread(descriptor, max(0, min(length, READ_CAP, status.st_size - start)), start)
            return Chunk(start, data, status.st_size, status.st_mtime_ns // 1_000_000, status.st_ino)


@contextmanager
def explained(home: str, path: str) -> Iterator[None]:
    """Turns a `Folder`'s errors into a host's."""
    try:
        yield
    except OSError as error:
        whole = os.path.join(home, path)
        if error.errno in (errno.ENOENT, errno.ENOTDIR):
            raise Missing(whole) from None
        if error.errno in (errno.ELOOP, errno.EINVAL):
            raise Refused(whole) from None
        raise OfficerError(f"{whole}: {error.strerror}") from None


def _files(home: str, globs: Sequence[str]) -> list[File]:
    found = Folder(Path(home)).find([tuple(glob.split("/")) for glob in globs])
    return [File("/".join(parts), status.st_size, status.st_mtime_ns // 1_000_000) for parts, status in found]
