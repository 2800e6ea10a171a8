"""The manual's blocks that install things cluster-wide. They run on a control plane of their own."""

import json

import pytest
import yaml

from officer_operator.sandbox.control_plane import control_plane
from tests.support.manual import from_page

# Argo CD's own comes only with its install manifest. This one takes any fields.
APPLICATIONS = """
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: applications.argoproj.io}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {kind: Application, plural: applications}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
"""


@pytest.fixture(scope="module")
def empty():
    with control_plane() as plane:
        plane.kubectl("delete", "crds", "--all")
        yield plane


@pytest.fixture
def terminal(terminal, empty):
    terminal.use_cluster(empty.kubeconfig)
    return terminal


def test_installing_from_a_rendered_chart_and_an_overlay(terminal):
    terminal.run(from_page("gitops.md", "helm template", {"registry.example.com": "localhost"}))

    operator = terminal("kubectl -n officer-operator get deployment/officer-operator -o jsonpath={..image}")
    assert operator.startswith("localhost/officer-operator:")
    terminal("kubectl -n agents get officer/release-web deployment/release-agent")


def test_giving_argo_cd_the_health_checks_and_applications(terminal, empty):
    empty.kubectl("create", "-f-", stdin=APPLICATIONS)
    terminal("kubectl wait --for=condition=Established crd/applications.argoproj.io")
    terminal("kubectl create namespace argocd")
    terminal("kubectl -n argocd create configmap argocd-cm --from-literal=earlier=kept")

    terminal.run(from_page("gitops.md", "argocd-cm"))

    checks = yaml.safe_load((terminal.checkout / "examples/argocd/health.yaml").read_text())["data"]
    settings = json.loads(terminal("kubectl -n argocd get configmap argocd-cm -o json"))["data"]
    assert settings == checks | {"earlier": "kept"}
    terminal("kubectl -n argocd get application/officer-operator application/agents")
