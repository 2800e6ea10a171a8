"""The decisions, step by step, and promise 4 under any order of events."""

import itertools
import json
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from officer_operator.api.officer import Officer, OfficerSpec
from officer_operator.api.pods import Pod
from officer_operator.rollout import plan
from officer_operator.rollout.consumers import template_of
from tests.rollout import manifests

FENCE = 60
NEEDS = {"transcript": 2, "tiers": 3}


class World:
    """What the decisions see and change, with a clock that a test moves."""

    def __init__(self, schema=1, **spec):
        self.now = datetime(2027, 1, 1, tzinfo=UTC)
        self.officer = Officer.model_validate(manifests.officer(schema, **spec))
        self.config_map, self.pods, self.workloads = None, [], []
        self._names = itertools.count()

    def apply(self, schema, **spec):
        meta = self.officer.metadata
        update = {
            "spec": OfficerSpec.model_validate(manifests.officer(schema, **spec)["spec"]),
            "metadata": meta.model_copy(update={"generation": meta.generation + 1}),
        }
        self.officer = self.officer.model_copy(update=update)

    def add_pod(self, schema, phase="Running"):
        body = manifests.pod(schema, f"pod-{next(self._names)}") | {"status": {"phase": phase}}
        body["metadata"] |= {"namespace": "", "uid": "", "creationTimestamp": self.now.isoformat()}
        self.pods.append(Pod.from_api(body))

    def wait(self, seconds):
        self.now += timedelta(seconds=seconds)

    def step(self, crash=False):
        bodies = self.workloads if plan.needs_workloads(self.officer) else []
        templates = [found for body in bodies if (found := template_of(body["kind"], body))]
        self.plan = plan.decide(
            self.officer, plan.Facts(self.config_map, self.pods, templates), self.now, FENCE
        )
        if not self.config_map or self.config_map.owner == "officer":
            text = self.plan.status.applied_config
            self.config_map = plan.Found("officer", text) if text else None
        if not crash:
            update = dict(self.plan.status) | {"observed_generation": self.officer.metadata.generation}
            self.officer = self.officer.model_copy(update={"status": self.status.model_copy(update=update)})

    def settle(self, seconds=0):
        """The reason, after that long."""
        for pause in (0, 0, seconds, 0, 0):
            self.wait(pause)
            self.step()
        return self.plan.condition and self.plan.condition.reason

    @property
    def status(self):
        return self.officer.status

    @property
    def enforced(self):
        return plan.enforced_schema(self.status)

    @property
    def entry(self):
        return json.loads(self.config_map.text) if self.config_map else {}

    @property
    def published(self):
        return max((NEEDS.get(key, 1) for key in self.entry), default=0)


def published(schema):
    world = World(schema)
    assert world.settle(plan.FIRST_FENCE_SECONDS) == "Applied"
    return world


def test_a_raise_is_held_then_fenced_then_written():
    world = published(1)
    world.add_pod(1)
    world.apply(2)
    assert (world.settle(FENCE), world.enforced, world.published) == ("WaitingForImage", 1, 1)
    assert "Pod/pod-0 declares schema 1" in world.plan.condition.message
    world.pods.clear()
    assert (world.settle(FENCE - 1), world.enforced, world.published) == ("Fencing", 2, 1)
    assert (world.status.applied_schema_version, world.plan.recheck_after) == (1, 1)
    assert (world.settle(1), world.status.applied_schema_version, world.published) == ("Applied", 2, 2)
    assert world.status.fence_schema_version is None


def test_the_fence_counts_from_when_it_was_stored():
    world = published(1)
    world.apply(2)
    world.step()
    world.wait(FENCE)
    assert world.settle() == "Fencing"


def test_a_pod_that_slips_past_the_fence_takes_it_down():
    world = published(1)
    world.apply(2)
    world.settle(FENCE - 1)
    world.add_pod(1)
    assert (world.settle(1), world.enforced, world.published) == ("WaitingForImage", 1, 1)


def test_a_higher_schema_starts_the_fence_again_and_a_lower_one_does_not():
    world = published(1)
    world.apply(2)
    world.settle(FENCE - 1)
    world.apply(3)
    assert (world.settle(FENCE - 1), world.published) == ("Fencing", 1)
    world.apply(2)
    assert (world.settle(1), world.published) == ("Applied", 2)


def test_a_first_install_has_the_keys_that_every_consumer_reads():
    world = World(3)
    world.workloads = [manifests.workload(2), manifests.workload(3, name="newer")]
    assert (world.settle(plan.FIRST_FENCE_SECONDS), world.enforced) == ("WaitingForImage", 2)
    assert list(world.entry) == ["hq_url", "id", "model", "transcript"]


def test_a_first_install_waits_for_the_rest_of_its_apply():
    world = World(2)
    world.settle()
    assert not world.config_map
    world.workloads = [manifests.workload(1)]
    assert (world.settle(), world.enforced, world.published) == ("WaitingForImage", 1, 1)


def test_the_last_readable_config_stays_and_comes_back_if_deleted():
    world = published(1)
    before = world.config_map
    world.add_pod(1)
    world.apply(2, config={"values": {"model": "newer"}})
    world.config_map = None
    assert (world.settle(FENCE), world.config_map) == ("WaitingForImage", before)


def test_turning_transcript_off_is_never_held():
    world = published(2)
    world.add_pod(2)
    world.apply(3, transcript={"enabled": False})
    assert (world.settle(), list(world.entry)) == ("WaitingForImage", ["hq_url", "id", "model"])


def test_an_old_template_neither_lowers_nor_freezes_config_in_force():
    world = published(2)
    world.workloads = [manifests.workload(1)]
    world.apply(2, config={"values": {"model": "newer"}})
    assert (world.settle(), world.enforced, world.entry["model"]) == ("Applied", 2, "newer")


@pytest.mark.parametrize("kind", manifests.KINDS)
def test_every_kind_of_template_holds_config(kind):
    world = published(1)
    world.workloads = [manifests.workload(None, kind)]
    world.apply(2)
    assert world.settle(FENCE) == "WaitingForImage"
    assert f"{kind}/server declares no schema" in world.plan.condition.message


def test_what_can_start_no_container_holds_nothing():
    world = published(1)
    world.add_pod(1, "Succeeded")
    world.add_pod(1, "Failed")
    world.workloads = [
        manifests.workload(1, "ReplicaSet", spec={"replicas": 0}),
        manifests.workload(1, "Job") | {"status": {"conditions": [{"type": "Complete", "status": "True"}]}},
        manifests.workload(1, config_map="other-config"),
    ]
    world.apply(2)
    assert world.settle(FENCE) == "Applied"


def test_a_deployment_scaled_to_zero_still_holds():
    world = World(2)
    world.workloads = [manifests.workload(1, spec={"replicas": 0})]
    assert world.settle(FENCE) == "WaitingForImage"


@pytest.mark.parametrize(("same_text", "enforced"), [(True, 2), (False, 1)])
def test_a_disowned_config_map_is_guarded_only_while_it_holds_our_text(same_text, enforced):
    world = published(2)
    world.config_map = plan.Found("other", world.config_map.text if same_text else "{}")
    assert (world.settle(), world.plan.stalled, world.enforced) == ("ConfigMapNotOwned", True, enforced)


def test_pods_from_before_a_change_are_named_but_not_those_that_waited_for_the_first():
    world = World()
    world.add_pod(1, "Pending")
    world.wait(5)
    world.settle(5)
    assert world.status.outdated_consumers is None
    world.apply(1, config={"values": {"model": "newer"}})
    world.settle()
    world.add_pod(1)
    world.settle(5)
    assert world.status.outdated_consumers == ["pod-0"]


def test_refused_workloads_are_woken_for_a_while_once_status_is_lowered():
    world = published(2)
    refused = {"status": {"conditions": [{"type": "ReplicaFailure", "status": "True"}]}}
    world.workloads = [
        manifests.workload(1, "ReplicaSet") | refused,
        manifests.workload(1, "ReplicaSet", "fine"),
    ]
    world.apply(1)
    world.step()
    assert (world.published, world.plan.wake) == (1, [])
    world.step()
    assert [workload.name for workload in world.plan.wake] == ["server"]
    world.settle(FENCE)
    assert (world.plan.wake, world.status.waking_until) == ([], None)


def test_removing_config_leaves_nothing_to_do():
    world = published(2)
    world.apply(1, config=None)
    assert (world.settle(), world.config_map, plan.is_idle(world.officer)) == (None, None, True)


schemas = st.integers(1, 3)
events = st.one_of(
    st.tuples(st.sampled_from(["apply", "admit"]), schemas),
    st.tuples(st.sampled_from(["step", "crash", "settle", "remove pods", "delete config"]), st.just(0)),
    st.tuples(st.just("wait"), st.sampled_from([1, FENCE // 2, FENCE - 1, FENCE])),
)


@settings(max_examples=400)
@given(schemas, st.lists(events, min_size=10, max_size=40))
def test_no_pod_meets_config_above_its_schema_in_any_order(first, sequence):
    """An admitted pod takes the fence's whole length to be stored. The operator may crash mid-step."""
    world, in_flight = published(first), []
    for event, number in sequence:
        match event:
            case "apply":
                world.apply(number)
            case "admit" if number >= world.enforced:
                in_flight.append((world.now + timedelta(seconds=FENCE), number))
            case "step" | "crash":
                world.step(crash=event == "crash")
            case "settle":
                world.settle()
            case "remove pods":
                world.pods.clear()
            case "delete config":
                world.config_map = None
            case "wait":
                world.wait(number)
        while in_flight and in_flight[0][0] <= world.now:
            world.add_pod(in_flight.pop(0)[1])
        alive = [int(pod.labels[manifests.SCHEMA_LABEL]) for pod in world.pods]
        assert world.published <= min([world.enforced, *alive, *(schema for _, schema in in_flight)])

    world.pods.clear()
    world.apply(3)
    assert (world.settle(FENCE), world.published) == ("Applied", 3)
