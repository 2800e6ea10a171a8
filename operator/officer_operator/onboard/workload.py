"""The workload that runs the agent, from the cluster or from a file."""

from typing import Any, Final, NamedTuple

from officer_operator.check import files
from officer_operator.check.findings import Finding, Manifest
from officer_operator.daily.inventory import choices
from officer_operator.errors import OfficerError
from officer_operator.kube.cluster import Cluster
from officer_operator.kube.resources import Object
from officer_operator.kube.workloads import WORKLOADS
from officer_operator.rollout.consumers import template_path

_SHORT_NAMES: Final = {
    "Deployment": "deploy",
    "StatefulSet": "sts",
    "DaemonSet": "ds",
    "CronJob": "cj",
    "Job": "job",
}
_KINDS: Final = {
    spelling: kind
    for kind, short in _SHORT_NAMES.items()
    for spelling in (short, kind.lower(), WORKLOADS[kind].plural)
}
_DEFAULT_CONTAINER: Final = "kubectl.kubernetes.io/default-container"


class Workload(NamedTuple):
    kind: str
    body: Object
    namespace: str
    """Empty if a file leaves it to whoever applies it."""
    file: str | None = None
    """For a Job, which cannot be changed once it exists, the file that it is made from."""

    @property
    def name(self) -> str:
        return str(self.body["metadata"]["name"])

    @property
    def reference(self) -> str:
        return f"{self.kind.lower()}/{self.name}"

    @property
    def template(self) -> Object:
        found = self.body
        for key in template_path(self.kind):
            found = found[key]
        return found

    def container(self, wanted: str | None) -> Object:
        by_name: dict[str, Object] = {one["name"]: one for one in self.template["spec"]["containers"]}
        default = self.template.get("metadata", {}).get("annotations", {}).get(_DEFAULT_CONTAINER)
        name = wanted or (next(iter(by_name)) if len(by_name) == 1 else default)
        if name not in by_name:
            raise OfficerError(f"name the agent's container with -c: {self.reference} has {choices(by_name)}")
        return by_name[name]


def parse_reference(text: str) -> tuple[str, str]:
    """A bare name is a Deployment's."""
    spelling, _, name = text.strip().rpartition("/")
    if not (kind := _KINDS.get(spelling.lower().partition(".")[0] or "deployment")) or not name:
        kinds = choices(map(str.lower, _SHORT_NAMES))
        raise OfficerError(f"{text!r} is not KIND/NAME, where KIND is one of {kinds}")
    return kind, name


async def from_cluster(cluster: Cluster, namespace: str, reference: str) -> Workload:
    kind, name = parse_reference(reference)
    if kind == "Job":
        raise OfficerError("a Job cannot be changed once it exists: give its manifest with -f")
    if body := await cluster.get(WORKLOADS[kind], namespace, name):
        return Workload(kind, body, namespace)
    known = choices(one["metadata"]["name"] for one in await cluster.list(WORKLOADS[kind], namespace))
    hint = f", only: {known}" if known else ": pick another namespace with -n"
    raise OfficerError(f"namespace {namespace} has no {kind} {name!r}{hint}")


def from_file(path: str, reference: str | None, namespace: str | None) -> Workload:
    manifests = []
    for found in files.read([path], ""):
        if isinstance(found, Manifest):
            manifests.append(found)
        elif isinstance(found, Finding) and found.is_fault:
            raise OfficerError(str(found))
    workloads = [one for one in manifests if one.kind in _SHORT_NAMES]
    wanted = reference and parse_reference(reference)
    meant = [one for one in workloads if not wanted or (one.kind, one.name) == wanted]
    if len(meant) != 1:
        known = choices(repr(f"{one.kind.lower()}/{one.name}") for one in workloads)
        none = f"{path} holds no workload: no object's kind is one of {choices(_SHORT_NAMES)}"
        raise OfficerError(f"name one of {known} in {path}" if known else none)
    (one,) = meant
    if namespace and one.namespace not in ("", namespace):
        raise OfficerError(f"{path} is for namespace {one.namespace!r}, but -n says {namespace}")
    if not _is_complete(one):
        raise OfficerError(str(one.fault("needs a name, and a pod template whose containers have names", [])))
    is_whole_file = len(manifests) == 1 and path != "-"
    source = one.source if one.kind == "Job" and is_whole_file else None
    return Workload(one.kind, one.body, namespace or one.namespace, source)


def _is_complete(manifest: Manifest) -> bool:
    containers: Any = manifest.get(*template_path(manifest.kind), "spec", "containers")
    return bool(
        manifest.text("metadata", "name")
        and isinstance(containers, list)
        and containers
        and all(isinstance(one, dict) and isinstance(one.get("name"), str) for one in containers)
    )
