"""Everything can be taken away with the operator down, and put back."""

import pytest

from deploy.programs import ROOT
from deploy.release import CHART, NAME
from e2e.node.harness.agents import OFFICER, Agents, officer, pod
from tests.support.commands import eventually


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
