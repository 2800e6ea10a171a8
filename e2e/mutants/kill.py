"""`make mutants`. The tests must pass on an untouched copy of the package, and each fail on its mutant."""

import copy
import os
import pickle
import shutil
import subprocess
import sys

import pytest

from e2e.mutants.guards import MUTANTS
from tests.support.commands import ROOT

TEST_SECONDS = 45
"""A test that waits for what a mutant never does is stopped after this long."""


@pytest.fixture
def package(tmp_path):
    return shutil.copytree(ROOT / "operator/officer_operator", tmp_path / "source/officer_operator")


@pytest.fixture
def run_tests(plane, package, tmp_path):
    lent = copy.copy(plane)
    lent.etcd = lent.api_server = lent._cleanup = None
    (tmp_path / "plane").write_bytes(pickle.dumps(lent))
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    env |= {"PYTHONPATH": str(package.parent), "BORROWED_PLANE": str(tmp_path / "plane")}

    def run(*args):
        options = ["-q", "--tb=line", "--show-capture=no", f"--basetemp={tmp_path / 'tests'}"]
        options += ["-p", "e2e.mutants.borrowed_plane", "-p", "no:cacheprovider"]
        options += [f"--timeout={TEST_SECONDS}", "-o", "timeout_func_only=true"]
        command = [sys.executable, "-m", "pytest", *options, *args]
        return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)

    return run


@pytest.mark.timeout(1800)
def test_with_every_guard_in_place_the_tests_pass(run_tests):
    done = run_tests(*sorted({mutant.test for mutant in MUTANTS}))
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("mutant", MUTANTS, ids=lambda mutant: mutant.name.replace(" ", "_"))
def test_a_test_fails_without(mutant, package, run_tests):
    file = package / mutant.file
    source = file.read_text()
    assert source.count(mutant.guard) == 1, "the guard has moved: update guards.py"
    file.write_text(mutated := source.replace(mutant.guard, mutant.without))
    compile(mutated, file, "exec")

    done = run_tests("-x", mutant.test)
    print(done.stdout)
    assert "1 failed" in done.stdout, "the mutant survived"
    assert "NameError" not in done.stdout, "the mutant is broken"
