"""Looks into a folder that the agent controls: regular files only, and no symlink at any level."""

import errno
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Final

Parts = tuple[str, ...]
"""A path below the root."""
Entries = Iterator[tuple[Parts, os.DirEntry[str]]]
Entering = Callable[[Parts, int], None] | None

# Opening a FIFO would wait for a writer.
_FLAGS: Final = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
_FOLDER_FLAGS: Final = _FLAGS | os.O_DIRECTORY
_ROOT_FLAGS: Final = os.O_RDONLY | os.O_DIRECTORY
_SMALL_FILE_BYTES: Final = 256 << 10


def leads_to(parts: Parts, pattern: Parts) -> bool:
    """Whether the path matches the pattern, or is a folder on the way to a match."""
    return len(parts) <= len(pattern) and all(map(fnmatchcase, parts, pattern))


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.denied = False
        """Set when something cannot be opened for lack of permission."""

    @contextmanager
    def open(self, parts: Parts) -> Iterator[tuple[int, os.stat_result]]:
        """A regular file's descriptor and status."""
        with self._parent(parts) as parent:
            descriptor = self._open(parts[-1], _FLAGS, parent)
        try:
            yield descriptor, _regular(os.fstat(descriptor))
        finally:
            os.close(descriptor)

    def read(self, parts: Parts) -> bytes:
        """A small file's content. Nothing if it is missing or no regular file."""
        with suppress(OSError), self.open(parts) as (descriptor, _):
            return os.read(descriptor, _SMALL_FILE_BYTES)
        return b""

    def stat(self, parts: Parts) -> os.stat_result:
        with self._parent(parts) as parent:
            return _regular(os.lstat(parts[-1], dir_fd=parent))

    def find(
        self, patterns: list[Parts], entering: Entering = None
    ) -> Iterator[tuple[Parts, os.stat_result]]:
        """The regular files that match. `entering` hears of each folder before it is listed."""
        for parts, entry in self.entries(patterns, entering):
            with suppress(OSError):
                yield parts, entry.stat(follow_symlinks=False)

    def entries(self, patterns: list[Parts], entering: Entering = None) -> Entries:
        """As `find`, without the cost of a status."""

        def walk(path: str | Path, parent: int | None, parts: Parts) -> Entries:
            try:
                descriptor = self._open(path, _FOLDER_FLAGS if parts else _ROOT_FLAGS, parent)
            except OSError:
                return
            try:
                if entering:
                    entering(parts, descriptor)
                rests = [pattern[len(parts) :] for pattern in patterns if leads_to(parts, pattern)]
                with suppress(OSError), os.scandir(descriptor) as entries:
                    for entry in entries:
                        depths = [len(rest) for rest in rests if rest and fnmatchcase(entry.name, rest[0])]
                        with suppress(OSError):
                            if 1 in depths and entry.is_file(follow_symlinks=False):
                                yield (*parts, entry.name), entry
                            elif max(depths, default=0) > 1 and entry.is_dir(follow_symlinks=False):
                                yield from walk(entry.name, descriptor, (*parts, entry.name))
            finally:
                os.close(descriptor)

        return walk(self.root, None, ())

    @contextmanager
    def _parent(self, parts: Parts) -> Iterator[int]:
        descriptor = self._open(self.root, _ROOT_FLAGS, None)
        try:
            for name in parts[:-1]:  # with O_DIRECTORY, a symlink would pass for a missing folder
                descriptor, above = self._open(name, _FLAGS, descriptor), descriptor
                os.close(above)
            yield descriptor
        finally:
            os.close(descriptor)

    def _open(self, path: str | Path, flags: int, parent: int | None) -> int:
        try:
            return os.open(path, flags, dir_fd=parent)
        except PermissionError:
            self.denied = True
            raise


def _regular(status: os.stat_result) -> os.stat_result:
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "Not a regular file")
    return status
