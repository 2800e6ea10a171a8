import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from officer_operator.cli import terminal
from officer_operator.errors import OfficerError

if TYPE_CHECKING:
    from officer_operator.wire.viewer import StoredEvent

_SHOWN_CHARACTERS = 400


class Terminal:
    def __init__(self) -> None:
        self._started, self._speaker = time.monotonic(), ""

    def step(self, text: str) -> None:
        line = f"[{time.monotonic() - self._started:3.0f} s] {text}"
        click.echo(click.style(line, bold=True), color=terminal.wants_colour())

    def output(self, text: str) -> None:
        click.echo(text)

    def event(self, officer_id: str, event: "StoredEvent") -> None:
        if officer_id != self._speaker:
            self._speaker = officer_id
            click.echo(f"\n{officer_id}")
        text = event.text[:_SHOWN_CHARACTERS] + " ..." * (len(event.text) > _SHOWN_CHARACTERS)
        terminal.print_event(event.kind, text, event.at)


@click.command("demo")
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
def command(file: Path | None) -> None:
    """Run agents, the operator and HQ on a real local control plane.

    It plays scripted agents that leak secrets, or FILE, a transcript of your own. In a terminal it ends on
    HQ's live page. Elsewhere it ends by itself, with exit 0 only if every event arrived.
    """
    try:
        from officer_operator.sandbox.demo import show
    except ModuleNotFoundError as error:
        raise OfficerError(
            f"the demo needs {error.name}: install again with [sandbox] after the project's path,"
            " as in pip install '.[sandbox]'"
        ) from None

    def linger() -> None:
        with suppress(KeyboardInterrupt):
            signal.pause()

    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)  # so that the sandbox is cleaned up
    show.run(file, Terminal(), live=sys.stdin.isatty() and sys.stdout.isatty(), linger=linger)
