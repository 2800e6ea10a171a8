"""officerctl hq: the bundled HQ, and the commands that look after its data."""

import ipaddress
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

import click

from officer_operator.api.names import OFFICER_ID, OFFICER_ID_FORM
from officer_operator.cli import terminal
from officer_operator.cli.options import log_level as log_level_option
from officer_operator.cli.options import parse_listen
from officer_operator.errors import OfficerError
from officer_operator.history.disk import user_folder

F = TypeVar("F", bound=Callable[..., Any])

SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
BYTES = {
    f"{prefix}{binary}{suffix}": (1024 if binary else 1000) ** power
    for power, prefix in enumerate("kmgt", start=1)
    for binary in ("", "i")
    for suffix in ("", "b")
}


class Quantity(click.ParamType):  # type: ignore[type-arg]
    """A number with a unit, or 0 for no limit."""

    def __init__(self, name: str, units: dict[str, int], example: str, least: str) -> None:
        self.name, self._units, self._example, self._least = name, units, example, least

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        if value.strip() == "0":
            return 0
        amount = self._amount(value)
        if amount < self._amount(self._least):
            self.fail(f"{value!r} is not 0 or {self._least} and more, with a unit, such as {self._example}")
        return amount

    def _amount(self, text: str) -> int:
        found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([A-Za-z]+)", text.strip())
        # "6M" could as well be months as minutes, and the wrong guess deletes data.
        if not found or (found[2] == "M" and self._units is SECONDS):
            return 0
        return int(float(found[1]) * self._units.get(found[2].lower(), 0))


def _networks(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> tuple[Any, ...]:
    try:
        parts = " ".join(values).replace(",", " ").split()
        return tuple(ipaddress.ip_network(part, strict=False) for part in parts)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _data_folder(given: Path | None) -> Path:
    """--data goes before or after a subcommand's name."""
    ctx = click.get_current_context()
    outer = ctx.parent.params.get("data") if ctx.parent else None
    if outer and ctx.get_parameter_source("data") is not click.core.ParameterSource.COMMANDLINE:
        given = outer
    return given or user_folder("XDG_DATA_HOME", ".local/share") / "hq"


def _setting(flag: str, **details: Any) -> Callable[[F], F]:
    variable = "HQ_" + flag.removeprefix("--").replace("-", "_").upper()
    return click.option(flag, envvar=variable, show_envvar=True, **details)


data_option: Callable[[Callable[..., None]], Callable[..., None]] = _setting(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    show_default="~/.local/share/officer-operator/hq",
    help="The folder for the database.",
)


@click.group(invoke_without_command=True)
@_setting(
    "--listen", default="127.0.0.1:8080", metavar="HOST:PORT", callback=parse_listen, help="Where to serve."
)
@data_option
@_setting(
    "--tokens",
    type=click.Path(path_type=Path),
    metavar="DIRECTORY",
    help="Officers' tokens: a file each, named as the id with a dot for the colon.",
)
@_setting(
    "--retain-age",
    type=Quantity("age", SECONDS, "90d", least="1s"),
    default="0",
    help="Remove events this long after they arrive, such as 90d. 0 keeps them.",
)
@_setting(
    "--retain-size",
    type=Quantity("size", BYTES, "8Gi", least="1Mi"),
    default="0",
    help="Remove the oldest events beyond this size, such as 8Gi. 0 keeps them.",
)
@_setting("--trusted-header", metavar="NAME", help="A header in which a proxy names a signed-in viewer.")
@_setting(
    "--trusted-proxy",
    metavar="CIDR",
    multiple=True,
    callback=_networks,
    help="The addresses that may set --trusted-header.",
)
@log_level_option
@click.pass_context
def command(ctx: click.Context, /, data: Path | None, log_level: str, **settings: Any) -> None:
    """Run the bundled HQ: it stores transcripts and shows them live.

    Viewers sign in with HQ_VIEWER_PASSWORD. Without it HQ makes a password, which `hq password` prints.
    """
    if ctx.invoked_subcommand:
        return
    if bool(settings["trusted_header"]) != bool(settings["trusted_proxy"]):
        raise click.UsageError("--trusted-header and --trusted-proxy go together: anyone can send a header")

    import uvloop

    from officer_operator import logs
    from officer_operator.hq.server import serve
    from officer_operator.hq.settings import Settings

    logs.configure(log_level)
    password = os.environ.get("HQ_VIEWER_PASSWORD")
    uvloop.run(serve(Settings(data=_data_folder(data), viewer_password=password, **settings)))


for _option in command.params:
    if _option.name == "log_level":
        _option.envvar = "HQ_LOG_LEVEL"


@command.command()
@click.argument("officer_id")
@click.option("--revoke", is_flag=True, help="Revoke every token issued to this officer instead.")
@data_option
def token(officer_id: str, revoke: bool, data: Path | None) -> None:
    """Issue a token for an officer, and print it. It works at once; HQ keeps only its hash."""
    from officer_operator.hq import rules, tokens
    from officer_operator.hq.store import database

    if fault := next(rules.name_faults("OFFICER_ID", officer_id), None):
        raise OfficerError(fault)
    if not (revoke or re.fullmatch(OFFICER_ID, officer_id)):
        terminal.warn(f"only seat-sync can use this id: an Officer's is {OFFICER_ID_FORM}")
    folder = _data_folder(data)
    if not (revoke or (folder / database.FILE_NAME).exists()):
        terminal.warn(
            f"this starts a new HQ in {folder}: for one that runs, give its folder with --data or HQ_DATA"
        )
    with database.explained(folder), closing(database.prepare(folder, create=not revoke)) as db:
        if not revoke:
            click.echo(tokens.issue(db, officer_id))
        elif count := tokens.revoke(db, officer_id):
            click.echo(f"Revoked {count} token{'s' * (count > 1)} of {officer_id}.")
        else:
            raise OfficerError(f"HQ issued no token to {officer_id}; for one under --tokens, remove its file")


@command.command()
@data_option
def password(data: Path | None) -> None:
    """Print the password that viewers sign in with."""
    from officer_operator.hq.password import viewer_password
    from officer_operator.hq.store import database

    folder = _data_folder(data)
    database.prepare(folder, create=False).close()
    click.echo(viewer_password(folder, os.environ.get("HQ_VIEWER_PASSWORD")))


@command.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@data_option
def backup(file: Path, data: Path | None) -> None:
    """Copy the database to FILE, or with - to standard output. The server can keep running."""
    from officer_operator.hq.store import database

    folder, piped = _data_folder(data), str(file) == "-"
    if piped and sys.stdout.isatty():
        raise OfficerError("a backup is binary: redirect it to a file, and leave -t off kubectl exec")
    if not piped and file.exists():
        raise OfficerError(f"{file} exists, and a backup overwrites nothing")
    database.prepare(folder, create=False).close()
    with tempfile.TemporaryDirectory(dir=folder if piped else file.parent) as scratch:
        draft = Path(scratch, database.FILE_NAME)
        draft.touch(mode=0o600)
        database.back_up(folder, draft)
        with draft.open("rb") as copy:
            if piped:
                shutil.copyfileobj(copy, sys.stdout.buffer)
            else:
                os.fsync(copy.fileno())
                draft.rename(file)
