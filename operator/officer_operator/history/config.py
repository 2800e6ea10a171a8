"""A repository's `history.json`, `pii.json` and `gitleaks.json`. A broken one stops everything."""

import difflib
import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final, TypeVar

import msgspec
from msgspec import Struct

from officer_operator.errors import OfficerError
from officer_operator.history import disk
from officer_operator.history.repository import Repository

MAX_CONFIG_BYTES: Final = 64 << 10

_FOLDERS: Final = (".officer", ".abcd/config")
_SEVERITIES: Final = ("hard_fail", "warn", "info")

File = TypeVar("File", bound=Struct)


class _History(Struct):
    schema_version: int = 1
    ingest_roots: list[str] = []
    adopt_projects: list[str] = []
    on_orphan: str = ""


class _Pattern(Struct):
    regex: str = ""
    kind: str = ""
    severity: str = ""
    case_insensitive: bool = False


class _Pii(Struct):
    patterns: dict[str, dict[str, Any]] = {}
    identity_severities: dict[str, str] = {}


class _Gitleaks(Struct):
    enabled: bool = False
    schema_version: int = 1
    path: str = ""


@dataclass(frozen=True)
class Config:
    ingest_roots: tuple[Path, ...] = ()
    adopt_projects: tuple[str, ...] = ()
    prompt_for_orphans: bool = False
    patterns: tuple[tuple[str, str], ...] = ()
    """Each one's kind and RE2 expression."""
    gitleaks: str = ""
    """The program, if it is enabled."""


def load(repository: Repository) -> Config:
    # Rules that were never committed exist only in the main checkout, and govern its worktrees too.
    folder = _folder(repository.root) or _folder(repository.main_checkout())
    if folder is None:
        return Config()
    with _reading(folder / "history.json", _History) as history:
        policy = _one_of("on_orphan", history.on_orphan or "ignore", ("ignore", "prompt"))
        roots = [os.path.expanduser(root.strip()) for root in history.ingest_roots if root.strip()]
        if any("\0" in root for root in roots):
            raise OfficerError("a path in ingest_roots holds a NUL")
    with _reading(folder / "pii.json", _Pii) as pii:
        for severity in pii.identity_severities.values():
            _one_of("a severity", severity, _SEVERITIES)
        patterns = [rule for name, fields in pii.patterns.items() if (rule := _pattern(name, fields))]
    with _reading(folder / "gitleaks.json", _Gitleaks) as gitleaks:
        program = _gitleaks_program(gitleaks.path.strip(), repository) if gitleaks.enabled else ""
    return Config(
        ingest_roots=tuple(repository.root / root for root in roots),
        adopt_projects=tuple(name.strip() for name in history.adopt_projects),
        prompt_for_orphans=policy == "prompt",
        patterns=tuple(patterns),
        gitleaks=program,
    )


def _folder(root: Path) -> Path | None:
    for name in _FOLDERS:
        folder = root / name
        if not Path(os.path.realpath(folder)).is_relative_to(root):
            raise OfficerError(f"{folder} is a symbolic link out of the repository, whose own rules apply")
        if os.path.lexists(folder):
            return folder
    return None


@contextmanager
def _reading(path: Path, shape: type[File]) -> Iterator[File]:
    """Gives the file's settings, or the defaults if it is absent, and puts its name into any complaint."""
    try:
        data = disk.read_regular(path, MAX_CONFIG_BYTES)
    except FileNotFoundError:
        data = b"{}"
    try:
        settings = _convert(json.loads(data, object_pairs_hook=_members), shape)
        if getattr(settings, "schema_version", 1) not in (0, 1):
            raise OfficerError("this release reads only schema_version 1")
        yield settings
    except json.JSONDecodeError as error:
        raise OfficerError(f"{path} is not JSON: {error.msg}, line {error.lineno}") from None
    except (ValueError, RecursionError, OfficerError) as error:
        problem = "it is not UTF-8 text" if isinstance(error, UnicodeError) else error
        raise OfficerError(f"{path}: {problem}") from None


def _members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = {}
    for key, value in pairs:
        if key in members:
            raise OfficerError(f"the key {key!r} appears twice, and one would be lost")
        members[key] = value
    return {key: value for key, value in members.items() if value is not None}


def _convert(value: Any, shape: type[File]) -> File:
    """Other programs' keys are let be. A near miss of ours would turn a rule off unseen, so it is refused."""
    if not isinstance(value, dict):
        raise OfficerError("it must hold one JSON object")
    members = _members([(key.strip().lower(), member) for key, member in value.items()])
    for key in members.keys() - set(shape.__struct_fields__):
        if near := difflib.get_close_matches(key, shape.__struct_fields__, 1, 0.8):
            raise OfficerError(f"unknown key {key!r}: did you mean {near[0]!r}?")
    try:
        return msgspec.convert(members, shape, strict=False)
    except msgspec.ValidationError as error:
        raise OfficerError(str(error)) from None


def _one_of(name: str, value: str, choices: tuple[str, ...]) -> str:
    if (choice := value.strip().lower()) not in choices:
        raise OfficerError(f"{name} is {value!r}, not one of {', '.join(choices)}")
    return choice


def _pattern(name: str, fields: dict[str, Any]) -> tuple[str, str] | None:
    from officer_operator.redact import check_pattern

    try:
        pattern = _convert(fields, _Pattern)
        _one_of("its severity", pattern.severity or "hard_fail", _SEVERITIES)
        if not pattern.regex:
            if pattern.severity and not pattern.kind:
                return None  # it only raises a built-in rule's severity, and every match is masked anyway
            raise OfficerError("it has no regex")
        if "\b" in pattern.regex:
            raise OfficerError(r"its regex holds a backspace: in JSON, a word boundary is written \\b")
        regex = f"(?i){pattern.regex}" if pattern.case_insensitive else pattern.regex
        check_pattern(regex)
    except OfficerError as error:
        raise OfficerError(f"pattern {name!r}: {error}") from None
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", pattern.kind.strip() or name).strip("-")[:60] or "pattern", regex


def _gitleaks_program(path: str, repository: Repository) -> str:
    """A repository may ask for gitleaks, but must not be able to supply the program."""
    program = path or shutil.which("gitleaks")
    if not program:
        raise OfficerError("gitleaks is enabled, but is not on the PATH: install it or set path")
    real = Path(os.path.realpath(program))
    if not os.path.isabs(program) or os.path.basename(program) != "gitleaks":
        raise OfficerError("path must be absolute, and end in /gitleaks")
    for root in (repository.root, repository.main_checkout()):
        if real.is_relative_to(root) or Path(program).is_relative_to(root):
            raise OfficerError("the gitleaks program must lie outside the repository")
    if not real.is_file() or not os.access(real, os.X_OK):
        raise OfficerError(f"gitleaks is enabled, but {program} is not an executable file")
    return program
