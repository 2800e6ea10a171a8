"""Shows the tail of a 2 MB and of a 2 GB session through officerctl, here and over SSH, and lists 5,000.

Run: python -m e2e.bench.sessions. It needs 2 GB in the temporary folder, and sshd.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from e2e.ssh.server import sshd
from tests.support.commands import OFFICERCTL
from tests.support.transcripts import Claude, jsonl

RUNS = 5
SIZES = {"2 MB": 2 * 10**6, "2 GB": 2 * 10**9}


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float

    def __str__(self):
        return f"{self.seconds:5.2f} s  {self.cpu_seconds:5.2f} s of CPU  {self.peak_mb:4.0f} MB"


def turns(claude, size):
    written = bytearray()
    while len(written) < size:
        call = claude.new_id()
        written += jsonl(
            claude.prompt("Why does the build fail?"),
            claude.call("Bash", {"command": "make test"}, call),
            claude.result("".join(f"tests/test_{n}.py passed in 0.{n} s\n" for n in range(80)), call),
            claude.reply("The cache returns a stale value. " * 10),
        )
    return written


def write_session(home, name, size):
    """The same 1 MB over and over, and 2 MB of turns of its own at the end."""
    claude = Claude(name)
    filler, ending = turns(claude, 10**6), turns(claude, 2 * 10**6)
    with claude.write(home).open("ab") as file:
        for _ in range((size - len(ending)) // len(filler)):
            file.write(filler)
        file.write(ending)


def run(*args):
    start = time.perf_counter()
    process = subprocess.Popen([*OFFICERCTL, "sessions", *args, "--json"], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, args
    return Run(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 10**6)


def best(commands):
    """The commands take turns, so that a busy spell slows all of them."""
    rounds = [[run(*args) for args in commands] for _ in range(RUNS)]
    return [min(runs) for runs in zip(*rounds, strict=True)]


def main():
    held = True
    with tempfile.TemporaryDirectory() as folder, sshd(Path(folder)) as server:
        home = server.home / ".claude"
        hosts = {"local": [f"--root={home}"], "ssh": server.flags()}
        for name, size in SIZES.items():
            write_session(home, name, size)
        for host, flags in hosts.items():
            small, large = best([["show", name, *flags] for name in SIZES])
            ratio = large.seconds / small.seconds
            print(f"{host:5} tail of 2 MB  {small}\n{host:5} tail of 2 GB  {large}  ratio {ratio:.2f}")
            held &= ratio < 2 and large.peak_mb < 200
        (widest,) = best([["show", "2 GB", "--limit=9000", *hosts["local"]]])
        print(f"local widest tail   {widest}")
        held &= widest.peak_mb < 200
        for number in range(5000 - len(SIZES)):
            Claude(cwd=f"/work/app{number % 50}").write(home, b"{}\n")
        for host, listing in zip(hosts, best([["list", *flags] for flags in hosts.values()]), strict=True):
            print(f"{host:5} list 5,000    {listing}")
    return 0 if held else 1


if __name__ == "__main__":
    sys.exit(main())
