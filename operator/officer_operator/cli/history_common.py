"""What the history commands share."""

import json
from pathlib import Path

import click

from officer_operator.cli import terminal


def _store_or_default(ctx: click.Context, param: click.Parameter, value: str | None) -> Path:
    from officer_operator.history.store import default_store

    return default_store() if value is None else named_path(value, param).absolute()


def named_path(value: str, param: click.Parameter | None = None) -> Path:
    """An unset shell variable must not come to mean the working folder."""
    if not value.strip():
        raise click.BadParameter("a path is empty", param=param)
    return Path(value).expanduser() if value.startswith("~/") else Path(value)


store_option = click.option(
    "--store",
    metavar="DIR",
    callback=_store_or_default,
    help="The store.  [default: ~/.local/share/officer-operator/history]",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def print_json(value: object) -> None:
    click.echo(json.dumps(value))


def print_lines(lines: list[str]) -> None:
    """Each stays one line, whatever a file's name or a record holds."""
    terminal.write("".join(terminal.harmless(line).replace("\n", " ") + "\n" for line in lines))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
