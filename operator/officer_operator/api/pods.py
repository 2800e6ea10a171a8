"""The little of a pod that we keep, as a cluster can hold very many."""

import sys
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple, Self

from msgspec import Struct

from officer_operator.api.names import ITEM_ANNOTATION

Json = Mapping[str, Any]

_OWN = ("containers", "initContainers")
"""A debugging container has the pod's Secrets, but no say in its schema."""


class SecretUse(NamedTuple):
    name: str
    key: str | None
    """None means all of them."""
    variable: str = ""
    """The name under which a container gets that key."""


class Pod(Struct, frozen=True, gc=False):
    namespace: str
    name: str
    uid: str
    created: datetime
    labels: dict[str, str]
    item: str | None
    owner_kind: str | None
    ip: str | None
    phase: str
    deleting: bool
    stopping: bool
    """It is being deleted, or only its sidecars still run."""
    images: tuple[str, ...]
    secrets: tuple[SecretUse, ...]
    config_maps: tuple[str, ...]

    @property
    def finished(self) -> bool:
        return self.phase in ("Succeeded", "Failed")

    @classmethod
    def from_api(cls, body: Json) -> Self:
        meta, spec, status = body["metadata"], body["spec"], body.get("status", {})
        owners = meta.get("ownerReferences", ())
        return cls(
            namespace=sys.intern(meta["namespace"]),
            name=meta["name"],
            uid=meta["uid"],
            created=datetime.fromisoformat(meta["creationTimestamp"]),
            labels={sys.intern(key): sys.intern(value) for key, value in meta.get("labels", {}).items()},
            item=meta.get("annotations", {}).get(ITEM_ANNOTATION),
            owner_kind=next((owner["kind"] for owner in owners if owner.get("controller")), None),
            ip=status.get("podIP"),
            phase=status.get("phase", "Pending"),
            deleting="deletionTimestamp" in meta,
            stopping="deletionTimestamp" in meta or _has_done_its_work(spec, status),
            images=tuple(sys.intern(container.get("image", "")) for container in containers(spec, _OWN)),
            secrets=tuple(dict.fromkeys(secrets_used(spec))),
            config_maps=tuple(dict.fromkeys(config_maps_used(spec))),
        )


def _has_done_its_work(spec: Json, status: Json) -> bool:
    policy = spec.get("restartPolicy")
    ends = [found.get("state", {}).get("terminated") for found in status.get("containerStatuses") or ()]
    return bool(ends) and all(
        end and (policy == "Never" or (policy == "OnFailure" and end.get("exitCode") == 0)) for end in ends
    )


def containers(spec: Json, kinds: tuple[str, ...] = (*_OWN, "ephemeralContainers")) -> list[Json]:
    return [container for kind in kinds for container in spec.get(kind) or ()]


def secrets_used(spec: Json) -> Iterator[SecretUse]:
    """What a pod spec's containers receive. Image pull Secrets go to the kubelet alone."""
    for ref in _references(spec, "secret"):
        name = ref.get("name") or ref.get("secretName", "")
        keys = [ref["key"]] if "key" in ref else [item["key"] for item in ref.get("items") or ()]
        yield from (SecretUse(name, key, ref.get("variable", "")) for key in keys or [None])


def config_maps_used(spec: Json) -> Iterator[str]:
    return (ref.get("name", "") for ref in _references(spec, "configMap"))


def _references(spec: Json, kind: str) -> Iterator[Json]:
    """Secrets and ConfigMaps reach a container in the same four ways."""
    holders: list[tuple[Json, str]] = []
    for container in containers(spec):
        for env in container.get("env") or ():
            if ref := (env.get("valueFrom") or {}).get(f"{kind}KeyRef"):
                yield ref | {"variable": env.get("name", "")}
        holders += [(source, f"{kind}Ref") for source in container.get("envFrom") or ()]
    for volume in spec.get("volumes") or ():
        projected = (volume.get("projected") or {}).get("sources") or ()
        holders += [(source, kind) for source in (volume, *projected)]
    yield from (holder[key] for holder, key in holders if holder.get(key))
