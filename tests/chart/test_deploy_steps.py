import os
import subprocess
import sys

import pytest

from deploy.image import Name
from deploy.programs import ROOT


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("registry.example/op:1.0", ("registry.example/op", "1.0")),
        ("registry.example:5000/op:1.0", ("registry.example:5000/op", "1.0")),
        ("registry.example:5000/op", ("registry.example:5000/op", "latest")),
        ("op", ("op", "latest")),
    ],
)
def test_a_registrys_port_is_not_taken_for_a_tag(text, expected):
    assert Name.parse(text) == expected


@pytest.mark.parametrize(
    ("step", "image", "remedy"),
    [
        ("deploy", "", "make deploy IMAGE="),
        ("deploy", "registry.example/op:1.0", "needs a running Docker engine, or buildah"),
        ("kind-up", "", "kind needs a running Docker engine"),
    ],
)
def test_a_step_that_cannot_run_says_what_it_needs(tmp_path, step, image, remedy):
    env = os.environ | {"PATH": str(tmp_path), "IMAGE": image}
    done = subprocess.run(
        [sys.executable, "-m", "deploy", step], cwd=ROOT, env=env, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert remedy in done.stderr
    assert done.stderr.count("\n") == 1
