"""Which repository a folder is in. Its key is its root commit, which clones and worktrees share."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from officer_operator.errors import OfficerError
from officer_operator.history.ownership import UNIDENTIFIED

_TIMEOUT_SECONDS: Final = 30

# A transcript can name any folder, and a repository's own configuration can name programs.
_INERT_OPTIONS: Final = ("--no-pager", "-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}")
_INERT_ENVIRONMENT: Final = {
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",  # for a git too old for the line above
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_GRAFT_FILE": f"{os.devnull}/none",
}
_USERS_OWN: Final = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")


class NotInRepository(OfficerError):
    pass


class _NoCommits(OfficerError):
    pass


class _Shallow(OfficerError):
    def __init__(self, root: Path, oldest: str) -> None:
        super().__init__(f"{root} is a shallow clone, without its root commit: run git fetch --unshallow")
        self.oldest = oldest


@dataclass(frozen=True)
class Repository:
    root: Path
    root_commit: str

    @classmethod
    def at(cls, folder: Path) -> "Repository":
        if not folder.is_dir():
            raise OfficerError(f"{folder} is not a folder")
        if (root := _checkout_around(str(folder))) is None:
            raise NotInRepository(f"{folder.absolute()} is not in a git repository")
        return cls(root, _root_commit(root, "HEAD"))

    def main_checkout(self) -> Path:
        """The checkout that a linked worktree was made from, else this one."""
        if (self.root / ".git").is_dir():
            return self.root
        common = self.root / _git(self.root, "rev-parse", "--git-common-dir").removesuffix("\n")
        return common.resolve().parent if common.resolve().name == ".git" else self.root

    def settings(self, *keys: str) -> list[tuple[str, str]]:
        """Every value of these keys, in every scope of git's configuration."""
        entries = (entry.partition("\n") for entry in _git(self.root, "config", "--list", "-z").split("\0"))
        return [(key, value) for key, _, value in entries if key in keys]


class Owners:
    """Maps recorded working folders to root commits, asking git once a checkout."""

    def __init__(self, destination: Repository) -> None:
        self._destination = destination
        self._by_folder: dict[str, str | None] = {}
        self._by_checkout: dict[Path | None, str | None] = {
            None: None,
            destination.root: destination.root_commit,
        }

    def __call__(self, cwd: str) -> str | None:
        if cwd not in self._by_folder:
            checkout = _checkout_around(cwd) if os.path.isabs(cwd) and os.path.isdir(cwd) else None
            if checkout is not None and checkout not in self._by_checkout:
                self._by_checkout[checkout] = self._identify(checkout)
            self._by_folder[cwd] = self._by_checkout[checkout]
        return self._by_folder[cwd]

    def _identify(self, checkout: Path) -> str | None:
        try:
            try:
                return _root_commit(checkout, "HEAD")
            except _Shallow as shallow:
                # If it is a clone of the destination, the rest of its history is there.
                return _root_commit(self._destination.root, shallow.oldest)
        except _NoCommits:
            return None
        except OfficerError:
            return UNIDENTIFIED


def _checkout_around(folder: str) -> Path | None:
    real = Path(os.path.realpath(folder))
    return next((root for root in (real, *real.parents) if os.path.exists(root / ".git")), None)


def _root_commit(root: Path, start: str) -> str:
    """Along first parents, so that merging an unrelated history in leaves the key as it was."""
    unborn_is_empty = ["--ignore-missing"] if start == "HEAD" else []
    oldest = _git(
        root, "rev-list", *unborn_is_empty, "--first-parent", "--max-parents=0", start, "--"
    ).strip()
    if not oldest:
        raise _NoCommits(f"{root} has no commits yet, and its history is filed under its first")
    # To rev-list, the commit at which a shallow clone was cut has no parent. The commit itself knows better.
    if "\nparent " in _git(root, "cat-file", "commit", oldest).partition("\n\n")[0]:
        raise _Shallow(root, oldest)
    return oldest


def _git(root: Path, *arguments: str) -> str:
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k in _USERS_OWN}
    try:
        done = subprocess.run(
            ["git", *_INERT_OPTIONS, "-C", root, *arguments],
            env={**inherited, **_INERT_ENVIRONMENT, "GIT_CEILING_DIRECTORIES": str(root.parent)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise OfficerError(f"git did not read {root} within {_TIMEOUT_SECONDS} s") from None
    if done.returncode:
        complaint = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise OfficerError(f"git cannot read {root}: {complaint}")
    return os.fsdecode(done.stdout)
