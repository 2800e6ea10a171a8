"""The API server, through the official client's credentials and transport.

Objects stay plain JSON: the client's generated models cost more than the requests do.
"""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import aiohttp
import msgspec
import yaml
from kubernetes.aio import config
from kubernetes.aio.client.configuration import Configuration
from kubernetes.aio.client.rest import RESTClientObject

from officer_operator.errors import OfficerError
from officer_operator.kube.resources import Object, Resource
from officer_operator.net.causes import cause_of
from officer_operator.net.proxies import proxy_for

_OWN_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
_TIMEOUT = aiohttp.ClientTimeout(total=15, sock_connect=5)
_PAGE_SIZE = 500


class KubeError(OfficerError):
    """`status` is the API server's answer, or 0 if there was none."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Cluster:
    def __init__(self, kubeconfig: str | None, context: str | None) -> None:
        self._kubeconfig = kubeconfig or os.environ.get("KUBECONFIG")
        self._context = context
        self.configuration = Configuration()
        self.configuration.client_session_kwargs = {"trust_env": False}
        self.namespace = "default"
        """The context's namespace, or the pod's own."""
        self.transport: Any = None

    async def log_in(self) -> None:
        """Loads the credentials. Called again, it picks up renewed ones."""
        try:
            if "KUBERNETES_SERVICE_HOST" in os.environ and not (self._kubeconfig or self._context):
                config.load_incluster_config(client_configuration=self.configuration)
                self.namespace = _OWN_NAMESPACE.read_text().strip()
            else:
                _require_kubeconfig(self._kubeconfig or config.KUBE_CONFIG_DEFAULT_LOCATION)
                loader = await config.load_kube_config(self._kubeconfig, self._context, self.configuration)
                self.namespace = loader.current_context["context"].get("namespace") or "default"
                self.configuration.proxy = self.configuration.proxy or proxy_for(self.configuration.host)
        except config.ConfigException as error:
            raise KubeError(0, f"no cluster to talk to: {error} (set KUBECONFIG or --kubeconfig)") from None
        except yaml.YAMLError:
            raise KubeError(0, "the kubeconfig is not valid YAML") from None
        self.transport = self.transport or RESTClientObject(self.configuration)

    async def auth_headers(self) -> dict[str, str]:
        settings = await self.configuration.auth_settings()
        return {setting["key"]: setting["value"] for setting in settings.values() if setting["value"]}

    async def get(self, resource: Resource, namespace: str | None, name: str) -> Object | None:
        try:
            return await self.request("GET", resource.path(namespace, name))
        except KubeError as error:
            if error.status == 404:
                return None
            raise

    async def pages(
        self, resource: Resource, namespace: str | None, labels: str = "", metadata_only: bool = False
    ) -> AsyncIterator[list[Object]]:
        accept = "application/json" + (";as=PartialObjectMetadataList;g=meta.k8s.io;v=v1" * metadata_only)
        query = {"limit": _PAGE_SIZE, "labelSelector": labels}
        while True:
            page = await self.request("GET", f"{resource.path(namespace)}?{urlencode(query)}", accept=accept)
            yield page["items"] or []
            if not (more := page["metadata"].get("continue")):
                return
            query["continue"] = more

    async def list(self, resource: Resource, namespace: str | None, labels: str = "") -> list[Object]:
        """Uncached. No namespace means all of them."""
        return [item async for page in self.pages(resource, namespace, labels) for item in page]

    async def create(self, resource: Resource, body: Object) -> Object:
        body = {"apiVersion": resource.api_version, "kind": resource.kind} | body
        return await self.request("POST", resource.path(body["metadata"].get("namespace")), body)

    async def create_if_absent(self, resource: Resource, body: Object) -> None:
        try:
            await self.create(resource, body)
        except KubeError as error:
            if error.status != 409:
                raise

    async def patch(self, resource: Resource, namespace: str | None, name: str, changes: Object) -> Object:
        """A merge patch. With metadata.resourceVersion in it, a compare-and-swap that fails with 409."""
        return await self.request(
            "PATCH", resource.path(namespace, name), changes, content_type="application/merge-patch+json"
        )

    async def replace_status(
        self, resource: Resource, namespace: str, name: str, resource_version: str, status: Object
    ) -> Object:
        """Fails with 409 if the object has changed since `resource_version`."""
        operations = [
            {"op": "replace", "path": "/metadata/resourceVersion", "value": resource_version},
            {"op": "add", "path": "/status", "value": status},
        ]
        path = f"{resource.path(namespace, name)}/status"
        return await self.request("PATCH", path, operations, content_type="application/json-patch+json")

    async def delete(self, resource: Resource, namespace: str | None, name: str, uid: str) -> None:
        """Deletes that very object, if it is still there."""
        try:
            await self.request("DELETE", resource.path(namespace, name), {"preconditions": {"uid": uid}})
        except KubeError as error:
            if error.status not in (404, 409):
                raise

    async def request(
        self,
        method: str,
        path: str,
        body: object = None,
        content_type: str = "application/json",
        accept: str = "application/json",
    ) -> Object:
        host = self.configuration.host
        headers = {"Content-Type": content_type, "Accept": accept, "User-Agent": "officer-operator"}
        try:
            response = await self.transport.request(
                method, host + path, headers | await self.auth_headers(), body, _request_timeout=_TIMEOUT
            )
            data = await response.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise KubeError(0, f"cannot reach the API server at {host} ({cause_of(error)})") from None
        if response.status == 401:
            await self.log_in()
        try:
            answer: Object = msgspec.json.decode(data, type=dict)
        except msgspec.DecodeError:
            hint = ": are the CRDs installed?" if response.status == 404 else ""
            raise KubeError(response.status, f"the API server answered {response.status}{hint}") from None
        if response.status >= 300:
            raise KubeError(response.status, answer.get("message", f"status {response.status}"))
        return answer


def _require_kubeconfig(paths: str) -> None:
    """The client takes a file that is missing for one that is invalid."""
    if not any(os.path.exists(os.path.expanduser(path)) for path in paths.split(os.pathsep)):
        raise config.ConfigException(f"there is no kubeconfig at {paths}")


@asynccontextmanager
async def connect(kubeconfig: str | None = None, context: str | None = None) -> AsyncIterator[Cluster]:
    cluster = Cluster(kubeconfig, context)
    await cluster.log_in()
    try:
        yield cluster
    finally:
        await cluster.transport.close()
