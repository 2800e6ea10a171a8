"""A pytest plugin: the shared control plane is one that is already running."""

import os
import pickle
from contextlib import nullcontext
from pathlib import Path

_running = pickle.loads(Path(os.environ["BORROWED_PLANE"]).read_bytes())


def pytest_sessionstart():
    from tests.support import fixtures

    fixtures.control_plane = lambda: nullcontext(_running)
