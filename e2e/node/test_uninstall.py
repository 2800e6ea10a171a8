"""Everything can be taken away with the operator down, and put back."""

import json

import pytest

from deploy.programs import ROOT
from deploy.release import CHART, NAME
from e2e.node.harness.agents import OFFICER, Agents, officer, pod
from tests.support.commands import eventually
from tests.support.manual import from_page


@pytest.mark.uninstalls
def test_removal_needs_no_operator_and_never_blocks_other_pods(
    kubectl, agents, new_namespace, cluster, release, hq, image
):
    def admits_other_pods():
        bystander = pod("bystander") | {"metadata": {"name": "bystander"}}
        bystander["spec"]["volumes"].append({"name": "config", "configMap": {"name": "unrelated-config"}})
        return "created" in kubectl.apply(bystander, flags=["--dry-run=server"])

    doomed = Agents(new_namespace("doomed"), hq)
    configured = officer(config={"values": {"model": "opus"}})
    kubectl.apply(configured)
    agent = pod("doomed")
    agent["spec"]["terminationGracePeriodSeconds"] = 2  # its ccd would wait that long for the operator
    doomed.kubectl.apply(configured, agent)
    doomed.arrives("doomed", ["Started"])
    assert admits_other_pods()

    release("scale", f"deployment/{NAME}", "--replicas=0")
    eventually(lambda: not release.get("pods", "-l", "app.kubernetes.io/component=operator"))
    kubectl.patch(f"officer/{OFFICER}", {"spec": {"claims": "Manual"}})
    unseen = kubectl.attempt("wait", f"officer/{OFFICER}", "--for=condition=Ready", "--timeout=0")
    assert unseen.returncode != 0, "a spec that no operator has seen passed for ready"
    cluster("delete", "namespace", "doomed", "--timeout=180s")

    policies = cluster("get", "validatingadmissionpolicies,validatingadmissionpolicybindings", "-ojson")
    release.helm("uninstall", NAME, "--wait")
    assert kubectl.get(f"officer/{OFFICER}")["spec"]["id"]
    assert kubectl.get(f"configmap/{OFFICER}-config")["data"]
    assert release.get(f"pvc/{NAME}-hq")["status"]["phase"] == "Bound"
    cluster_wide = (
        "clusterroles,clusterrolebindings,validatingadmissionpolicies,validatingadmissionpolicybindings"
    )
    assert cluster("get", cluster_wide, "-oname", "-l", f"app.kubernetes.io/name={NAME}") == ""

    # The worst order: the policy is in force, and its parameter's kind goes.
    cluster("create", "-f-", stdin=policies)
    cluster("delete", "-f", ROOT / "crds", "--timeout=180s")
    assert all(admits_other_pods() for _ in range(20))
    cluster("delete", "-f-", stdin=policies)

    # Back as Flux or Argo CD would do it: the Officer follows its CRD at once, ahead of the operator.
    values = f"--set=image.repository={image.repository},image.tag={image.tag},hq.enabled=true"
    release(
        "apply", "--server-side", "-f-", stdin=release.helm("template", NAME, CHART, "--no-hooks", values)
    )
    cluster("wait", "--for=condition=Established", "-f", ROOT / "crds")
    kubectl.apply(officer(), pod("afterwards"))
    kubectl.wait(f"officer/{OFFICER}")
    release.rolled_out(f"deployment/{NAME}-hq")
    agents.arrives("afterwards", ["Started"])
    assert agents.texts("doomed")[0] == "Started", "HQ's volume did not outlive the release"


@pytest.mark.uninstalls
def test_the_manuals_install_refused_upgrade_and_removal(terminal, kubectl, cluster, release, image):
    # Only HQ's volume stays of what came before.
    kinds = "deployments,services,serviceaccounts,roles,rolebindings,clusterroles,clusterrolebindings,crds"
    more = "poddisruptionbudgets,validatingadmissionpolicies,validatingadmissionpolicybindings"
    release.helm("uninstall", NAME, "--ignore-not-found")
    release("delete", f"{kinds},{more}", "-l", f"app.kubernetes.io/name={NAME}")

    own = {"registry.example.com/officer-operator": image.repository, "0.1.0": image.tag}
    terminal.run(from_page("install.md", "helm upgrade --install", own))
    kubectl.apply(officer())
    eventually(lambda: kubectl.condition(f"officer/{OFFICER}"))

    # An Officer is in force with a field that the image does not know, as under a later release.
    release("scale", f"deployment/{NAME}", "--replicas=0")
    eventually(lambda: not release.get("pods", "-l", "app.kubernetes.io/component=operator"))
    field = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/newField"
    change = json.dumps([{"op": "add", "path": field, "value": {"type": "string"}}])
    cluster("patch", "crd/officers.officer-operator.dev", "--type=json", f"--patch={change}")
    eventually(lambda: kubectl.apply(officer(newField="new")))
    assert "pre-upgrade hooks failed" in release.attempt_helm("upgrade", NAME, CHART, "--reuse-values").stderr
    (log,) = terminal.run(from_page("deploy-order.md", "logs job/"))
    assert "spec.newField" in log

    release.helm("uninstall", NAME, "--wait")
    terminal.run(from_page("install.md", "kubectl delete -f crds/"))
    assert release.get("pvc") == []
    assert "officer-operator.dev" not in cluster("get", "crds", "-oname")
