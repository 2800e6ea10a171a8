"""A shell on another machine, through the user's own `ssh` and its config."""

import os
import select
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO

from officer_operator.errors import OfficerError
from officer_operator.transcript.hosts.shell import SILENCE_SECONDS, ShellHost

# Reading files needs no terminal, and hands the far side none of what a config forwards for logins.
_OPTIONS = ("-T", "-a", "-x", "-o", "ClearAllForwardings=yes", "-o", "RemoteCommand=none")


class ProcessShell:
    def __init__(self, name: str, process: subprocess.Popen[bytes], errors: IO[bytes]) -> None:
        assert process.stdin and process.stdout
        self.name = name
        self._process = process
        self._input = process.stdin
        self._output = process.stdout.fileno()
        self._errors = errors

    def send(self, script: bytes) -> None:
        try:
            self._input.write(script)
            self._input.flush()
        except BrokenPipeError:
            raise self._gone() from None

    def receive(self) -> bytes:
        if not select.select([self._output], [], [], SILENCE_SECONDS)[0]:
            raise OfficerError(f"{self.name} did not answer within {SILENCE_SECONDS} s")
        if data := os.read(self._output, 1 << 20):
            return data
        raise self._gone()

    def _gone(self) -> OfficerError:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(5)
        self._errors.seek(max(0, self._errors.seek(0, os.SEEK_END) - 500))
        said = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        cause = "".join(filter(str.isprintable, said)) or "the connection closed"
        return OfficerError(f"cannot read from {self.name}: {cause}")


@contextmanager
def process_host(name: str, command: Sequence[str]) -> Iterator[ShellHost]:
    """The host behind a command that runs `sh` on its standard input and output."""
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors)
        with suppress(BrokenPipeError), process:
            try:
                yield ShellHost(ProcessShell(name, process, errors))
            finally:
                process.terminate()


def ssh_command(destination: str, config: str | None = None) -> list[str]:
    if not destination or destination.startswith("-"):
        raise OfficerError(f"{destination!r} is not an SSH destination, such as build-box or me@10.0.0.7")
    return ["ssh", *(("-F", config) if config else ()), *_OPTIONS, "--", destination, "sh"]
