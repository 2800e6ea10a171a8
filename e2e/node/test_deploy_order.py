"""A server that really exits on an unknown key, through every order of deploying it and its config."""

import itertools
import json
import subprocess
import time

import pytest
import yaml

from e2e.node.harness.kubectl import manifest, output
from tests.rollout import manifests
from tests.rollout.admission import refused
from tests.support.commands import eventually
from tests.support.manual import from_page

CRASH = 78
REVISION = "deployment.kubernetes.io/revision"
KEYS = {1: ["hq_url", "id", "model"]}
KEYS[2] = sorted([*KEYS[1], "transcript"])
KEYS[3] = sorted([*KEYS[2], "tiers"])
SERVER = f"""
import json, os, signal, sys
signal.signal(signal.SIGTERM, lambda *_: sys.exit())
(entry,) = json.loads(os.environ["OFFICERS"])
print(*sorted(entry), flush=True)
if set(entry) - set(os.environ["KNOWN_KEYS"].split()):
    sys.exit({CRASH})
if sys.argv[1:] != ["once"]:
    signal.pause()
"""


def image_of(schema):
    return f"localhost/strict-server:{schema}"


@pytest.fixture(scope="module", autouse=True)
def images(make_image):
    for schema, keys in KEYS.items():
        entry_point = json.dumps(["python", "-c", SERVER])
        make_image(image_of(schema), f'ENV KNOWN_KEYS="{" ".join(keys)}"\nENTRYPOINT {entry_point}')


@pytest.fixture(scope="module", autouse=True)
def policy_in_force(cluster, release):
    """The API server takes a while to find the CRD of a policy that came with it."""
    kubectl = cluster.within("default")
    kubectl.apply(manifests.officer(2))
    eventually(lambda: refused(kubectl, manifests.pod(1)))
    kubectl("delete", "officer/web")


def runnable(spec, **container):
    spec["terminationGracePeriodSeconds"] = 1
    spec["containers"][0] |= container
    spec["containers"][0]["env"].append({"name": "OFFICERS", "value": "[$(A)]"})


def officer(schema):
    """Only the oldest images are listed: the newest declares its schema by its label alone."""
    listed = [{"regex": f"strict-server:{old}$", "schemaVersion": old} for old in (1, 2)]
    return manifests.officer(schema, imageSchemas=listed)


def deployment(schema):
    body = manifests.workload(schema, image=image_of(schema))
    runnable(body["spec"]["template"]["spec"])
    return body


def run_once(schema, name):
    body = manifests.pod(schema, name, image=image_of(schema))
    runnable(body["spec"], args=["once"])
    body["spec"]["restartPolicy"] = "Never"
    return body


@pytest.fixture
def crashes(kubectl, tmp_path):
    """Counts reports of a crash, in pods that are long gone too."""
    codes = "{..terminated.exitCode}{'\\n'}"
    with (tmp_path / "exits").open("w+") as exits:
        watch = subprocess.Popen(
            [*kubectl.command, "get", "pods", "--watch", f"-ojsonpath={codes}"], stdout=exits
        )

        def count():
            assert watch.poll() is None, "the watch has ended"
            return (tmp_path / "exits").read_text().split().count(str(CRASH))

        yield count
        watch.kill()
        watch.wait()


class Story:
    def __init__(self, kubectl):
        self.kubectl = kubectl

    def config_is(self, schema, reason="Applied"):
        def reached():
            found = self.kubectl.get("officer/web")
            assert found["status"]["observedGeneration"] == found["metadata"]["generation"]
            assert found["status"].get("appliedSchemaVersion") == schema
            return self.kubectl.condition("officer/web", "ConfigApplied")["reason"] == reason

        eventually(reached)

    def boots_with(self, schema):
        """A fresh pod reads that config."""
        self.kubectl.rolled_out("deployment/server")
        self.kubectl("delete", "pods", "-l", "app=server", "--wait=false")
        name = self.kubectl.pod("app=server")
        assert eventually(lambda: self.kubectl("logs", name).split()) == KEYS[schema]

    def is_refused(self, done, schema):
        assert done.returncode == 0 and "refused until the config goes back" in done.stderr

        def refusal():
            revision = self.kubectl.get("deployment/server")["metadata"]["annotations"][REVISION]
            return [
                condition["message"]
                for replica_set in self.kubectl.get("replicasets")
                if replica_set["metadata"]["annotations"][REVISION] == revision
                for condition in replica_set["status"].get("conditions", ())
            ]

        assert f"needs schema {schema}" in eventually(refusal)[0]

    def commit(self, *objects):
        """As Flux does: nothing is applied unless all of it passes a dry run."""
        flags = ["--server-side", "--force-conflicts"]
        self.kubectl.apply(*objects, flags=[*flags, "--dry-run=server"])
        output(done := self.kubectl.attempt("apply", "-f-", *flags, stdin=manifest(*objects)))
        return done

    def finishes(self, name):
        self.kubectl.wait(f"pod/{name}", "jsonpath={.status.containerStatuses[0].state.terminated}")


@pytest.mark.parametrize(("old", "new"), [(1, 2), (2, 3)], ids=["transcript", "own key"])
def test_no_order_crashes_the_server(kubectl, crashes, old, new):
    story = Story(kubectl)
    story.commit(officer(old), deployment(old))
    story.config_is(old)
    kubectl.rolled_out("deployment/server")

    # Config first.
    story.commit(officer(new))
    story.config_is(old, "WaitingForImage")
    story.boots_with(old)
    story.commit(deployment(new))
    story.config_is(new)
    story.boots_with(new)

    # The image alone goes back, in three ways.
    for roll_back in (
        lambda: story.commit(deployment(old)),
        lambda: kubectl.attempt("rollout", "undo", "deployment/server"),
        lambda: kubectl.attempt("set", "image", "deployment/server", f"server={image_of(old)}"),
    ):
        story.is_refused(roll_back(), new)
        story.commit(deployment(new))
        kubectl.rolled_out("deployment/server")

    # Both go back in one commit, then forward in one, then back with the image named first.
    story.commit(officer(old), deployment(old))
    story.config_is(old)
    kubectl.rolled_out("deployment/server")
    story.commit(officer(new), deployment(new))
    story.config_is(new)
    story.commit(deployment(old), officer(old))
    story.config_is(old)
    story.boots_with(old)

    # Image first.
    story.commit(deployment(new))
    kubectl.rolled_out("deployment/server")
    story.commit(officer(new))
    story.config_is(new)
    story.boots_with(new)
    assert crashes() == 0


@pytest.mark.parametrize(("old", "new"), [(1, 2), (2, 3)], ids=["transcript", "own key"])
def test_pods_that_race_the_raise_boot_or_are_refused(kubectl, crashes, old, new):
    """Each old pod's end lets the fence go up, just as the next is created."""
    story = Story(kubectl)
    story.commit(officer(old))
    story.config_is(old)
    kubectl.apply(run_once(old, "racer-0"), officer(new))
    for number in itertools.count():
        story.finishes(f"racer-{number}")
        time.sleep(max(0, number - 3) / 2)  # in the end, the operator has to win
        done = kubectl.attempt("create", "-f-", stdin=manifest(run_once(old, f"racer-{number + 1}")))
        if done.returncode:
            break
    assert f"needs schema {new}" in done.stderr
    story.config_is(new)
    assert {pod["status"]["phase"] for pod in kubectl.get("pods")} == {"Succeeded"}
    assert crashes() == 0


def test_the_same_server_does_crash_on_a_hand_made_config_map(kubectl, crashes):
    entry = json.dumps(dict.fromkeys(KEYS[2], ""))
    kubectl("create", "configmap", "web-config", f"--from-literal=officer.json={entry}")
    kubectl.apply(deployment(1))
    assert eventually(crashes)


def test_the_manuals_env_joins_two_configs_into_an_array(kubectl):
    names = ["web", "docs"]
    for name in names:
        kubectl.apply(manifests.officer(1, id=f"release:{name}") | {"metadata": {"name": name}})
        kubectl.wait(f"configmap/{name}-config", "create")
    joining = run_once(1, "joining")
    joining["spec"]["containers"][0] |= yaml.safe_load(from_page("deploy-order.md", "MUSTER_OFFICERS").text)
    joining["spec"]["containers"][0] |= {"command": ["sh", "-c", 'echo "$MUSTER_OFFICERS"']}
    kubectl.apply(joining)
    Story(kubectl).finishes("joining")
    assert [one["id"] for one in json.loads(kubectl("logs", "joining"))] == [f"release:{x}" for x in names]
