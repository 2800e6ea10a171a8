"""The kinds that we read and write, and their paths on the API server."""

from typing import Any, NamedTuple
from urllib.parse import quote

from officer_operator.api.names import API_VERSION

Object = dict[str, Any]


class Resource(NamedTuple):
    api_version: str
    kind: str
    plural: str

    def path(self, namespace: str | None = None, name: str | None = None) -> str:
        root = f"/apis/{self.api_version}" if "/" in self.api_version else f"/api/{self.api_version}"
        scope = f"/namespaces/{quote(namespace, safe='')}" if namespace else ""
        return f"{root}{scope}/{self.plural}" + (f"/{quote(name, safe='')}" if name else "")


OFFICERS = Resource(API_VERSION, "Officer", "officers")
CLAIMED_ITEMS = Resource(API_VERSION, "ClaimedItem", "claimeditems")
PODS = Resource("v1", "Pod", "pods")
SECRETS = Resource("v1", "Secret", "secrets")
CONFIG_MAPS = Resource("v1", "ConfigMap", "configmaps")
EVENTS = Resource("v1", "Event", "events")
LEASES = Resource("coordination.k8s.io/v1", "Lease", "leases")
