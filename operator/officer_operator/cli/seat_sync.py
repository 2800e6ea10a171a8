"""officerctl seat-sync: a Claude hook that uploads its session to the bundled HQ."""

import json
import os
import shlex
import sys
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click

from officer_operator.cli import terminal
from officer_operator.cli.hq_options import api_url, credential
from officer_operator.errors import OfficerError
from officer_operator.seat import hook
from officer_operator.seat.spool import Seat, Spool

_BY_HAND = {"--print-hooks", "--flush", "--status", "--wait"}


class HookCommand(click.Command):
    """Run as a hook it always exits 0. A usage error's 2 would make Claude throw the user's prompt away."""

    def make_context(self, info_name: str | None, args: list[str], *rest: Any, **extra: Any) -> click.Context:
        by_hand = _BY_HAND.intersection(args) or sys.stdin.isatty()
        try:
            return super().make_context(info_name, args, *rest, **extra)
        except click.UsageError as error:
            if by_hand:
                raise
            terminal.warn(f"seat-sync uploads nothing: {error.format_message()}")
            raise click.exceptions.Exit(0) from None


@click.command(cls=HookCommand)
@click.option(
    "--hq-url",
    envvar="HQ_URL",
    show_envvar=True,
    required=True,
    callback=api_url,
    metavar="URL",
    help="HQ's address.",
)
@click.option(
    "--officer",
    envvar="HQ_OFFICER",
    show_envvar=True,
    required=True,
    metavar="ID",
    help="Whose seat this is.",
)
@click.option(
    "--token-file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Holds that officer's token. Default: the variable HQ_TOKEN.",
)
@click.option("--print-hooks", "mode", flag_value="hooks", help="Print the hooks for Claude's settings.json.")
@click.option("--status", "mode", flag_value="status", help="Show which sessions are behind, and why.")
@click.option("--flush", "mode", flag_value="flush", help="Upload all that is due now, and report a failure.")
@click.option("--wait", "mode", flag_value="wait", help="Take a hook's input, then do as --flush does.")
def command(hq_url: str, officer: str, token_file: Path | None, mode: str | None) -> None:
    """Upload a Claude session to the bundled HQ, redacted.

    Claude runs this as a hook, with the hook's JSON on standard input. It returns at once, and the upload
    goes on in the background. Start with --print-hooks.
    """
    spool = Spool(hq_url, officer)
    token_file = token_file and token_file.expanduser().absolute()
    if mode == "hooks":
        _print_hooks(hq_url, officer, token_file)
    elif mode == "status":
        _print_status(spool)
    elif mode:
        if mode == "wait":
            _take_note(spool)
        _flush(spool, hq_url, officer, _token(token_file))
    elif sys.stdin.isatty():
        raise click.UsageError("Claude runs this as a hook: --print-hooks prints the settings for that")
    else:
        try:
            seat = _take_note(spool)
            _upload_detached(seat, hq_url, officer, _token(token_file))
        except (OfficerError, OSError) as error:
            terminal.warn(f"seat-sync uploads nothing: {error}")


def _token(file: Path | None) -> str:
    if token := credential(file, "HQ_TOKEN"):
        return token
    raise OfficerError("no token: put what `officerctl hq token` prints in HQ_TOKEN, or in the --token-file")


def _take_note(spool: Spool) -> Seat:
    note = hook.read(sys.stdin.buffer.read(), datetime.now(UTC))
    seat = spool.seat(note.session)
    seat.add(note)
    return seat


def _upload_detached(seat: Seat, hq_url: str, officer: str, token: str) -> None:
    with seat.turn() as unattended:
        if not unattended:
            return
    if os.fork():
        return
    try:
        # Claude waits for a hook's pipes to close, and may kill its process group.
        os.setsid()
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in range(3):
            os.dup2(nowhere, stream)
        os.closerange(3, 1024)
        os.nice(5)

        from officer_operator.seat.uploader import Uploader

        Uploader(hq_url, officer, token).attend(seat)
    finally:
        os._exit(0)  # the seat's progress holds the cause of a failure, for --status


def _flush(spool: Spool, hq_url: str, officer: str, token: str) -> None:
    from officer_operator.seat.uploader import Uploader

    uploader, troubles = Uploader(hq_url, officer, token), []
    for seat in spool.seats():
        try:
            while seat.is_due():
                with seat.turn() as ours:
                    if ours:
                        uploader.sync(seat)
                    elif trouble := seat.progress().trouble:
                        raise OfficerError(f"{trouble}; it is being tried again in the background")
                    else:
                        time.sleep(0.1)
        except OfficerError as error:
            troubles.append(terminal.one_line(str(error)))
    if troubles:
        raise OfficerError("; ".join(dict.fromkeys(troubles)))


def _print_status(spool: Spool) -> None:
    seats = spool.seats()
    behind = [seat for seat in seats if seat.is_due()]
    for seat in behind:
        session = next((note.session for note in seat.notes().values() if note), "A session")
        click.echo(terminal.one_line(f"{session}: {seat.progress().trouble or 'not uploaded yet'}"))
    click.echo(f"{len(seats) - len(behind)} of {len(seats)} sessions are up to date.")


def _print_hooks(hq_url: str, officer: str, token_file: Path | None) -> None:
    # -P keeps the agent's working folder, and any module that it holds, off the import path.
    words = [
        sys.executable,
        "-P",
        "-m",
        "officer_operator",
        "seat-sync",
        "--hq-url",
        hq_url,
        "--officer",
        officer,
    ]
    if token_file:
        words += "--token-file", str(token_file)
    click.echo(json.dumps(hook.settings(shlex.join(words)), indent=2))
