"""A pytest plugin: the tests use a control plane that is already running, in place of starting their own."""

import os
import pickle
from contextlib import nullcontext
from pathlib import Path

from officer_operator.sandbox import control_plane

_running = pickle.loads(Path(os.environ["BORROWED_PLANE"]).read_bytes())
control_plane.control_plane = lambda: nullcontext(_running)
