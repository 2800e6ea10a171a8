"""Kills, a full disk and rivals, in real processes."""

import json
import resource
import signal
import subprocess
import sys

import pytest

from tests.support.commands import OFFICERCTL, eventually
from tests.support.transcripts import append

KILLED_AT_A_STEP = """
import itertools, os, signal, sys
from officer_operator.cli.main import main

step, calls = sys.argv.pop(1), itertools.count()
real = getattr(os, step)

def dying(*arguments):
    if any(name.startswith(".unfinished-") for name in os.listdir(os.environ["SHELF"])) and next(calls):
        os.kill(os.getpid(), signal.SIGKILL)
    return real(*arguments)

setattr(os, step, dying)
main()
"""


def arguments(world, jobs):
    options = ["--into", world.repo, "--store", world.store, "--json", "--jobs", jobs]
    return ["history", "ingest", *map(str, options), str(world.projects)]


def start(world, jobs=2, **options):
    return subprocess.Popen([*OFFICERCTL, *arguments(world, jobs)], stdout=subprocess.PIPE, **options)


def lengths(world):
    return sorted(len(record.lines()) for record in world.records())


def leftovers(world):
    return [path.name for path in world.store.glob("*/transcripts/.*") if path.name != ".lock"]


@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_a_kill_inside_a_write_leaves_the_old_record_and_a_rerun_completes(world, monkeypatch, step):
    talks = [world.session() for _ in range(3)]
    world.ingest()
    for talk in talks:
        append(talk.file, talk.prompt("More"))
    monkeypatch.setenv("SHELF", str(world.records()[0].path.parent))
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_A_STEP, step, *arguments(world, 1)])
    assert killed.returncode == -signal.SIGKILL
    assert (lengths(world), len(leftovers(world))) == ([2, 2, 3], 1)
    world.ingest()
    assert (lengths(world), leftovers(world)) == ([3, 3, 3], [])


def test_workers_die_with_a_killed_parent_and_free_the_lock(world):
    for _ in range(200):
        world.session()
    with start(world) as process:
        eventually(lambda: any(world.store.glob("*/transcripts/*.md")))
        process.kill()
        process.communicate(timeout=90)  # ends only when no worker holds the pipe
    assert set(lengths(world)) == {2}
    world.ingest()
    assert (lengths(world), leftovers(world)) == ([2] * 200, [])


def test_two_ingests_at_once_store_each_transcript_once(world):
    for _ in range(40):
        world.session()
    rivals = [start(world), start(world)]
    reports = [json.loads(process.communicate(timeout=200)[0]) for process in rivals]
    assert [process.returncode for process in rivals] == [0, 0]
    assert sum(entry["wrote"] for report in reports for entry in report["captured"]) == 40
    assert lengths(world) == [2] * 40


def test_a_full_disk_fails_the_run_and_harms_no_record(world):
    grown = world.session()
    world.ingest()
    append(grown.file, grown.prompt("long " * 4000))
    world.session(text="long " * 4000)
    world.session()
    process = start(world, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192)))
    report = json.loads(process.communicate(timeout=200)[0])
    assert process.returncode == 1
    assert [entry["error"] for entry in report["failed"]] == ["File too large"] * 2
    assert (lengths(world), leftovers(world)) == ([2, 2], [])
    world.ingest()
    assert lengths(world) == [2, 2, 3]
