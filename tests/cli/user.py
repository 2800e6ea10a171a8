"""A person at a terminal, with officerctl and kubectl pointed at one namespace."""

import json
import os
import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

from officer_operator.cli.main import main
from officer_operator.kube.resources import Resource

RBAC = "rbac.authorization.k8s.io/v1"


class User:
    def __init__(self, plane, namespace, kubeconfig=None):
        self.plane, self.namespace, self.kubeconfig = plane, namespace, kubeconfig or plane.kubeconfig
        path = os.pathsep.join([str(plane.programs), str(Path(sys.executable).parent), os.environ["PATH"]])
        self.env = {
            "PATH": path,
            "KUBECONFIG": str(self.kubeconfig),
            "KUBECACHEDIR": str(plane.folder / "cache"),
        }

    def attempt(self, command, *args, stdin=None):
        """In this process, which spares each call the imports."""
        words = [command, "-n", self.namespace, *map(str, args)]
        return CliRunner().invoke(main, words, stdin, self.env, catch_exceptions=False)

    def __call__(self, *args, **options):
        done = self.attempt(*args, **options)
        assert done.exit_code == 0, done.output
        return done.stdout

    def json(self, *args):
        return json.loads(self(*args, "-o", "json"))

    def refused(self, *args, **options):
        """Returns the one line that says why."""
        done = self.attempt(*args, **options)
        assert (done.exit_code, done.stdout) == (1, ""), done.output
        (line,) = (line for line in done.stderr.splitlines() if not line.startswith("Waiting. "))
        return line

    def shell(self, script, check=True, cwd=None, **env):
        """As when it is piped to sh."""
        done = subprocess.run(
            ["sh"], input=script, env=os.environ | self.env | env, capture_output=True, text=True, cwd=cwd
        )
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done


def account(world, plane, *rules):
    """A kubeconfig that may do only this, and the ClusterRole that says so."""
    name, api = world.namespace, world.api
    api.create(Resource("v1", "ServiceAccount", "serviceaccounts"), name, name)
    role = api.create(Resource(RBAC, "ClusterRole", "clusterroles"), None, name, rules=rules)
    api.create(
        Resource(RBAC, "ClusterRoleBinding", "clusterrolebindings"),
        None,
        name,
        roleRef={"kind": "ClusterRole", "name": name},
        subjects=[{"kind": "ServiceAccount", "name": name, "namespace": name}],
    )
    kubeconfig = world.folder / "kubeconfig"
    plane.write_kubeconfig(kubeconfig, plane.kubectl("create", "token", name, "-n", name).strip())
    return kubeconfig, role


def rule(group, *resources, **more):
    return {"apiGroups": [group], "resources": resources, "verbs": ["*"]} | more
