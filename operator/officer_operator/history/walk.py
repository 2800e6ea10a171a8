"""Finds files under the folders that the user names, and notes each place where it did not look."""

import os
import stat
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Final, NamedTuple

from officer_operator.history import disk
from officer_operator.history.store import Failure

DEFAULT_DEPTH: Final = 8


class Found(NamedTuple):
    path: str
    source: str
    """The name of the folder that was named, or that holds the file that was."""
    first_folder: str
    """The first folder under the source on the way to the file, if there is one."""


@dataclass
class Walk:
    files: dict[str, Found] = field(default_factory=dict)
    passed_over: dict[str, str] = field(default_factory=dict)
    """Paths, each with its reason."""
    failed: list[Failure] = field(default_factory=list)


def walk(sources: Iterable[Path], endings: tuple[str, ...], max_depth: int = DEFAULT_DEPTH) -> Walk:
    """A file that is named is taken whatever its ending. No symbolic link is followed."""
    result = Walk()
    for source in sources:
        try:
            mode = source.lstat().st_mode
        except OSError as error:
            result.failed.append(Failure(str(source), disk.cause(error)))
            continue
        real = source.resolve()
        if stat.S_ISDIR(mode):
            _descend(real, endings, max_depth, result)
        elif stat.S_ISREG(mode):
            result.files.setdefault(str(real), Found(str(real), real.parent.name, ""))
        elif stat.S_ISLNK(mode):
            result.failed.append(Failure(str(source), f"a symbolic link is refused as a source: name {real}"))
        else:
            result.failed.append(Failure(str(source), "not a regular file or a folder"))
    return result


def _descend(source: Path, endings: tuple[str, ...], max_depth: int, result: Walk) -> None:
    name = source.name
    pending = [(str(source), 1, "")]
    while pending:
        folder, depth, first = pending.pop()
        try:
            with os.scandir(folder) as listing:
                entries = list(listing)
        except OSError as error:
            result.failed.append(Failure(folder, disk.cause(error)))
            continue
        for entry in entries:
            wanted = entry.name.lower().endswith(endings)
            if entry.is_symlink():
                if wanted or os.path.isdir(entry):
                    result.passed_over[entry.path] = "symlink"
            elif entry.is_dir():
                if depth < max_depth:
                    pending.append((entry.path, depth + 1, first or entry.name))
                else:
                    result.passed_over[entry.path] = "too-deep"
            elif wanted and entry.is_file():
                result.files.setdefault(entry.path, Found(entry.path, name, first))
            elif wanted:
                result.passed_over[entry.path] = "not-a-file"
