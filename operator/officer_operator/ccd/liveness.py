"""Checks a harness's record of a CLI against /proc, which works only in a shared PID namespace."""

import os
import time
from pathlib import Path
from typing import Final

from officer_operator.transcript.harness import Process

_START_UP_SECONDS: Final = 60
_CLOCK_SLACK_SECONDS: Final = 2


def is_running(process: Process) -> bool:
    """Whether that very process is in sight. In another namespace the same pid is someone else's."""
    if Path(f"/proc/self/task/{process.pid}").exists():
        return False
    try:
        fields = Path(f"/proc/{process.pid}/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return False
    state, ticks = fields[0], int(fields[19])
    if state == b"Z":
        return False
    if process.start_ticks:
        return process.start_ticks == ticks
    booted = time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)
    delay = process.started / 1000 - (booted + ticks / os.sysconf("SC_CLK_TCK"))
    return -_CLOCK_SLACK_SECONDS < delay < _START_UP_SECONDS
