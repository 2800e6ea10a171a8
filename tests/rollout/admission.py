"""Installs the chart where there is no node, and asks its admission policy."""

import json
import re

from deploy.release import CHART
from e2e.node.harness.kubectl import manifest
from tests.rollout.manifests import officer, pod, workload
from tests.support.commands import eventually

RELEASE = "officer-operator"


def install(kubectl):
    kubectl.helm("install", RELEASE, CHART, "--set=image.repository=absent", "--set=crds.install=false")


def dry_run(kubectl, *objects):
    """The refusals and warnings."""
    return kubectl.attempt("create", "--dry-run=server", "-f-", stdin=manifest(*objects)).stderr


def refused(kubectl, *pods):
    return set(re.findall(r'pods "(.*?)" is forbidden: ValidatingAdmissionPolicy', dry_run(kubectl, *pods)))


def enforce(kubectl, body, field="appliedSchemaVersion", schema=3):
    """Does the operator's part by hand, and waits until admission has seen it."""
    name = body["metadata"]["name"]
    kubectl.apply(body)
    patch = json.dumps({"status": {field: schema}})
    kubectl("patch", "officer", name, "--subresource=status", "--type=merge", f"--patch={patch}")
    probes = [make(image="probe", config_map=f"{name}-config") for make in (pod, workload)]
    eventually(lambda: dry_run(kubectl, *probes).count(f"needs schema {schema}") == len(probes))


def wait_for_policy(kubectl):
    enforce(kubectl, officer())
    kubectl("delete", "officer", "web")
