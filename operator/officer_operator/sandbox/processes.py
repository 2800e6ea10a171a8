"""Child processes that do not outlive us."""

import ctypes
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from officer_operator.errors import OfficerError

_PR_SET_PDEATHSIG = 1
_START_SECONDS = 180
_libc = ctypes.CDLL(None)


def free_ports(count: int) -> list[int]:
    servers = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [server.getsockname()[1] for server in servers]
    for server in servers:
        server.close()
    return ports


class Process:
    """Logs to a file, and can be started again after a stop."""

    def __init__(self, command: Sequence[object], log: Path, env: Mapping[str, str] | None = None) -> None:
        self.command, self.log, self._env = [str(part) for part in command], log, env
        self.start()

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.child = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=self._env,
                start_new_session=True,  # Ctrl-C is ours to handle, in order
                preexec_fn=_die_with_parent if sys.platform == "linux" else None,
            )

    def stop(self, how: signal.Signals = signal.SIGKILL) -> int:
        self.child.send_signal(how)
        return self.child.wait()

    def wait_until(self, ready: Callable[[], object]) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not ready():
            if self.child.poll() is not None or time.monotonic() > deadline:
                tail = "\n".join(self.log.read_text(errors="replace").splitlines()[-10:])
                raise OfficerError(f"{self.log.stem} did not start. Its log ends:\n{tail}")
            time.sleep(0.1)


def _die_with_parent() -> None:
    _libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
