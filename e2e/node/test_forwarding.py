"""Real agent pods, their sidecars, the operator under the chart's RBAC, and the bundled HQ."""

import json
import secrets

from deploy.image import LOCAL
from e2e.node.harness.agents import EXAMPLES, claim, example, hq_token, officer, pod, secret
from officer_operator.api.names import ITEM_ANNOTATION, OFFICER_LABEL, SCHEMA_LABEL
from tests.support.commands import eventually

OLD_CCD = """
import http.server, signal, sys
signal.signal(signal.SIGTERM, lambda *_: sys.exit())
http.server.test(http.server.SimpleHTTPRequestHandler, port=18789)
"""


def finishes_whole(agents, item, texts):
    target = agents.claim_of(item)
    agents.kubectl.wait(target, "jsonpath={.status.phase}=Finished")
    assert agents.texts(item) == texts
    assert agents.kubectl.condition(target, "PossiblyIncomplete").get("status") != "True"


def test_a_deployments_transcript_arrives_up_to_the_last_line_of_a_deleted_pod(kubectl, agents, cluster):
    cluster("label", "namespace", kubectl.namespace, "pod-security.kubernetes.io/enforce=restricted")
    kubectl("apply", "-k", EXAMPLES / "agent")
    name = kubectl.pod(OFFICER_LABEL)
    agents.arrives(name, ["Started"])

    agents.say(name, f"The pod's own secret is {agents.bearer} here")
    redacted = eventually(lambda: agents.texts(name)[1:])[0]
    assert redacted.startswith("The pod's own secret is [redacted:")
    assert agents.bearer not in redacted

    agents.say(name, "Last words")
    kubectl("delete", "pod", name, "--wait=false")
    finishes_whole(agents, name, ["Started", redacted, "Last words", "Stopping"])


def job(name, work):
    made = example("job/job.yaml") | {"metadata": {"name": name}}
    template = made["spec"]["template"]
    template["metadata"]["annotations"][ITEM_ANNOTATION] = name
    command = template["spec"]["containers"][0]["command"]
    command[-1] = command[-1].replace("sleep 5", work)
    return made


def test_jobs_lose_nothing_and_their_sidecars_let_them_finish(kubectl, agents):
    # Several at once start slowly, so that an agent ends before its ccd listens.
    work = {"working": "sleep 5"} | {f"instant-{number}": "true" for number in range(3)}
    kubectl.apply(officer(), *(job(name, command) for name, command in work.items()))

    for name in work:
        kubectl.wait(f"job/{name}", "condition=Complete")
        finishes_whole(agents, name, ["Started", "Finished"])
    sidecars = [one["status"]["initContainerStatuses"][0] for one in kubectl.get("pods")]
    assert {one["state"]["terminated"]["exitCode"] for one in sidecars} == {0}, "the kubelet had to kill one"


def test_an_old_instance_stalls_only_itself_and_forwards_once_upgraded(kubectl, agents, node, make_image):
    no_route = make_image("localhost/ccd:no-route", f"ENTRYPOINT {json.dumps(['python', '-c', OLD_CCD])}")
    node.tag(LOCAL, schema_one := "localhost/ccd:1.0")
    pods = {name: pod(name) for name in ("current", "old-ccd", "old-image")}
    pods["old-label"] = pod("old-label", {SCHEMA_LABEL: "1"})
    pods["old-ccd"]["spec"]["initContainers"][0]["image"] = no_route
    pods["old-image"]["spec"]["initContainers"][0]["image"] = schema_one
    spec = officer(claims="Manual", imageSchemas=[{"regex": r"ccd:1\.", "schemaVersion": 1}])
    kubectl.apply(spec, *pods.values(), *(claim(name, name) for name in pods))

    agents.arrives("current", ["Started"])
    stalled = {"old-ccd": "CcdTooOld", "old-image": "WaitingForImage", "old-label": "WaitingForImage"}
    for name, reason in stalled.items():
        kubectl.wait(
            f"claimeditem/{name}", f'jsonpath={{.status.conditions[?(@.type=="Ready")].reason}}={reason}'
        )
        assert agents.texts(name) == []
    agents.say("current", "Not held up")
    agents.arrives("current", ["Started", "Not held up"])

    kubectl("set", "image", "pod/old-ccd", "pod/old-image", f"ccd={LOCAL}")
    kubectl("label", "pod/old-label", f"{SCHEMA_LABEL}=2", "--overwrite")
    for name in stalled:
        agents.arrives(name, ["Started"])


def test_an_officer_reaches_an_instances_namespace_only_under_a_grant(cluster, new_namespace, agents, hq):
    instance = "officer-release-example-web-1"
    home, away = new_namespace("muster"), new_namespace(f"muster-agent-{instance}")
    home.apply(hq_token(hq))
    away.apply(secret(f"{instance}-env", MUSTER_GATEWAY_BEARER=secrets.token_hex(16)))
    cluster("apply", "-k", EXAMPLES / "namespace-per-instance")
    agents.arrives(4711, ["Started"])

    copies = [example(f"namespace-per-instance/{name}.yaml") for name in ("officer", "claim")]
    for copy in copies:
        del copy["metadata"]["namespace"]
    copies[1]["spec"]["itemID"] = "ungranted"
    agents.kubectl.apply(*copies)
    eventually(lambda: "grant" in agents.kubectl.condition("claimeditem/release-web-4711").get("message", ""))
    assert agents.texts("ungranted") == []
