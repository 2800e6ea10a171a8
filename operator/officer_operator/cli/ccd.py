"""officerctl ccd: the sidecar."""

import gc
import os
import signal
from pathlib import Path

import click

from officer_operator.cli import options
from officer_operator.errors import OfficerError
from officer_operator.transcript.harnesses import HARNESSES
from officer_operator.wire.ccd import DEFAULT_PORT


@click.command()
@click.option(
    "--listen",
    metavar="HOST:PORT",
    default=f":{DEFAULT_PORT}",
    callback=options.parse_listen,
    help="Where to serve.",
)
@click.option(
    "--harness",
    type=click.Choice(list(HARNESSES), case_sensitive=False),
    default="claude",
    help="The agent whose files these are.",
)
@click.option(
    "--root",
    type=click.Path(file_okay=False, readable=False, path_type=Path),
    help="The harness's home, such as ~/.claude, which is the default. It need not exist yet.",
)
@click.option(
    "--grace-seconds",
    type=click.FloatRange(min=0),
    default=25,
    help="How long to serve on after SIGTERM while a reader lacks the tail.",
)
@click.option(
    "--first-reader-seconds",
    type=click.FloatRange(min=0),
    default=0,
    envvar="CCD_FIRST_READER_SECONDS",
    show_envvar=True,
    help="For this long after its start, a ccd that nobody has read yet outlasts SIGTERM.",
)
@click.option(
    "--stale-seconds",
    type=click.FloatRange(min=0),
    default=120,
    help="How long a conversation must be silent before one from a newer CLI takes over.",
)
@options.log_level
def command(
    listen: tuple[str | None, int],
    harness: str,
    root: Path | None,
    grace_seconds: float,
    first_reader_seconds: float,
    stale_seconds: float,
    log_level: str,
) -> None:
    """Serve an agent's transcript, as its sidecar.

    Readers must present the bearer in the environment variable CCD_BEARER.
    """
    # A container's first process loses a signal that it has no handler for. This one waits for serve's.
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
    bearer = os.environ.get("CCD_BEARER", "").strip()
    if not bearer:
        raise OfficerError("CCD_BEARER is not set: give it the bearer that readers must present")

    # aiohttp loads every CA certificate when it is imported, and a ccd connects to nobody.
    os.environ["SSL_CERT_FILE"] = os.devnull
    import uvloop

    from officer_operator import logs
    from officer_operator.ccd.app import create_app, serve

    logs.configure(log_level)
    home = root.expanduser() if root else HARNESSES[harness].home()
    app = create_app(harness, home, bearer, stale_seconds=stale_seconds)
    gc.freeze()  # or every collection walks all that was imported
    uvloop.run(serve(app, *listen, grace_seconds=grace_seconds, first_reader_seconds=first_reader_seconds))
