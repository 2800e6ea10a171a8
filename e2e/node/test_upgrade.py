"""Helm's upgrades and rollbacks, while an agent writes."""

import shutil

import yaml

from deploy.image import LOCAL, Name
from deploy.release import CHART, NAME, NAMESPACE
from e2e.node.harness.agents import OFFICER, officer, pod
from tests.support.commands import eventually


def counting(name):
    """Says 1, 2, 3 ... twenty times a second, and once it is told to stop, how many that were."""
    agent = pod(name)
    command = agent["spec"]["containers"][0]["command"]
    command[-1] = command[-1].partition("trap")[0] + (
        "n=0; until [ -e /claude/stop ]; do n=$((n + 1)); say $n; sleep 0.05; done\n"
        "echo $n >/claude/count; trap exit TERM; sleep 2147483647 & wait"
    )
    return agent


def chart_with_a_new_field(folder):
    chart = shutil.copytree(CHART, folder / "chart")
    path = chart / "files/crds/officers.yaml"
    crd = yaml.safe_load(path.read_text())
    spec = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]
    spec["properties"]["newField"] = {"type": "string"}
    path.write_text(yaml.safe_dump(crd))
    return chart


def test_an_upgrade_and_a_rollback_lose_and_repeat_nothing(
    kubectl, agents, release, install, roll_back, tmp_path
):
    kubectl.apply(officer(), counting(item := "across-upgrades"))

    def pods_once_it_flows():
        so_far = len(agents.texts(item))
        eventually(lambda: len(agents.texts(item)) > so_far)
        return {release.pod(f"app.kubernetes.io/component={name}") for name in ("operator", "hq")}

    before = pods_once_it_flows()
    # Another name for the image replaces both the operator and HQ.
    install(f"--set-string=image.tag={Name.parse(LOCAL).tag}", chart=chart_with_a_new_field(tmp_path))
    upgraded = pods_once_it_flows()
    newer = officer(newField="kept") | {"metadata": {"name": "newer"}}
    kubectl.apply(newer)
    assert kubectl.get("officer/newer")["spec"]["newField"] == "kept"
    kubectl("delete", "officer/newer")

    roll_back()
    assert len(before | upgraded | pods_once_it_flows()) == 6
    stop = "touch /claude/stop; until [ -s /claude/count ]; do sleep 0.1; done; cat /claude/count"
    count = int(kubectl("exec", item, "-c", "agent", "--", "sh", "-c", stop))
    agents.arrives(item, [str(number) for number in range(1, count + 1)])


def test_named_namespaces_need_no_cluster_wide_right(kubectl, agents, cluster, release, install, roll_back):
    install(f"--set=namespaces={{{kubectl.namespace}}}", "--set-json=grants=[]")
    eventually(lambda: len(release.get("pods", "-l", "app.kubernetes.io/component=operator")) == 1)
    operator = f"--as=system:serviceaccount:{NAMESPACE}:{NAME}"
    assert cluster.attempt("auth", "can-i", "list", "pods", "-A", operator).stdout.strip() == "no"

    kubectl.apply(officer(config={"values": {"model": "opus"}}), pod(item := "in-a-named-namespace"))
    agents.arrives(item, ["Started"])
    kubectl.wait(f"configmap/{OFFICER}-config", "create")
    assert "forbidden" not in release("logs", f"deployment/{NAME}").lower()
