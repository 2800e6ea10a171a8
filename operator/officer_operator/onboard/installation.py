"""Finds what the chart installed: the image, and the bundled HQ."""

from collections.abc import Sequence
from typing import Final, NamedTuple

from officer_operator.api.names import OPERATOR
from officer_operator.daily.inventory import choices
from officer_operator.errors import OfficerError
from officer_operator.kube.cluster import Cluster, KubeError
from officer_operator.kube.resources import Object, Resource
from officer_operator.kube.workloads import WORKLOADS

_SERVICES: Final = Resource("v1", "Service", "services")
_OURS: Final = f"app.kubernetes.io/name={OPERATOR},app.kubernetes.io/component"


class BundledHq(NamedTuple):
    namespace: str
    name: str
    """Of its Service and its Deployment."""
    port: int

    @property
    def url(self) -> str:
        return f"http://{self.name}.{self.namespace}.svc:{self.port}/api/v1"


class Installation(NamedTuple):
    image: str | None = None
    pull_policy: str | None = None
    pull_secrets: Sequence[str] = ()
    hq: BundledHq | None = None


async def find(cluster: Cluster, namespace: str) -> Installation:
    """The release that watches the namespace. It is empty if there is none that the user may see."""
    operators = await _visible(cluster, WORKLOADS["Deployment"], f"{_OURS}=operator")
    watching = [one for one in operators if namespace in (_watched(one) or [namespace])]
    if operators and not watching:
        watched = choices(name for one in operators for name in _watched(one))
        raise OfficerError(
            f"the operator watches only {watched}: add {namespace} to the chart's value namespaces"
        )
    # Anyone can put our labels on a Deployment, and its image would get to read the agent's files.
    if len(watching) > 1:
        homes = choices(one["metadata"]["namespace"] for one in watching)
        raise OfficerError(f"several operators watch {namespace}, from {homes}: give --image and --hq-url")
    if not watching:
        return Installation()
    metadata, pod = watching[0]["metadata"], watching[0]["spec"]["template"]["spec"]
    release = f"app.kubernetes.io/instance={metadata['labels'].get('app.kubernetes.io/instance', '')}"
    hqs = [
        BundledHq(metadata["namespace"], one["metadata"]["name"], one["spec"]["ports"][0]["port"])
        for one in await _visible(cluster, _SERVICES, f"{_OURS}=hq,{release}")
        if one["metadata"]["namespace"] == metadata["namespace"]
    ]
    return Installation(
        pod["containers"][0]["image"],
        pod["containers"][0].get("imagePullPolicy"),
        [secret["name"] for secret in pod.get("imagePullSecrets", ())],
        next(iter(hqs), None),
    )


def _watched(operator: Object) -> list[str]:
    """None means all."""
    args = operator["spec"]["template"]["spec"]["containers"][0].get("args", ())
    return [arg.removeprefix("--namespace=") for arg in args if arg.startswith("--namespace=")]


async def _visible(cluster: Cluster, resource: Resource, labels: str) -> list[Object]:
    """Whoever may not list across namespaces may still be able to in the usual one."""
    for namespace in (None, OPERATOR):
        try:
            return await cluster.list(resource, namespace, labels)
        except KubeError as error:
            if error.status != 403:
                raise
    return []
