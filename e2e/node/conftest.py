"""One node and one release for the whole suite; a namespace for each test.

It runs on kind where a Docker engine does, else on a local node.
"""

import fcntl
import itertools
import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest
import yaml

from deploy import release as chart
from deploy.cluster import Kind
from deploy.image import LOCAL, Builder
from deploy.programs import ROOT, docker_runs
from e2e.node.harness.agents import EXAMPLES, Agents
from e2e.node.harness.hq import Hq
from e2e.node.harness.kubectl import Kubectl
from e2e.node.harness.local_node import LocalNode
from e2e.node.harness.offline_images import PYTHON, OfflineBuilder

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "officer-operator"
LOGS = CACHE / "node-logs"
VALUES = (Path(__file__).with_name("values.yaml"), EXAMPLES / "namespace-per-instance/values.yaml")
DEFAULT_BASE = re.search("ARG BASE=(.+)", (ROOT / "Dockerfile").read_text())[1]
RESTRICTED = "pod-security.kubernetes.io/enforce=restricted"


@pytest.fixture(scope="package")
def builder():
    """Holds the lock that keeps a machine to one node, and its image store to one user."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "node.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if docker_runs():
            yield Builder(["docker"])
            return
        if os.geteuid():
            pytest.fail("the node suite needs a running Docker engine, or root", pytrace=False)
        offline = OfflineBuilder(CACHE / "images")
        yield offline
        offline.forget_old_builds()


@pytest.fixture(scope="package")
def base(builder):
    """A Python image with a shell."""
    return PYTHON if isinstance(builder, OfflineBuilder) else os.environ.get("BASE", DEFAULT_BASE)


@pytest.fixture(scope="package")
def image(builder, base):
    """The image under test. The node also knows it as deploy.image.LOCAL."""
    return builder.build(LOCAL, base)


@pytest.fixture(scope="package")
def kubeconfig():
    with tempfile.TemporaryDirectory(prefix="officer-node-") as folder:
        yield Path(folder, "kubeconfig")


@pytest.fixture(scope="package")
def node(builder, image, kubeconfig):
    """`node.tag(image, alias)` gives a loaded image another name."""
    if isinstance(builder, OfflineBuilder):
        shutil.rmtree(LOGS, ignore_errors=True)
        LOGS.mkdir()
        node = LocalNode(kubeconfig, LOGS, builder)
    else:
        node = Kind("officer-operator-e2e", kubeconfig)
    try:
        node.up()
        node.load(builder, image, LOCAL)
        yield node
    finally:
        node.down()


@pytest.fixture(scope="package")
def make_image(builder, base, node, tmp_path_factory):
    """Builds and loads an image: its name under localhost/, then its Dockerfile after FROM."""

    def make(name, instructions):
        context = tmp_path_factory.mktemp("image")
        (context / "Dockerfile").write_text(f"FROM {base}\n{instructions}\n")
        node.load(builder, builder.build(name, context=context), name)
        return name

    return make


@pytest.fixture(scope="package")
def cluster(node, kubeconfig):
    """kubectl and Helm, in no namespace."""
    return Kubectl(kubeconfig)


@pytest.fixture(scope="package")
def install(cluster, image):
    """Installs or upgrades the release as `make deploy` does. Takes Helm's flags, and `chart=`."""
    return lambda *flags, **options: chart.install(
        image, f"--kubeconfig={cluster.kubeconfig}", *flags, **options
    )


@pytest.fixture(scope="package")
def release(cluster, install):
    """kubectl and Helm in the namespace of the release, which is ready and has values.yaml's settings."""
    cluster("create", "namespace", chart.NAMESPACE)
    cluster("label", "namespace", chart.NAMESPACE, RESTRICTED)
    kubectl = cluster.within(chart.NAMESPACE)
    try:
        install(*(f"--values={path}" for path in VALUES), "--timeout=3m")
    except Exception:
        print(_state(kubectl))
        raise
    return kubectl


@pytest.fixture
def roll_back(release):
    """Returns to the revision that the test found, by the test's end at the latest."""

    def revision():
        return yaml.safe_load(release.helm("get", "metadata", chart.NAME, "-oyaml"))["revision"]

    found = settled = revision()

    def roll():
        nonlocal settled
        if revision() != settled:
            release.helm("rollback", chart.NAME, found, "--wait")
            settled = revision()

    yield roll
    roll()


@pytest.fixture(scope="package")
def hq(cluster, release):
    return Hq(cluster)


@pytest.fixture
def new_namespace(cluster, release):
    """Makes a namespace that lasts for this test, and returns kubectl for it."""
    made = []

    def make(name):
        cluster("create", "namespace", name)
        made.append(kubectl := cluster.within(name))
        kubectl.wait("serviceaccount/default", "create")
        return kubectl

    make.made = made
    yield make
    if made:
        cluster("delete", "namespace", *(one.namespace for one in made), "--wait=false", "--ignore-not-found")


_numbers = itertools.count(1)


@pytest.fixture
def kubectl(request, new_namespace):
    """kubectl and Helm in a namespace of this test's own."""
    words = re.findall("[a-z0-9]+", request.node.name.lower())
    return new_namespace(f"t{next(_numbers)}-{'-'.join(words[1:])}"[:40].rstrip("-"))


@pytest.fixture
def agents(kubectl, hq):
    return Agents(kubectl, hq)


@pytest.fixture
def terminal(terminal, kubectl):
    """In this test's namespace."""
    terminal.use_cluster(kubectl.kubeconfig, kubectl.namespace)
    return terminal


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """A failure shows what its namespaces and the operator looked like."""
    report = yield
    if report.failed and call.when == "call" and "release" in item.funcargs:
        for kubectl in (*getattr(item.funcargs.get("new_namespace"), "made", ()), item.funcargs["release"]):
            report.sections.append((f"namespace {kubectl.namespace}", _state(kubectl)))
    return report


def _state(kubectl):
    views = [
        ("get", "pods,officers,claimeditems", "-owide"),
        ("events", "--types=Warning"),
        *(
            ("logs", pod, "--all-containers", "--prefix", "--tail=30")
            for pod in kubectl.attempt("get", "pods", "-oname").stdout.split()[:8]
        ),
    ]
    return "\n".join(done.stdout + done.stderr for done in (kubectl.attempt(*view) for view in views))
