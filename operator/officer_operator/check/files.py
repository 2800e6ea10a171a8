"""Reads the objects in files, folders and standard input."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from officer_operator.check.documents import Fields, Unreadable, documents
from officer_operator.check.findings import Finding, Manifest

MAX_BYTES = 64 * 1024 * 1024
_SUFFIXES = (".yaml", ".yml", ".json")
_KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml")


def read(paths: Iterable[str], namespace: str) -> Iterator[Manifest | Finding]:
    """`namespace` is for objects that name none."""
    files: dict[str, tuple[str, bool]] = {}
    for path in paths:
        if path == "-" or not os.path.isdir(path):
            files[os.path.realpath(path)] = path, True
            continue
        for found in _walk(path):
            if isinstance(found, Finding):
                yield found
            else:
                files.setdefault(os.path.realpath(found), (found, False))
    for path, named in files.values():
        yield from _read_file(path, namespace, named)


def _walk(root: str) -> Iterator[str | Finding]:
    errors: list[OSError] = []
    files: list[str] = []
    patches: set[str] = set()
    for folder, folders, names in os.walk(root, onerror=errors.append):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "node_modules")
        if "Chart.yaml" in names:
            folders.clear()
            yield _unrendered(folder, "a Helm chart", "helm template")
            continue
        paths = (os.path.join(folder, name) for name in sorted(names) if name.lower().endswith(_SUFFIXES))
        files += [path for path in paths if os.path.isfile(path) and not Path(path).name.startswith(".")]
        for name in set(names).intersection(_KUSTOMIZATIONS):
            if found := _patch_files(os.path.join(folder, name)):
                patches |= found
                yield _unrendered(folder, "Kustomize patches", "kustomize build")
    yield from (path for path in files if os.path.realpath(path) not in patches)
    yield from (Finding(error.filename, None, "", f"cannot be read: {error.strerror}") for error in errors)


def _unrendered(folder: str, what: str, command: str) -> Finding:
    return Finding(folder, None, "", f"passed over {what}: pipe `{command}` into `officerctl check -`", False)


def _patch_files(kustomization: str) -> set[str]:
    """They are parts of objects, and would each look incomplete."""
    try:
        lists = [
            document.get(key)
            for document in documents(_text(kustomization))
            if isinstance(document, dict)
            for key in ("patches", "patchesStrategicMerge")
        ]
    except (OSError, Unreadable):
        return set()  # reported when the file is read in its turn
    patches = [patch for found in lists if isinstance(found, list) for patch in found]
    names = [patch.get("path") if isinstance(patch, dict) else patch for patch in patches]
    return {os.path.realpath(Path(kustomization).parent / name) for name in names if isinstance(name, str)}


def _read_file(path: str, namespace: str, named: bool) -> Iterator[Manifest | Finding]:
    source = "<stdin>" if path == "-" else path
    try:
        text = _text(path)
        # A folder holds other files too, whose syntax is not our business.
        if named or "apiVersion" in text or "Officer" in text:
            for document in documents(text):
                yield from _objects(source, document, namespace)
    except OSError as error:
        yield Finding(source, None, "", f"cannot be read: {error.strerror}")
    except Unreadable as error:
        yield Finding(source, error.line, "", f"not valid YAML or JSON: {error}")


def _text(path: str) -> str:
    with sys.stdin.buffer if path == "-" else open(path, "rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise OSError(0, f"it is over {MAX_BYTES >> 20} MiB: split it")
    return data.decode(json.detect_encoding(data), errors="replace")


def _objects(source: str, document: Any, namespace: str) -> Iterator[Manifest | Finding]:
    pending = [document]
    while pending:
        found = pending.pop()
        if isinstance(found, list):
            pending += reversed(found)
        elif isinstance(found, Fields):
            manifest = Manifest(source, found, namespace)
            if "kind" in found.repeated and "apiVersion" in found:
                yield manifest.fault(
                    "kind appears twice, which hides an object: put --- between them", ["kind"]
                )
            elif isinstance(items := found.get("items"), list):
                pending.append(items)
            elif (manifest.kind or manifest.is_ours) and not manifest.kind.endswith("List"):
                yield manifest
