import pytest
import yaml

from deploy.programs import ROOT, helm, run
from deploy.release import CHART
from officer_operator.api import crds

ON = {"enabled": True}
EVERYTHING = {
    "hq": ON | {"tokensSecret": "tokens", "passwordSecret": "password"},
    "metrics": {"serviceMonitor": ON, "alerts": ON, "dashboard": ON},
    "networkPolicy": ON,
    "namespaces": ["muster", "agent-1"],
    "grants": [{"officer": "muster/release-web", "namespaces": ["agent-*"]}],
}
DIGEST = "sha256:" + "ab" * 32


def of_kind(objects, *kinds):
    return [one for one in objects if one["kind"] in kinds]


def container(objects, name="officer-operator"):
    (deployment,) = (one for one in of_kind(objects, "Deployment") if one["metadata"]["name"] == name)
    return deployment["spec"]["template"]["spec"]["containers"][0]


def test_the_chart_passes_helms_lint():
    assert "0 chart(s) failed" in run(helm(), "lint", "--strict", CHART, "--set=image.repository=example")


def test_two_renders_match_byte_for_byte(template):
    first = template(**EVERYTHING)
    assert first.returncode == 0, first.stderr
    assert first.stdout == template(**EVERYTHING).stdout


def test_the_charts_version_is_the_packages():
    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
    assert f'\nversion = "{chart["appVersion"]}"\n' in (ROOT / "pyproject.toml").read_text()


def test_the_crds_are_the_generated_ones_and_are_kept(render):
    rendered = of_kind(render(), "CustomResourceDefinition")
    generated = {one["metadata"]["name"]: one["spec"] for one in crds.definitions()}
    assert {one["metadata"]["name"]: one["spec"] for one in rendered} == generated, "run `make crds`"
    assert {one["metadata"]["annotations"]["helm.sh/resource-policy"] for one in rendered} == {"keep"}


@pytest.mark.parametrize(
    ("image", "expected"),
    [
        ({}, "host:5000/op:0.1.0"),
        ({"tag": "1.10"}, "host:5000/op:1.10"),
        ({"tag": 20270102}, "host:5000/op:20270102"),
        ({"tag": "1.0", "digest": DIGEST}, f"host:5000/op@{DIGEST}"),
    ],
)
def test_the_image_is_named_as_given(render, image, expected):
    assert container(render(image={"repository": "host:5000/op"} | image))["image"] == expected


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"image": {}}, "set image.repository"),
        ({"image": {"repository": "op:1.0"}}, "/image/repository"),
        ({"image": {"repository": "op", "tag": 1.1}}, "/image/tag"),
        ({"replicas": 2}, "replicas"),
        ({"hq": {"enabled": "yes"}}, "/hq/enabled"),
        ({"namespaces": ["agents-*"]}, "/namespaces/0"),
        ({"grants": [{"officer": "release-web", "namespaces": ["a"]}]}, "/grants/0/officer"),
        ({"namespaces": ["a"], "grants": [{"officer": "a/web", "namespaces": ["b-*"]}]}, "names b-*, which"),
        ({"namespaces": ["b"], "grants": [{"officer": "a/web", "namespaces": ["b"]}]}, "names a, which"),
    ],
)
def test_a_wrong_value_is_refused_by_name(template, values, cause):
    done = template(**values)
    assert done.returncode != 0
    assert cause in done.stderr


def test_values_become_the_operators_flags(render):
    flags = container(render(**EVERYTHING, finishedTTLSeconds=31_536_000, fenceSeconds=0))["args"]
    assert set(flags) >= {
        "--namespace=muster",
        "--namespace=agent-1",
        "--grant=muster/release-web=agent-*",
        "--finished-ttl=31536000",
        "--fence-seconds=0",
        "--lease-namespace=system",
    }


def test_named_namespaces_bind_nothing_cluster_wide(render):
    bindings = of_kind(render(namespaces=["a", "123"]), "RoleBinding", "ClusterRoleBinding")
    assert {(one["kind"], one["metadata"].get("namespace")) for one in bindings} == {
        ("RoleBinding", name) for name in ("a", "123", "system")
    }


def test_a_second_release_can_leave_out_everything_cluster_wide(render):
    objects = render(
        namespaces=["system"],
        crds={"install": False},
        rbac={"userRoles": False},
        admissionPolicy={"enabled": False},
    )
    assert {one["metadata"].get("namespace") for one in objects} == {"system"}


def test_no_role_has_a_wildcard_or_lists_secrets(render):
    rules = [rule for role in of_kind(render(), "Role", "ClusterRole") for rule in role["rules"]]
    assert [rule["verbs"] for rule in rules if "secrets" in rule["resources"]] == [["get"]]
    assert not [rule for rule in rules if "*" in (*rule["verbs"], *rule["resources"], *rule["apiGroups"])]


def test_a_selector_never_takes_in_another_components_pods(render):
    objects = render(**EVERYTHING, podLabels={"app.kubernetes.io/component": "hq", "team": "platform"})
    pods = [one["spec"]["template"]["metadata"]["labels"] for one in of_kind(objects, "Deployment")]
    for service in of_kind(objects, "Service"):
        assert sum(service["spec"]["selector"].items() <= labels.items() for labels in pods) == 1


def test_the_longest_release_name_gives_valid_and_distinct_names(render):
    names = [(one["kind"], one["metadata"]["name"]) for one in render("r" * 53, hq=ON)]
    assert len(set(names)) == len(names)
    assert max(len(name) for kind, name in names if kind in ("Service", "Deployment")) <= 63


def test_hqs_volume_outlives_the_release(render):
    (claim,) = of_kind(render(hq=ON), "PersistentVolumeClaim")
    assert claim["metadata"]["annotations"]["helm.sh/resource-policy"] == "keep"
    assert not of_kind(render(hq=ON | {"persistence": {"existingClaim": "mine"}}), "PersistentVolumeClaim")
