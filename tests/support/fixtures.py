"""The fixtures of the suites that run on the sandbox. Each test process has one control plane."""

from contextlib import closing

import pytest

from officer_operator.sandbox.control_plane import control_plane
from tests.support.cluster import Api, Operator, World
from tests.support.terminal import Terminal


@pytest.fixture(scope="session")
def plane():
    with control_plane() as running:
        yield running


@pytest.fixture(scope="session")
def api(plane):
    return Api(plane)


@pytest.fixture(scope="session")
def shared_operator(plane, tmp_path_factory):
    flags = ["--grant", "granted/release=agents-*", "--hq-poll-seconds", "2", "--fence-seconds", "1"]
    running = Operator(plane.kubeconfig, tmp_path_factory.mktemp("operator") / "operator.log", *flags)
    yield running
    running.kill()


@pytest.fixture
def operator(shared_operator):
    """Running when the test starts. No test may make it log an error."""
    shared_operator.start()
    start = len(shared_operator.log)
    yield shared_operator
    log = shared_operator.log[start:]
    print(log)
    assert not [line for line in log.splitlines() if '"level": "error"' in line or not line.startswith("{")]


@pytest.fixture
def world(api, operator, tmp_path):
    made = World(api, tmp_path)
    yield made
    made.close()
    assert made.hq.violations == []


@pytest.fixture(params=["ours", "plain"])
def agent(request, world):
    """An Officer's one instance, behind each kind of ccd."""
    world.release = world.officer()
    return world.agent(ccd=request.param)


@pytest.fixture
def terminal(tmp_path_factory):
    with closing(Terminal(tmp_path_factory.mktemp("terminal"))) as opened:
        yield opened
