import json
import subprocess

import pytest
import yaml

from deploy.programs import helm
from deploy.release import CHART


@pytest.fixture(scope="session")
def template():
    """Runs `helm template` with these values, on top of an image."""

    def run(release="officer-operator", **values):
        values.setdefault("image", {"repository": "registry.example/officer-operator", "tag": "1.0"})
        command = [helm(), "template", release, CHART, "--namespace=system", "--values=-"]
        return subprocess.run(command, input=json.dumps(values), capture_output=True, text=True)

    return run


@pytest.fixture(scope="session")
def render(template):
    """The objects of a release, but for its hooks."""

    def objects(*release, **values):
        done = template(*release, **values)
        assert done.returncode == 0, done.stderr
        found = filter(None, yaml.safe_load_all(done.stdout))
        return [one for one in found if "helm.sh/hook" not in one["metadata"].get("annotations", {})]

    return objects
