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

# Opening a FIFO would wait for a writer.
_FLAGS: Final = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY


def leads_to(parts: Parts, pattern: Parts) -> bool:
    """Whether the path matches the pattern, or is a folder on the way to a match."""
    return len(parts) <= len(pattern) and all(map(fnmatchcase, parts, pattern))


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root

    @contextmanager
    def open(self, parts: Parts) -> Iterator[tuple[int, os.stat_result]]:
        """A regular file's descriptor and status."""
        descriptor = os.open(self.root, os.O_RDONLY | os.O_DIRECTORY)
        try:
            for depth, name in enumerate(parts, 1):
                parent = descriptor
                descriptor = os.open(
                    name, _FLAGS | (os.O_DIRECTORY if depth < len(parts) else 0), dir_fd=parent
                )
                os.close(parent)
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise OSError(errno.EINVAL, "Not a regular file")
            yield descriptor, status
        finally:
            os.close(descriptor)

    def find(
        self, patterns: list[Parts], entering: Callable[[Parts, int], None], denied: Callable[[], None]
    ) -> Iterator[tuple[Parts, os.stat_result]]:
        """The regular files that match. `entering` hears of each folder before it is listed."""

        def walk(
            path: str | Path, parent: int | None, parts: Parts
        ) -> Iterator[tuple[Parts, os.stat_result]]:
            try:
                flags = (_FLAGS if parts else os.O_RDONLY) | os.O_DIRECTORY
                descriptor = os.open(path, flags, dir_fd=parent)
            except OSError as error:
                if isinstance(error, PermissionError):
                    denied()
                return
            try:
                entering(parts, descriptor)
                rests = [pattern[len(parts) :] for pattern in patterns if leads_to(parts, pattern)]
                with suppress(OSError), os.scandir(descriptor) as entries:
                    for entry in entries:
                        depths = [len(rest) for rest in rests if rest and fnmatchcase(entry.name, rest[0])]
                        with suppress(OSError):
                            if 1 in depths and entry.is_file(follow_symlinks=False):
                                yield (*parts, entry.name), entry.stat(follow_symlinks=False)
                            elif max(depths, default=0) > 1 and entry.is_dir(follow_symlinks=False):
                                yield from walk(entry.name, descriptor, (*parts, entry.name))
            finally:
                os.close(descriptor)

        return walk(self.root, None, ())
