"""SEEDS is a count, or a list such as `4,17,`. Without it, one gentler seed runs."""

import asyncio
import os

import pytest

from e2e.chaos.checker import compare
from e2e.chaos.parts import libfaketime
from e2e.chaos.run import run, schedule
from e2e.chaos.stage import Stage
from officer_operator.sandbox.control_plane import control_plane


def seeds():
    given = os.environ.get("SEEDS", "")
    if "," in given:
        return [int(seed) for seed in given.split(",") if seed]
    return range(1, int(given) + 1) if given else [0]


@pytest.fixture(scope="module")
def plane():
    """Its own, since faults stop and restore it."""
    libfaketime()
    with control_plane() as running:
        yield running


@pytest.mark.timeout(1200)
@pytest.mark.parametrize("seed", seeds())
def test_nothing_is_lost_repeated_misfiled_or_leaked(plane, tmp_path, seed):
    # A hasty agent writes on a second after its claim ends, which a starved watch could take longer to show.
    stage = Stage(plane, tmp_path, seed, hasty=seed > 0)
    try:
        with stage.cleanup:
            checked = asyncio.run(run(stage, schedule(seed)))
    finally:
        print(*stage.journal, f"The logs are in {tmp_path}", sep="\n")
    print(f"seed {seed}: {dict(checked.figures)}", *checked.faults, sep="\n")
    assert not checked.faults
    assert checked.figures["redacted"] > 0


@pytest.mark.parametrize(
    ("arrived", "kinds"),
    [
        ("123", []),
        ("13", ["lost"]),
        ("1223", ["repeated"]),
        ("1234", ["misfiled"]),
        ("132", ["out of order"]),
    ],
)
def test_the_checker_tells_each_kind_of_fault(arrived, kinds):
    assert list(compare(list("123"), list(arrived))) == kinds
