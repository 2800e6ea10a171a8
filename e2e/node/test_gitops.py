"""The GitOps examples, through each tool's own command line. Their controllers do not run here."""

import json

import pytest
import yaml

from deploy.programs import ROOT
from deploy.release import NAME, NAMESPACE
from e2e.node.harness.agents import EXAMPLES, OFFICER, Agents, claim, example, officer, pod
from e2e.node.harness.kubectl import attempt, manifest, output
from officer_operator.api.names import OFFICER_LABEL
from officer_operator.sandbox import tools
from tests.support.commands import eventually

SERVER_SIDE = ("--server-side", "--field-manager=gitops")


def flux(*args):
    return output(attempt(tools.install(["flux=2"]) / "flux", *args))


def documents(path):
    return {
        (one["kind"], one["metadata"]["name"]): one
        for one in yaml.safe_load_all((EXAMPLES / path).read_text())
    }


def flux_build(name, folder):
    kustomization = documents("flux/sync.yaml")["Kustomization", name]
    (file := folder / "kustomization.yaml").write_text(manifest(kustomization))
    path = ROOT / kustomization["spec"]["path"]
    return flux("build", "kustomization", name, f"--path={path}", f"--kustomization-file={file}", "--dry-run")


def argo_health(kubectl, target, folder):
    (file := folder / "object.json").write_text(json.dumps(kubectl.get(target)))
    command = [
        tools.install(["argocd-cli"]) / "argocd",
        "admin",
        "settings",
        "resource-overrides",
        "health",
        file,
    ]
    verdict = output(attempt(*command, f"--argocd-cm-path={EXAMPLES / 'argocd/health.yaml'}"))
    return verdict.split("STATUS: ")[1].split()[0]


def renders_cleanly(release, chart, values, folder):
    """The API server takes the chart under these values, and has nothing to warn of."""
    (file := folder / "values.yaml").write_text(manifest(values))
    rendered = release.helm("template", NAME, ROOT / chart, f"--values={file}")
    done = release.attempt(
        "apply", "-f-", *SERVER_SIDE, "--force-conflicts", "--dry-run=server", stdin=rendered
    )
    return f"deployment.apps/{NAME}-hq " in output(done) and not done.stderr


def test_what_flux_builds_forwards_and_shows_no_drift(new_namespace, hq, tmp_path):
    agents = Agents(kubectl := new_namespace("agents"), hq)
    built = flux_build("agents", tmp_path)
    kubectl("apply", "-f-", *SERVER_SIDE, "--dry-run=server", stdin=built)
    kubectl("apply", "-f-", *SERVER_SIDE, stdin=built)
    name = kubectl.pod(OFFICER_LABEL)
    agents.arrives(name, ["Started"])
    config = kubectl("exec", name, "-c", "agent", "--", "cat", "/etc/officer/officer.json")
    assert json.loads(config)["model"] == "opus"

    kubectl.wait(f"officer/{OFFICER}")
    assert kubectl("diff", "-f-", *SERVER_SIDE, stdin=built) == ""
    # Argo CD and `kubectl apply -k` build the same objects, without Flux's labels.
    plain = kubectl(
        "kustomize",
        ROOT / documents("argocd/applications.yaml")["Application", "agents"]["spec"]["source"]["path"],
    )
    kubectl("apply", "-f-", *SERVER_SIDE, stdin=plain)
    assert [one["metadata"]["generation"] for one in kubectl.get("officers,deployments")] == [1, 1]


def test_fluxs_own_schemas_take_its_example(cluster, release, new_namespace, tmp_path):
    exported = flux(
        "install", "--export", "--components=source-controller,kustomize-controller,helm-controller"
    )
    kinds = ("GitRepository", "Kustomization", "HelmRelease")
    crds = [
        one
        for one in yaml.safe_load_all(exported)
        if one.get("spec", {}).get("names", {}).get("kind") in kinds
    ]
    cluster.apply(*crds, flags=SERVER_SIDE)
    for crd in crds:
        cluster.wait(f"crd/{crd['metadata']['name']}", "condition=Established")
    flux_system, built = new_namespace("flux-system"), flux_build(NAME, tmp_path)
    flux_system("apply", "-k", EXAMPLES / "flux", *SERVER_SIDE)
    flux_system("apply", "-f-", *SERVER_SIDE, stdin=built)

    spec = flux_system.get(f"helmrelease/{NAME}")["spec"]
    assert (spec["releaseName"], spec["targetNamespace"]) == (NAME, NAMESPACE)
    assert renders_cleanly(release, spec["chart"]["spec"]["chart"], spec["values"], tmp_path)


def test_argo_cds_application_renders_the_chart(release, tmp_path):
    source = documents("argocd/applications.yaml")["Application", NAME]["spec"]["source"]
    assert renders_cleanly(release, source["path"], source["helm"]["valuesObject"], tmp_path)


def test_the_release_shows_no_drift(release):
    applied = release.helm("get", "manifest", NAME)
    done = release.attempt("diff", "-f-", "--server-side", "--field-manager=helm", stdin=applied)
    changes = [line for line in done.stdout.splitlines() if line.startswith(("- ", "+ "))]
    # Helm adds its ownership annotations as it applies, so its stored manifest lacks them.
    ours = ("annotations:", "meta.helm.sh/", "generation:")
    assert done.returncode in (0, 1), done.stderr
    assert [line for line in changes if not line[1:].strip().startswith(ours)] == []


@pytest.fixture
def verdicts(kubectl, tmp_path):
    """Releases one object with Helm, which waits by kstatus. Returns whether each tool takes it for ready."""

    def judge(one, settled):
        name = one["kind"].lower()
        target, chart = f"{name}/{one['metadata']['name']}", tmp_path / name
        (chart / "templates").mkdir(parents=True, exist_ok=True)
        (chart / "Chart.yaml").write_text(manifest({"apiVersion": "v2", "name": name, "version": "1.0.0"}))
        (chart / "templates/object.yaml").write_text(manifest(one))
        kubectl.helm("upgrade", "--install", name, chart)
        eventually(lambda: kubectl.condition(target).get("reason") == settled)
        patience = "--timeout=60s" if kubectl.condition(target)["status"] == "True" else "--timeout=2s"
        assert kubectl.attempt("diff", "-f-", *SERVER_SIDE, stdin=manifest(one)).returncode == 0
        return {
            "kstatus": kubectl.attempt_helm("upgrade", name, chart, "--wait=watcher", patience).returncode
            == 0,
            "kubectl": kubectl.attempt("wait", target, "--for=condition=Ready", "--timeout=0").returncode
            == 0,
            "argo": argo_health(kubectl, target, tmp_path),
        }

    return judge


def test_kubectl_kstatus_and_argo_cd_agree_on_both_kinds(kubectl, agents, verdicts):
    ready, not_ready = {"kstatus": True, "kubectl": True}, {"kstatus": False, "kubectl": False}
    manual = officer(claims="Manual")
    wrong_hq = officer(
        claims="Manual", hq=example("agent/officer.yaml")["spec"]["hq"] | {"url": "http://other.invalid"}
    )
    assert verdicts(wrong_hq, "SecretNotAllowed") == not_ready | {"argo": "Degraded"}
    assert verdicts(manual, "InForce") == ready | {"argo": "Healthy"}

    item = claim("judged", "judged")
    assert verdicts(item, "NoPods") == not_ready | {"argo": "Progressing"}
    kubectl.apply(pod("judged"))
    assert verdicts(item, "Forwarding") == ready | {"argo": "Healthy"}
