"""Runs `sessions follow --json` for as long as a test reads from it."""

import json
import signal
import subprocess
from contextlib import contextmanager

from tests.support.commands import OFFICERCTL


@contextmanager
def following(*args, **options):
    """Gives an iterator of pages. Ctrl-C must then end the command quietly."""
    command = [*OFFICERCTL, "sessions", "follow", "--json", *map(str, args)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, preexec_fn=_hear_interrupts, **options) as process:
        try:
            yield map(json.loads, process.stdout)
            process.send_signal(signal.SIGINT)
            assert (process.wait(60), process.stderr.read()) == (0, b"")
        finally:
            process.kill()


def texts(page):
    return [entry["text"] for entry in page["entries"]]


def _hear_interrupts():
    """A test run in the background inherits an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
