"""Ingests 1,000 and then 10,000 transcripts through officerctl, twice each.

Run: python -m e2e.bench.history [COUNT...]. Every check is a ratio within the one run.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from officer_operator.history.workers import default_count
from tests.history.world import git, token
from tests.support.commands import OFFICERCTL
from tests.support.transcripts import Claude

TURNS = 6
PROSE = "the build fails when cache returns stale value so retry handler reads config and writes test".split()  # noqa: SIM905


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mib: float
    """Of the largest process."""
    written: int


def write_corpus(home: Path, repository: Path, count: int) -> int:
    """Every fourth transcript is a sub-agent's, and each holds a token and an e-mail address."""
    rng = random.Random(count)

    def words(number: int) -> str:
        return " ".join(rng.choices(PROSE, k=number))

    size = 0
    for index in range(count):
        talk = Claude(f"session-{index - (index % 4 == 3)}", str(repository), agent="a1" * (index % 4 == 3))
        records = [talk.prompt(f"{words(30)} {token(index)} dev{index}@corp.io")]
        for turn in range(TURNS):
            records += [
                talk.call("Bash", {"command": f"grep -rn {words(2)} src/"}, id=f"call-{turn}"),
                talk.result("\n".join(f"src/m{line}.py:{line}: {words(8)}" for line in range(10))),
                talk.reply(words(40)),
            ]
        size += talk.write(home, records).stat().st_size
    return size


def ingest(repository: Path, source: Path, store: Path, cache: Path) -> Run:
    command = [*OFFICERCTL, "history", "ingest", "--into", repository, "--store", store, "--json", source]
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, env={**os.environ, "XDG_CACHE_HOME": str(cache)})
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            sys.exit("the ingest failed")
        output.seek(0)
        written = sum(entry["wrote"] for entry in json.load(output)["captured"])
    return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, written)


def main(counts: list[int]) -> int:
    cores = default_count()
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        repository = root / "app"
        git(root, "init", "-q", repository)
        git(repository, "commit", "-q", "--allow-empty", "-m", "Start")
        write_corpus(root / "warm", repository, 1)
        ingest(
            repository, root / "warm", root / "warm-store", root / "cache"
        )  # compiles the redactor's rules
        print("transcripts      MB  first s  CPU s  cores  peak MiB  second s  CPU s")
        for count in counts:
            size = write_corpus(root / str(count), repository, count)
            places = repository, root / str(count) / "projects", root / f"store-{count}", root / "cache"
            first, second = ingest(*places), ingest(*places)
            if (first.written, second.written) != (count, 0):
                sys.exit(f"{first.written} and then {second.written} of {count} were written")
            results.append((size, first, second))
            print(
                f"{count:11,} {size / 1e6:7.1f} {first.seconds:8.2f} {first.cpu_seconds:6.1f} "
                f"{first.cpu_seconds / first.seconds:6.2f} {first.peak_mib:9.0f} "
                f"{second.seconds:9.2f} {second.cpu_seconds:6.2f}"
            )
    (small_size, small, _), (size, first, second) = results[0], results[-1]
    checks = {
        "CPU time grows no faster than size": first.cpu_seconds / size
        <= 1.1 * small.cpu_seconds / small_size,
        "memory does not hold the corpus": (first.peak_mib - small.peak_mib) * 2**20
        < (size - small_size) / 2,
        f"the {cores} cores are used": first.cpu_seconds / first.seconds > 0.6 * cores,
        "a second run takes under a tenth": second.seconds < first.seconds / 10,
    }
    for claim, holds in checks.items():
        print(f"{'ok  ' if holds else 'FAIL'} {claim}")
    return not all(checks.values())


if __name__ == "__main__":
    sys.exit(main([int(count) for count in sys.argv[1:]] or [1_000, 10_000]))
