"""Runs officerctl as a user would, and waits on conditions."""

import socket
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT.parent / "shared" / "transcripts"
"""Real transcripts, where they are at hand. No suite needs them."""
OFFICERCTL = [sys.executable, "-m", "officer_operator"]


def officerctl(*args, **options):
    return subprocess.run([*OFFICERCTL, *map(str, args)], capture_output=True, text=True, **options)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def eventually(check, timeout=90):
    """Returns check's first true result. Failed assertions and refused connections mean "not yet"."""
    deadline = time.monotonic() + timeout
    pause = 0.02
    while True:
        try:
            result = check()
            assert result, f"still {result!r} after {timeout} s"
            return result
        except (AssertionError, OSError):
            if time.monotonic() > deadline:
                raise
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)
