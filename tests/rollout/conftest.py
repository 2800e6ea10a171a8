"""A control plane of this suite's own, as the chart's admission policy is cluster-wide."""

import itertools

import pytest

from e2e.node.harness.kubectl import Kubectl
from officer_operator.sandbox.control_plane import control_plane
from tests.rollout.admission import install, wait_for_policy

_numbers = itertools.count()


@pytest.fixture(scope="module")
def plane():
    with control_plane() as plane:
        install(Kubectl(plane.kubeconfig))
        wait_for_policy(Kubectl(plane.kubeconfig, "kube-public"))
        yield plane


@pytest.fixture
def kubectl(plane):
    """In a namespace of this test's own."""
    kubectl = Kubectl(plane.kubeconfig, f"test-{next(_numbers)}")
    kubectl("create", "namespace", kubectl.namespace)
    return kubectl
