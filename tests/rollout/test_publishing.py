"""The operator, under the chart's own rights, with Kubernetes' workload controllers and no kubelet."""

import asyncio
import itertools
import json
from datetime import UTC, datetime

import pytest

from e2e.node.harness.kubectl import Kubectl, manifest
from officer_operator.api.officer import Officer
from officer_operator.controller.config import reconcile_config
from officer_operator.controller.config.reconcile import WOKEN_ANNOTATION
from officer_operator.kube.cluster import KubeError, connect
from officer_operator.sandbox.processes import Process
from tests.rollout.admission import RELEASE, refused
from tests.rollout.manifests import URL, officer, pod, workload
from tests.support.commands import OFFICERCTL, eventually, free_port

pytestmark = pytest.mark.xdist_group("publishing")

FENCE = 3600
"""Never runs out by itself: `pass_fence` moves its start."""
LONG_AGO = "2020-01-01T00:00:00Z"
FIRST = {"id": "release:web", "hq_url": URL, "model": "opus"}
_ports = itertools.count(1)


@pytest.fixture(scope="module", autouse=True)
def operator(plane):
    account = plane.folder / "operator.kubeconfig"
    plane.write_kubeconfig(account, Kubectl(plane.kubeconfig)("create", "token", RELEASE).strip())
    flags = [f"--kubeconfig={account}", f"--fence-seconds={FENCE}", f"--metrics-port={free_port()}"]
    process = Process([*OFFICERCTL, "run", *flags], plane.folder / "operator.log")
    yield process
    process.stop()
    assert "forbidden" not in process.log.read_text()


def reaches(kubectl, reason, name="web"):
    """The status, once it says this of the current spec."""

    def status():
        found = kubectl.get(f"officer/{name}")
        assert found["status"]["observedGeneration"] == found["metadata"]["generation"]
        conditions = {condition["type"]: condition for condition in found["status"]["conditions"]}
        assert conditions.get("ConfigApplied", {}).get("reason") == reason
        return found["status"] | conditions

    return eventually(status)


def published(kubectl, name="web"):
    return json.loads(kubectl.get(f"configmap/{name}-config")["data"]["officer.json"])


def patch_status(kubectl, target, **status):
    kubectl("patch", target, "--subresource=status", "--type=merge", "-p", json.dumps({"status": status}))


def pass_fence(kubectl):
    eventually(lambda: reaches(kubectl, "Fencing").get("fencedAt"))
    patch_status(kubectl, "officer/web", fencedAt=LONG_AGO)


def nudge(kubectl):
    """A change that has no bearing on the config spares the wait for the operator's next look."""
    kubectl.patch("officer/web", {"spec": {"ccd": {"port": next(_ports)}}})


def test_config_is_held_for_the_last_old_pod_then_fenced_then_published(kubectl):
    kubectl.apply(officer(1), pod(1, "old"), pod(2, "new"))
    assert reaches(kubectl, "Applied")["appliedSchemaVersion"] == 1
    kubectl.apply(officer(2))
    status = reaches(kubectl, "WaitingForImage")
    assert "Pod/old declares schema 1" in status["ConfigApplied"]["message"]
    assert (status["Ready"]["status"], status["appliedSchemaVersion"]) == ("False", 1)

    patch_status(kubectl, "pod/old", phase="Succeeded")
    reaches(kubectl, "Fencing")
    eventually(lambda: refused(kubectl, pod(1)))
    assert published(kubectl) == FIRST

    pass_fence(kubectl)
    status = reaches(kubectl, "Applied")
    assert (status["Ready"]["status"], status["appliedSchemaVersion"]) == ("True", 2)
    assert published(kubectl) == FIRST | {"transcript": {"enabled": True}}
    # Pods tell their age in whole seconds, and all of this may have taken less.
    patch_status(kubectl, "officer/web", configChangedAt="2100-01-01T00:00:00Z")
    assert eventually(lambda: reaches(kubectl, "Applied").get("outdatedConsumers")) == ["new"]


def test_an_old_template_limits_a_first_install_until_it_is_gone(kubectl):
    kubectl.apply(workload(1, "CronJob"), officer(3), officer(3, "other"))
    assert "CronJob/server" in reaches(kubectl, "WaitingForImage")["ConfigApplied"]["message"]
    assert published(kubectl) == FIRST
    reaches(kubectl, "Applied", "other")
    assert "tiers" in published(kubectl, "other")
    kubectl("delete", "cronjob/server")
    reaches(kubectl, "Fencing")


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet", "Job"])
def test_one_commit_reverts_both_and_the_refused_workload_is_woken(kubectl, kind):
    kubectl.apply(officer(2), flags=["--server-side"])
    reaches(kubectl, "Applied")
    eventually(lambda: refused(kubectl, pod(1)))
    kubectl.apply(workload(1, kind), flags=["--server-side"])
    eventually(lambda: "needs schema 2" in kubectl("events"))
    assert kubectl.get("pods") == []

    # A quota keeps it short of pods, so that its own retry cannot come before the touch.
    kubectl("create", "quota", "none", "--hard=pods=0")
    patch_status(kubectl, "quota/none", hard={"pods": "0"}, used={"pods": "0"})
    for flags in (["--dry-run=server"], []):
        kubectl.apply(workload(1, kind), officer(1), flags=["--server-side", *flags])
    reaches(kubectl, "Applied")
    assert published(kubectl) == FIRST
    maker = "ReplicaSet" if kind == "Deployment" else kind
    eventually(lambda: WOKEN_ANNOTATION in kubectl.get(maker)[0]["metadata"].get("annotations", {}))
    kubectl("delete", "quota/none")
    assert eventually(lambda: kubectl.get("pods"))


def test_a_deleted_or_edited_config_map_is_restored_even_while_held(kubectl):
    kubectl.apply(officer(1), pod(1))
    reaches(kubectl, "Applied")
    kubectl.apply(officer(2, config={"values": {"model": "newer"}}))
    reaches(kubectl, "WaitingForImage")
    data = kubectl.get("configmap/web-config")["data"]
    for damage in (
        lambda: kubectl("delete", "configmap/web-config"),
        lambda: kubectl.patch("configmap/web-config", {"data": {"officer.json": "{}", "extra": ""}}),
        lambda: kubectl.patch("configmap/web-config", {"data": None, "immutable": True}),
    ):
        damage()
        nudge(kubectl)
        eventually(lambda: kubectl.get("configmap/web-config").get("data") == data)


def test_a_foreign_config_map_is_never_touched(kubectl):
    kubectl("create", "configmap", "web-config", "--from-literal=officer.json={}")
    before = kubectl.get("configmap/web-config")
    kubectl.apply(officer(2))
    assert reaches(kubectl, "ConfigMapNotOwned")["Stalled"]["status"] == "True"
    assert not refused(kubectl, pod(1))
    kubectl.apply(officer(2, config=None))
    reaches(kubectl, None)
    assert kubectl.get("configmap/web-config") == before


def test_an_officer_made_again_starts_from_its_consumers(kubectl):
    kubectl.apply(officer(2))
    reaches(kubectl, "Applied")
    kubectl("delete", "officer/web")
    eventually(lambda: kubectl.apply(pod(1)))
    kubectl.apply(officer(2))
    eventually(lambda: reaches(kubectl, "WaitingForImage").get("appliedSchemaVersion") == 1)
    assert published(kubectl) == FIRST


def test_removing_config_removes_the_config_map_and_the_guard(kubectl):
    kubectl.apply(officer(2))
    reaches(kubectl, "Applied")
    kubectl.apply(officer(2, config=None))
    assert "appliedSchemaVersion" not in reaches(kubectl, None)
    assert kubectl.attempt("get", "configmap/web-config").returncode == 1
    eventually(lambda: not refused(kubectl, pod(1)))


@pytest.mark.parametrize("change", [{"suspend": True}, {"schemaVersion": 2}], ids=["suspended", "invalid"])
def test_a_spec_that_is_not_in_force_leaves_config_and_guard_alone(kubectl, change):
    kubectl.apply(officer(3))
    reaches(kubectl, "Applied")
    kubectl.apply(officer(3, id="release:changed", **change))
    kubectl.wait("officer/web", "jsonpath={.status.observedGeneration}=2")
    assert published(kubectl)["id"] == "release:web"
    assert eventually(lambda: refused(kubectl, pod(2)))


def reconcile(kubectl, body):
    """One pass by a replica whose cache holds this Officer and no pod."""

    async def run():
        async with connect(str(kubectl.kubeconfig)) as cluster:
            return await reconcile_config(cluster, Officer.model_validate(body), [], datetime.now(UTC), FENCE)

    return asyncio.run(run())


def behind_a_fence_that_has_stood(kubectl):
    """The running operator keeps out of it: to that one, the Officer is suspended."""
    kubectl.apply(officer(1))
    reaches(kubectl, "Applied")
    kubectl.apply(officer(2, suspend=True))
    kubectl.wait("officer/web", "jsonpath={.status.observedGeneration}=2")
    body = kubectl.get("officer/web")
    body["status"] |= {"fenceSchemaVersion": 2, "fencedAt": LONG_AGO}
    return body


def test_a_pod_that_the_cache_has_not_seen_stops_the_raise(kubectl):
    body = behind_a_fence_that_has_stood(kubectl)
    kubectl("create", "-f-", stdin=manifest(pod(1)))
    assert reconcile(kubectl, body).condition.reason == "WaitingForImage"
    assert published(kubectl) == FIRST


def test_a_stale_officer_publishes_nothing(kubectl):
    body = behind_a_fence_that_has_stood(kubectl)
    nudge(kubectl)
    with pytest.raises(KubeError, match="has changed"):
        reconcile(kubectl, body)
    assert published(kubectl) == FIRST


def test_an_officer_without_config_costs_no_request():
    body = Officer.model_validate(officer(config=None))
    assert asyncio.run(reconcile_config(None, body, [], datetime.now(UTC), FENCE)).condition is None
