"""init's script, run by sh against a real API server. The node suite runs it with real pods."""

import base64
import json

import pytest
import yaml

from officer_operator.api import names
from officer_operator.api.officer import Ccd
from officer_operator.kube.workloads import WORKLOADS
from officer_operator.onboard import agent, sidecar
from officer_operator.onboard.workload import Workload
from officer_operator.rollout.consumers import template_path
from tests.support.cluster import merged
from tests.support.commands import officerctl

OUTSIDE = ["--image", "officer:1", "--hq-url", "https://hq.example.com"]
NOBODY = {"securityContext": None}
SEEN = {"uid": "1001", "gid": "0", "HOME": "/home/node"}


def manifest(kind="Deployment", container=(), name="coder", **pod):
    containers = [{"name": "agent", "image": "agent:1"} | dict(container)]
    spec = merged({"containers": containers, "securityContext": {"runAsUser": 1000}}, pod)
    body = {
        "metadata": {"labels": {"app": name}},
        "spec": spec | {"restartPolicy": "Never" if "Job" in kind else "Always"},
    }
    for key in reversed(template_path(kind)):
        body = {key: body}
    # No replicas, as no kubelet would start them.
    more = {"Job": {"suspend": True}, "CronJob": {"schedule": "0 0 1 1 *"}}.get(
        kind, {"replicas": 0, "selector": {"matchLabels": {"app": name}}}
    )
    head = {"apiVersion": WORKLOADS[kind].api_version, "kind": kind, "metadata": {"name": name}}
    return head | {"spec": body["spec"] | more}


def mounted(path, volume=None, **mount):
    return {
        "container": {"volumeMounts": [{"name": "data", "mountPath": path} | mount]},
        "volumes": [{"name": "data"} | (volume or {"emptyDir": {}})],
    }


@pytest.fixture
def kubectl(plane, world):
    return lambda *args, stdin=None: plane.kubectl("-n", world.namespace, *args, stdin=stdin)


@pytest.fixture
def create(kubectl):
    return lambda body: kubectl("create", "-f-", stdin=json.dumps(body))


@pytest.fixture
def get(kubectl):
    return lambda target: json.loads(kubectl("get", target, "-ojson"))


def proposed(seen, harness=None, root=None, **shape):
    """The sidecar, and the rest of the pod's patch."""
    workload = Workload("Deployment", manifest(**shape), "team")
    container = workload.container(None)
    ccd = Ccd.model_validate({"bearerSecretRef": {"name": "ccd"}})
    described = agent.describe(workload, container, seen, harness, root, None)
    spec = sidecar.patch(workload, container, described, "coder", ccd, {})[0]["spec"]["template"]["spec"]
    return spec["initContainers"].pop(), spec


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet", "CronJob"])
def test_the_script_makes_a_ready_officer_and_can_run_twice(user, world, create, get, kind):
    create(manifest(kind))
    target = f"{kind.lower()}/coder"
    arguments = ["init", target, "--image", "officer:1", "--hq-url", world.hq.url]
    script = user(*arguments)
    assert "HQ_TOKEN" in user.shell(script, check=False).stderr
    first = user.shell(script, HQ_TOKEN=world.hq.token)
    patched, bearer = get(target), get("secret/coder-ccd")["data"]["bearer"]

    assert len(base64.b64decode(bearer)) == 64
    assert base64.b64decode(get("secret/coder-hq-token")["data"]["token"]).decode() == world.hq.token
    assert world.hq.token not in first.stdout + first.stderr
    user.shell(f"kubectl -n {world.namespace} wait officer/coder --for=condition=Ready --timeout=90s")
    assert (
        get("officer/coder")["spec"].items() >= {"claims": "PerPod", "id": f"coder:{world.namespace}"}.items()
    )
    template = Workload(kind, patched, "").template
    assert template["metadata"]["labels"] == {"app": "coder", names.OFFICER_LABEL: "coder"}
    assert [one["restartPolicy"] for one in template["spec"]["initContainers"]] == ["Always"]

    user.shell(user(*arguments))
    assert (get(target)["spec"], get("secret/coder-ccd")["data"]["bearer"]) == (patched["spec"], bearer)
    assert "exists with" in user.refused(*arguments, "--port", 2000)


def test_every_value_stays_text(user, create, get, tmp_path):
    odd = "/x y/'\"`touch made`$(touch made)\nEOF\ntouch made #"
    create(manifest(container={"name": "y"}))
    script = user("init", "coder", "--root", odd, "--image", "1e3", "--hq-url", "https://hq.example.com")
    user.shell(script, cwd=tmp_path, HQ_TOKEN="a $b 'c'")

    spec = get("deployment/coder")["spec"]["template"]["spec"]
    assert not (tmp_path / "made").exists()
    assert [one["mountPath"] for one in spec["containers"][0]["volumeMounts"]] == [odd]
    assert spec["initContainers"][0]["image"] == "1e3"
    assert base64.b64decode(get("secret/coder-hq-token")["data"]["token"]) == b"a $b 'c'"


def test_a_job_is_made_from_its_file_and_its_values_are_not_printed(user, get, tmp_path):
    file = tmp_path / "my job.yaml"
    body = manifest("Job", {"env": [{"name": "KEY", "value": "hunter2"}]})
    file.write_text(yaml.safe_dump(body), encoding="utf-8-sig", newline="\r\n")
    script = user("init", "-f", file, *OUTSIDE)
    assert "hunter2" not in script
    user.shell(script, HQ_TOKEN="token")
    assert get("job/coder")["spec"]["template"]["spec"]["initContainers"][0]["name"] == "ccd"
    assert "-f" in user.refused("init", "job/coder")


def test_the_release_is_found_and_a_workload_joins_an_officer(user, world, create, get, kubectl):
    create(manifest())
    assert "--image" in user.refused("init", "deploy/coder")
    ours = {"app.kubernetes.io/name": "officer-operator", "app.kubernetes.io/instance": "x"}

    def labelled(body, component):
        return merged(body, {"metadata": {"labels": ours | {"app.kubernetes.io/component": component}}})

    world.cleanup.callback(kubectl, "delete", "deployment/x")
    create(labelled(manifest(container={"image": "officer:7"}, name="x"), "operator"))
    assert "hq.enabled" in user.refused("init", "deploy/coder")
    service = {
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": "x-hq"},
        "spec": {"ports": [{"port": 81}]},
    }
    create(labelled(service, "hq"))

    officer, patch = yaml.safe_load_all(user("init", "deployments.apps/coder", "-o", "yaml"))
    assert officer["spec"]["hq"]["url"] == f"http://x-hq.{world.namespace}.svc:81/api/v1"
    assert patch["spec"]["template"]["spec"]["initContainers"][0]["image"] == "officer:7"
    assert "exec deployment/x-hq -- officerctl hq token" in user("init", "coder")

    before = world.officer().get()["spec"]
    user.shell(user("init", "coder", "--officer", "release"))
    ccd = get("deployment/coder")["spec"]["template"]["spec"]["initContainers"][0]
    assert ccd["env"][0]["valueFrom"]["secretKeyRef"]["name"] == "ccd"
    assert f"--listen=:{world.ccd_port}" in ccd["args"] and get("officer/release")["spec"] == before


def test_what_cannot_be_told_is_asked_for(user, create):
    create(manifest(**NOBODY))
    assert "only: coder" in user.refused("init", "deployment/codr")
    assert "KIND/NAME" in user.refused("init", "pod/coder")
    assert "--user" in user.refused("init", "coder", *OUTSIDE)
    assert "type:area" in user.refused("init", "coder", "--user", 1, "--id", "Coder", *OUTSIDE)
    two = [{"name": "a", "ports": [{"containerPort": 18789}]}, {"name": "b"}]
    for text, flags, wanted in [
        (json.dumps(manifest(containers=two)), [], "has a, b"),
        (json.dumps(manifest(containers=two)), ["-c", "b"], "--port"),
        (json.dumps(manifest(**mounted("/c", readOnly=True))), ["--root", "/c"], "read-only"),
        (json.dumps(manifest(container={"env": "x"})), [], "not a valid Deployment"),
        (json.dumps([manifest(), manifest(name="other")]), [], "name one of"),
        ("kind: Deployment\nmetadata: {name: a}", [], "pod template"),
        ("kind: Service", [], "no workload"),
        ("a: [", [], "not valid YAML"),
    ]:
        assert wanted in user.refused("init", "-f-", *flags, *OUTSIDE, stdin=text)


def test_a_file_needs_no_cluster_and_its_officer_passes_check(tmp_path):
    nowhere = ["--kubeconfig", tmp_path / "absent"]
    made = officerctl(
        "init", "-f-", "-ojson", *OUTSIDE, *nowhere, input=json.dumps(manifest(name="a.b" * 70))
    )
    assert officerctl("check", "-", input=json.dumps(json.loads(made.stdout)["items"][0])).returncode == 0


def test_a_running_pod_tells_the_user_and_the_folder_which_keeps_its_files():
    ccd, rest = proposed(SEEN | {"opencode": "there"}, **NOBODY)
    assert ccd["args"][2:] == ["--harness=opencode", "--root=/agent/home/node/.local/share/opencode"]
    assert ccd["securityContext"].items() >= {"runAsUser": 1001, "runAsGroup": 0}.items()
    assert rest["containers"][0]["volumeMounts"][0]["mountPath"] == "/home/node/.local"
    assert rest["initContainers"][0]["image"] == "agent:1"


@pytest.mark.parametrize(
    "path", ["/home", "/home/node/", "/home/node/.claude", "/home/node/.claude/projects"]
)
def test_a_volume_that_holds_the_transcripts_is_shared(path):
    ccd, rest = proposed(SEEN, **mounted(path, subPath="mine"))
    assert ccd["volumeMounts"] == [
        {"name": "data", "subPath": "mine", "mountPath": f"/agent{path}", "readOnly": True}
    ]
    assert ccd["args"][-1] == "--root=/agent/home/node/.claude"
    assert rest == {"initContainers": []}


@pytest.mark.parametrize("path", ["/home/node/.claude-old", "/home/node/.claude/settings.json", "/home/node"])
def test_a_mount_that_holds_none_is_not(path):
    ccd, rest = proposed(SEEN, **mounted(path, {"secret": {"secretName": "login"}}))
    assert [mount["name"] for mount in ccd["volumeMounts"]] == [rest["volumes"][0]["name"]] != ["data"]


def test_without_a_pod_the_template_tells_or_the_home_moves():
    assert proposed({}, **mounted("/u/.codex"))[0]["args"][2:] == [
        "--harness=codex",
        "--root=/agent/u/.codex",
    ]
    told = {"env": [{"name": "GROK_HOME", "value": "/g"}]}
    assert proposed({}, container=told)[0]["args"][2:] == ["--harness=grok", "--root=/agent/g"]
    ccd, rest = proposed({}, harness="opencode")
    assert rest["containers"][0]["env"] == [{"name": "XDG_DATA_HOME", "value": "/transcripts"}]
    assert ccd["args"][-1] == "--root=/agent/transcripts/opencode"


def test_a_folder_for_each_pod_is_found_the_same_way():
    shape = mounted("/home/node", subPathExpr="$(POD)")
    pod = {"name": "POD", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}
    shape["container"]["env"] = [pod, {"name": "KEY", "value": "hunter2"}]
    ccd, _ = proposed(SEEN, **shape)
    assert (ccd["volumeMounts"][0]["subPathExpr"], ccd["env"][1:]) == ("$(POD)", [pod])
