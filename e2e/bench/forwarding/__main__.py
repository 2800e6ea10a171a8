"""The forwarding path's figures. Run: python -m e2e.bench.forwarding [--only NAME]... [FILE...]

A figure is printed only once every event has arrived.
"""

import argparse
import compileall
import os
import resource
import shutil
import statistics
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from e2e.bench.forwarding import corpus
from e2e.bench.forwarding.rig import cpu_seconds, megabytes, running
from officer_operator.forward.render import HQ_KINDS
from officer_operator.transcript.files import open_transcript
from tests.support.commands import OFFICERCTL, ROOT, eventually

LONG_AGO = "2000-01-01T00:00:00Z"
RUNS = 5


def show(what, figure):
    print(f"{what:<58} {figure}", flush=True)


def count_events(file):
    with open_transcript(file) as transcript:
        lines = (line for batch in transcript.batches for line in batch)
        return sum(event.kind in HQ_KINDS for line in lines for event in line.events or ())


def forward(rig, file, events):
    """Returns the CPU seconds of the ccd and of the operator, and the ccd's memory before and at its peak."""
    agent = rig.agent(f"backlog-{time.time_ns()}")
    idle = megabytes(agent.sidecar)
    agent.file.parent.mkdir(parents=True, exist_ok=True)
    processes = agent.sidecar, rig.operator.process
    before = [cpu_seconds(process) for process in processes]
    os.link(file, agent.file)
    claim = rig.claim(agent.name, agent, at_hq=False, claimedAt=LONG_AGO)
    eventually(lambda: rig.hq.counts().get(agent.name) == events, timeout=1200)
    spent = [cpu_seconds(process) - start for process, start in zip(processes, before, strict=True)]
    peak = megabytes(agent.sidecar, "VmHWM")
    assert claim.finish()["events"]["posted"] == events
    agent.sidecar.stop()
    return *spent, idle, peak


def backlog(files, _):
    with running() as rig:
        for file in files:
            size, events = file.stat().st_size / 1e6, count_events(file)
            runs = [
                (corpus.baseline(file), *forward(rig, file, events))
                for _ in range(RUNS if size < 1000 else 1)
            ]
            base, ccd, operator, idle, peak = map(statistics.median, zip(*runs, strict=True))
            ratio = statistics.median(size / (run[1] + run[2]) / run[0] for run in runs)
            show(f"Backlog, {file.name}: {size:.0f} MB, {events} events", f"{ratio:.2f} of the baseline")
            show("  MB a CPU second: ours, baseline", f"{size / (ccd + operator):.0f}, {base:.0f}")
            show("  CPU seconds: ccd, operator", f"{ccd:.2f}, {operator:.2f}")
            show("  the sidecar's MB: idle, peak", f"{idle:.0f}, {peak:.0f}")


def read(files, _):
    def children():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    def measure(file, events):
        before = children()
        printed = subprocess.run(
            [*OFFICERCTL, "read", "--json", file], capture_output=True, check=True
        ).stdout
        spent = children() - before
        assert printed.count(b"\n") == events
        speed = file.stat().st_size / 1e6 / spent
        return speed / corpus.baseline(file), speed

    for file in files:
        events = count_events(file)
        ratio, speed = statistics.median_low(measure(file, events) for _ in range(RUNS))
        show(f"read --json, {file.name}", f"{ratio:.2f} of the baseline, {speed:.0f} MB a CPU second")


def shapes(_, options):
    with tempfile.TemporaryDirectory() as scratch:
        read(corpus.shapes(Path(scratch), 50), options)


def percentiles(delays):
    return f"{delays[len(delays) // 2] * 1000:.0f} ms, {delays[int(len(delays) * 0.99)] * 1000:.0f} ms"


def load(rig, title, work):
    operator = rig.operator
    writes, cpu = operator.metric("muster_officer_status_writes_total"), cpu_seconds(operator.process)
    api, started = cpu_seconds(rig.plane.api_server) + cpu_seconds(rig.plane.etcd), time.monotonic()
    delays = work()
    seconds, cpu = time.monotonic() - started, cpu_seconds(operator.process) - cpu
    api = cpu_seconds(rig.plane.api_server) + cpu_seconds(rig.plane.etcd) - api
    writes = operator.metric("muster_officer_status_writes_total") - writes
    show(title, f"{cpu / seconds:.1%} of a core, {megabytes(operator.process):.0f} MB")
    show(
        "  status writes a second; API server and etcd",
        f"{writes / seconds:.1f}; {api / seconds:.0%} of a core",
    )
    if delays:
        show("  from write to HQ: median, 99th percentile", percentiles(delays))


def fleet(files, options):
    with running() as rig:
        rig.serve_pods(options.pods)
        rig.claim_pods(range(100))
        rig.write_steadily(100, 100, 2)
        load(rig, "100 pods, 250 events a second", lambda: rig.write_steadily(100, 250, 30))
        load(rig, "100 pods, 25 events a second", lambda: rig.write_steadily(100, 25, 30))

        hog = threading.Thread(target=forward, args=(rig, files[-1], count_events(files[-1])))
        hog.start()
        delays = []
        while hog.is_alive():
            delays += rig.write_steadily(100, 100, 2)
        show("100 pods beside a backlog: longest delay", f"{max(delays) * 1000:.0f} ms")

        rig.claim_pods(range(100, options.pods))
        rig.write_steadily(options.pods, 100, options.pods / 100)
        load(
            rig,
            f"{options.pods} pods, 250 events a second",
            lambda: rig.write_steadily(options.pods, 250, 30),
        )
        time.sleep(17)  # the last checkpoints are saved
        load(rig, f"{options.pods} pods, idle", lambda: time.sleep(50))
        if options.unrelated:
            rig.add_unrelated_pods(options.unrelated)
            load(
                rig,
                f"The same busy, with {options.unrelated} unrelated pods",
                lambda: rig.write_steadily(options.pods, 250, 30),
            )


def recovery(*_):
    def restart():
        rig.operator.terminate()
        started = time.monotonic()
        rig.operator.start()
        return time.monotonic() - started

    with running() as rig:
        show("Start to ready", f"{statistics.median(restart() for _ in range(RUNS)):.1f} s")
        rig.serve_pods(60)
        rig.claim_pods(range(60))
        second = rig.add_replica()
        eventually(
            lambda: (
                0
                < rig.operator.metric("muster_officer_claims")
                == 60 - second.metric("muster_officer_claims")
                < 60
            )
        )
        rig.write_steadily(60, 60, 3)
        second.kill()
        show("A killed replica's pods forward again after", f"{max(rig.write_steadily(60, 600, 0.1)):.1f} s")


def main():
    scenarios = {scenario.__name__: scenario for scenario in (backlog, read, shapes, fleet, recovery)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "files", nargs="*", type=Path, metavar="FILE", help="Claude transcripts, in place of our corpus"
    )
    parser.add_argument("--only", action="append", choices=scenarios)
    parser.add_argument("--megabytes", type=int, action="append", help="of our corpus (default: 20 and 200)")
    parser.add_argument("--pods", type=int, default=1000)
    parser.add_argument("--unrelated", type=int, default=10_000, help="pods that are no officer's")
    options = parser.parse_args()
    compileall.compile_dir(ROOT / "operator", quiet=1)  # as pip does when it installs
    with tempfile.TemporaryDirectory() as scratch:
        # Beside the sandbox's folder, so that they can be linked into a pod's.
        files = [Path(shutil.copy(file, scratch)) for file in options.files] or [
            corpus.write(Path(scratch, f"corpus-{size}.jsonl"), size)
            for size in options.megabytes or (20, 200)
        ]
        for name in options.only or scenarios:
            scenarios[name](files, options)


if __name__ == "__main__":
    main()
