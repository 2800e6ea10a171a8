"""The chart's admission policy on a real API server. No operator runs: status is set by hand."""

import itertools
import re

import pytest

from e2e.node.harness.kubectl import manifest
from officer_operator.api.officer import Officer
from officer_operator.check import files
from officer_operator.check.report import check
from officer_operator.rollout.consumers import consumers_of, template_of
from tests.rollout.admission import dry_run, enforce, refused
from tests.rollout.manifests import KINDS, officer, pod, references, workload
from tests.support.commands import eventually

pytestmark = pytest.mark.xdist_group("policy")

IMAGE_SCHEMAS = [
    {"regex": r"server:1\.", "schemaVersion": 1},
    {"regex": r"(?i)^SERVER:\d", "schemaVersion": 3},
    {"regex": "ccd:old$", "schemaVersion": 2},
    {"regex": "ccd:new$", "schemaVersion": 4},
]


def test_the_policy_the_operator_and_check_agree(kubectl, tmp_path):
    body = officer(3, imageSchemas=IMAGE_SCHEMAS)
    enforce(kubectl, body)
    labels = [None, "", "0", "2", "3", "003", "10", "v3", "3.0", "9" * 30]
    cases = [
        *(
            {"label": label, "image": image, "sidecar": sidecar}
            for label, image, sidecar in itertools.product(
                labels, ["server:1.0", "server:3.0", "unlisted"], [None, "ccd:unlisted", "ccd:old", "ccd:new"]
            )
        ),
        *(
            {"image": "unlisted", "via": via, "config_map": name}
            for via, name in itertools.product([None, *references()], ["web-config", "web"])
        ),
    ]
    pods = [pod(name=f"p{number}", **case) for number, case in enumerate(cases)]
    consumers = consumers_of(Officer.model_validate(body), [template_of("Pod", one) for one in pods])
    too_old = {consumer.template.name for consumer in consumers if consumer.schema < 3}
    (path := tmp_path / "all.yaml").write_text(manifest(body, *pods))
    findings = check(files.read([str(path)], "")).findings

    assert 0 < len(too_old) < len(consumers) < len(pods)
    assert refused(kubectl, *pods) == too_old
    assert {f.subject.removeprefix("Pod ") for f in findings if "needs schema" in f.message} == too_old


def test_an_image_outranks_the_label_and_an_unlisted_sidecar_has_no_say(kubectl):
    enforce(kubectl, officer(3, imageSchemas=IMAGE_SCHEMAS))
    pods = [
        pod(3, "rolled-back", image="server:1.0", sidecar="ccd:new"),
        pod(1, "upgraded", image="server:3.0", sidecar="ccd:unlisted"),
    ]
    assert refused(kubectl, *pods) == {"rolled-back"}


def test_a_refusal_says_what_to_revert(kubectl):
    enforce(kubectl, officer(2), schema=2)
    message = dry_run(kubectl, pod(1))
    assert "declares schema 1 by its label, but the ConfigMap web-config needs schema 2" in message
    assert "Officer web: remove the keys above schema 1, set spec.transcript.enabled to false" in message
    assert 'malformed label officer-operator.dev/schema="v2"' in dry_run(kubectl, pod("v2"))


def test_the_fence_refuses_but_a_spec_that_is_only_asked_for_does_not(kubectl):
    kubectl.apply(officer(3, "held", schemaVersion=3))
    enforce(kubectl, officer(), "fenceSchemaVersion")
    assert refused(kubectl, pod(1, "fenced"), pod(1, "free", config_map="held-config")) == {"fenced"}


def test_each_officer_guards_its_own_config_in_its_own_namespace(kubectl):
    enforce(kubectl, officer(name="two"), schema=2)
    enforce(kubectl, officer(name="three"), schema=3)
    pods = [
        pod(schema, f"{name}-{schema}", config_map=f"{name}-config")
        for name in ("two", "three")
        for schema in (1, 2, 3)
    ]
    assert refused(kubectl, *pods) == {"two-1", "three-1", "three-2"}
    assert dry_run(kubectl.within("default"), *pods) == ""


def test_workloads_are_warned_and_never_refused(kubectl):
    enforce(kubectl, officer(3))
    old = [workload(2, kind, "old") for kind in KINDS]
    recreated = workload(2, name="recreated", spec={"strategy": {"type": "Recreate"}})
    sound = [workload(3, kind, "sound") for kind in KINDS]
    done = kubectl.attempt("create", "--dry-run=server", "-f-", stdin=manifest(*old, recreated, *sound))
    assert done.returncode == 0
    warned = re.findall(r"Warning: .*The pod template of (\w+ \w+) declares schema 2", done.stderr)
    assert warned == [*(f"{kind} old" for kind in KINDS), "Deployment recreated"]
    assert done.stderr.count("Its strategy is Recreate, so it is down") == 1


def test_a_pod_cannot_go_back_in_place_but_an_old_one_can_be_edited_and_deleted(kubectl):
    kubectl.apply(pod(name="old", image="server:1.0"), pod(name="new", image="server:3.0"))
    enforce(kubectl, officer(3, imageSchemas=IMAGE_SCHEMAS))
    assert "needs schema 3" in kubectl.attempt("set", "image", "pod/new", "server=server:1.0").stderr
    kubectl("label", "pod/old", "any=thing")
    kubectl("delete", "pod/old")


@pytest.mark.parametrize("regex", ["(", r"\C", "a*"])
def test_a_regex_that_the_policy_could_not_run_never_gets_in(kubectl, regex):
    body = officer(imageSchemas=[{"regex": regex, "schemaVersion": 1}])
    assert "regex must be in RE2 syntax" in dry_run(kubectl, body)


def test_the_largest_image_table_is_within_the_policys_budget(kubectl):
    table = [{"regex": f"{number}".ljust(256, "x"), "schemaVersion": 3} for number in range(100)]
    enforce(kubectl, officer(3, imageSchemas=table))
    crowded = pod(1, "crowded")
    crowded["spec"]["containers"] += [{"name": f"c{number}", "image": "i" * 128} for number in range(9)]
    assert refused(kubectl, crowded) == {"crowded"}


def test_nothing_is_refused_while_the_crds_are_gone(kubectl):
    enforce(kubectl, officer(3))
    definition = kubectl("get", "crd/officers.officer-operator.dev", "-ojson")
    kubectl("delete", "crd/officers.officer-operator.dev")
    try:
        assert dry_run(kubectl, pod(via=None), workload(via=None)) == ""
        eventually(lambda: dry_run(kubectl, pod(1)) == "")
    finally:
        kubectl("create", "-f-", stdin=definition)
    eventually(lambda: kubectl("get", "officers", "-oname") == "")
    enforce(kubectl, officer(3))
