"""`officerctl redact`: standard input to standard output."""

import os
import select
import sys
import time
from pathlib import Path

import click

from officer_operator.errors import OfficerError

_PAUSE_SECONDS = 0.05
_MAX_VALUE_BYTES = 1 << 20  # what a Kubernetes Secret can hold


@click.command()
@click.option("--pattern", "patterns", multiple=True, metavar="REGEX", help="Also mask this RE2 expression.")
@click.option(
    "--value-file",
    "paths",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    help="Also mask the secrets in this file, or in each file of this folder, such as a mounted Secret.",
)
@click.option(
    "--value-env", "variables", multiple=True, metavar="NAME", help="Also mask this variable's value."
)
def command(patterns: tuple[str, ...], paths: tuple[Path, ...], variables: tuple[str, ...]) -> None:
    """Mask secrets from standard input to standard output.

    Each secret becomes [redacted:RULE], and every other byte stays. Options may be repeated.
    """
    from officer_operator.redact import Pattern, Redactor
    from officer_operator.redact.stream import Stream

    stream = Stream(
        Redactor(
            values=[_read_value(file) for path in paths for file in _files(path)],
            patterns=[Pattern("pattern", regex) for regex in patterns],
            credentials=[_read_variable(name) for name in variables],
        )
    )
    source = sys.stdin.fileno()
    due = 0.0
    while data := os.read(source, 1 << 18):
        _write(stream.feed(data))
        # Lines wait a moment for what follows them, counted from the first, so that a trickle flows too.
        due = due or time.monotonic() + _PAUSE_SECONDS
        if not select.select([source], [], [], max(0, due - time.monotonic()))[0]:
            _write(stream.pause())
            due = 0.0
    _write(stream.close())


def _files(path: Path) -> list[Path]:
    return [file for file in sorted(path.iterdir()) if file.is_file()] if path.is_dir() else [path]


def _read_value(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(_MAX_VALUE_BYTES + 1)
    if len(data) > _MAX_VALUE_BYTES:
        raise OfficerError(f"{path}: a file of values may hold at most 1 MiB")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise OfficerError(f"{path}: not UTF-8 text") from None


def _read_variable(name: str) -> str:
    if not os.environ.get(name, "").strip():
        raise OfficerError("--value-env takes the name of a variable, and that one is empty or not set")
    return os.environ[name]


def _write(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
