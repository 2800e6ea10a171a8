"""The image and the release, as `helm install --wait` leaves them."""

import re

import pytest

from deploy.image import LOCAL
from deploy.release import CHART, NAME, NAMESPACE
from tests.support.commands import eventually

OPERATOR = f"deployment/{NAME}"


def test_the_image_is_unprivileged_and_has_no_build_tools(release):
    script = """
        id -u
        touch /var/file 2>&1
        command -v pip pip3 cc gcc make
        python -c 'import importlib.util as u; print(u.find_spec("pip"), u.find_spec("setuptools"))'
    """
    user, write, modules = release("exec", OPERATOR, "--", "sh", "-c", script).splitlines()
    assert user == "65532"
    assert "Read-only file system" in write
    assert modules == "None None"


def test_the_redactors_rules_are_ready_for_any_user(kubectl):
    script = "from officer_operator.redact import catalogue as c; print(len(c._read(c.cache_file()).shapes))"
    overrides = '--overrides={"spec": {"securityContext": {"runAsUser": 1234}}}'
    kubectl(
        "run",
        "rules",
        f"--image={LOCAL}",
        "--restart=Never",
        overrides,
        "--command",
        "--",
        "python",
        "-c",
        script,
    )
    eventually(lambda: kubectl.get("pod/rules")["status"]["phase"] in ("Succeeded", "Failed"))
    assert int(kubectl("logs", "rules")) > 100


def test_the_alerts_and_dashboard_use_only_metrics_that_are_served(release):
    served = "\n".join(
        release("get", f"--raw=/api/v1/namespaces/{NAMESPACE}/services/{NAME}-{service}/proxy/metrics")
        for service in ("metrics:metrics", "hq:http")
    )
    files = (CHART / "files/alerts.yaml").read_text() + (CHART / "files/dashboard.json").read_text()
    used = {name.removesuffix("_bucket") for name in re.findall(r"\b(?:muster_officer|process)_\w+", files)}
    assert used <= set(re.findall(r"^# TYPE (\S+)", served, re.MULTILINE))


def may(kubectl, user, action):
    return kubectl.attempt("auth", "can-i", *action.split(), f"--as={user}").stdout.strip() == "yes"


@pytest.mark.parametrize(
    "action", ["list secrets", "create pods", "create pods --subresource=exec", "patch officers"]
)
def test_the_operator_is_denied(release, action):
    operator = f"system:serviceaccount:{NAMESPACE}:{NAME}"
    assert may(release, operator, "get secrets")
    assert not may(release, operator, action)


def test_each_role_allows_its_own_work_alone(kubectl):
    actions = ["list claimeditems", "create claimeditems", "create officers"]
    allowed = {f"{NAME}-viewer": 1, "view": 1, f"{NAME}-dispatcher": 2, f"{NAME}-editor": 3, "edit": 3}
    for role, count in allowed.items():
        kubectl("create", "rolebinding", role, f"--clusterrole={role}", f"--user={role}")
        assert [action for action in actions if may(kubectl, role, action)] == actions[:count], role
