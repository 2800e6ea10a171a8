"""`check --cluster`, and the chart's hook with its own arguments and rights."""

import json

import pytest
import yaml

from deploy.release import CHART
from e2e.node.harness.kubectl import Kubectl
from officer_operator.sandbox.control_plane import control_plane
from tests.rollout.manifests import officer, workload
from tests.support.commands import eventually, officerctl

pytestmark = pytest.mark.xdist_group("check-cluster")

CRD = "crd/officers.officer-operator.dev"
LATER_FIELD = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/later"


@pytest.fixture(scope="module")
def plane():
    """Its CRD is a later release's, with one more field."""
    with control_plane() as plane:
        operation = {"op": "add", "path": LATER_FIELD, "value": {"type": "string"}}
        plane.kubectl("patch", CRD, "--type=json", "-p", json.dumps([operation]))
        yield plane


def namespace(plane, name):
    plane.kubectl("create", "namespace", name)
    return Kubectl(plane.kubeconfig, name)


def hook(plane, kubectl, *values):
    """Runs what the hook's Job would, as its account."""
    rendered = kubectl.helm(
        "template",
        kubectl.namespace,
        CHART,
        "--set=image.repository=absent",
        "-s",
        "templates/upgrade-check.yaml",
        *values,
    )
    *rights, job = sorted(filter(None, yaml.safe_load_all(rendered)), key=lambda one: one["kind"] == "Job")
    assert job["metadata"]["annotations"]["helm.sh/hook"] == "pre-upgrade,pre-rollback"
    kubectl.apply(*rights, job, flags=["--dry-run=server"])
    kubectl.apply(*rights)
    spec, account = job["spec"]["template"]["spec"], plane.folder / "hook.kubeconfig"
    plane.write_kubeconfig(account, kubectl("create", "token", spec["serviceAccountName"]).strip())
    eventually(
        lambda: Kubectl(account, kubectl.namespace)("auth", "can-i", "list", "officers.officer-operator.dev")
    )
    return lambda: officerctl(*spec["containers"][0]["args"], f"--kubeconfig={account}")


def test_order_is_a_fault_but_blocks_no_upgrade(plane):
    kubectl = namespace(plane, "order")
    kubectl.apply(officer(2), workload(1, "CronJob"), workload(2, name="sound"))
    kubectl("create", "configmap", "web-config")
    done = officerctl("check", "--cluster", "-n", "order", f"--kubeconfig={plane.kubeconfig}")
    subjects = [line.split(": ")[1] for line in done.stdout.splitlines()[:-1]]
    assert (done.returncode, subjects) == (1, ["CronJob order/server", "ConfigMap order/web-config"])
    assert hook(plane, kubectl, "--set=namespaces={order}")().returncode == 0


def test_the_hook_fails_on_a_field_that_this_release_lacks_unless_the_officer_is_stalled_already(plane):
    kubectl = namespace(plane, "later")
    eventually(lambda: kubectl.apply(officer(later="in use")))
    run = hook(plane, kubectl)
    done = run()
    assert done.returncode == 1
    assert "cluster: Officer later/web: spec.later: unknown field: remove it, or use a release" in done.stdout

    stalled = {"type": "Stalled", "status": "True", "reason": "InvalidSpec"}
    status = json.dumps({"status": {"observedGeneration": 1, "conditions": [stalled]}})
    kubectl("patch", "officer/web", "--subresource=status", "--type=merge", "-p", status)
    assert run().returncode == 0


def test_without_the_crds_there_is_nothing_to_break(plane):
    definition = plane.kubectl("get", CRD, "-ojson")
    plane.kubectl("delete", CRD)
    try:
        flags = ["check", "--cluster", f"--kubeconfig={plane.kubeconfig}"]
        assert eventually(lambda: "are the CRDs installed?" in officerctl(*flags).stderr)
        assert officerctl(*flags, "--upgrade").returncode == 0
    finally:
        plane.kubectl("create", "-f-", stdin=definition)
    eventually(lambda: Kubectl(plane.kubeconfig).attempt("get", "officers").returncode == 0)
