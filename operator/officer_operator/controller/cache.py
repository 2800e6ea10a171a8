"""What the watches have shown, indexed for the questions that we ask of it."""

import logging
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from typing import Generic, TypeVar

from pydantic import ValidationError

from officer_operator.api.pods import Pod
from officer_operator.controller.records import ClaimRecord, Key, OfficerRecord
from officer_operator.kube.resources import CLAIMED_ITEMS, OFFICERS, PODS, Object, Resource

log = logging.getLogger(__name__)

T = TypeVar("T")


class Table(Generic[T]):
    """Objects by UID. Listeners get the old and the new value of each that changes."""

    def __init__(self) -> None:
        self.rows: dict[str, T] = {}
        self.listeners: list[Callable[[T | None, T | None], None]] = []
        self._indexes: list[Index[T]] = []

    def index(self, key: Callable[[T], Hashable | None]) -> "Index[T]":
        index = Index(key)
        for uid, row in self.rows.items():
            index.move(uid, None, row)
        self._indexes.append(index)
        return index

    def put(self, uid: str, new: T | None) -> None:
        old = self.rows.pop(uid, None)
        if new is not None:
            self.rows[uid] = new
        for index in self._indexes:
            index.move(uid, old, new)
        if old != new:
            for listener in self.listeners:
                listener(old, new)


class Index(Generic[T]):
    def __init__(self, key: Callable[[T], Hashable | None]) -> None:
        self._key = key
        self._buckets: dict[Hashable, dict[str, T]] = {}

    def __getitem__(self, key: Hashable) -> list[T]:
        return list(self._buckets.get(key, {}).values())

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._buckets)

    def move(self, uid: str, old: T | None, new: T | None) -> None:
        if old is not None and (key := self._key(old)) is not None:
            del self._buckets[key][uid]
            if not self._buckets[key]:
                del self._buckets[key]
        if new is not None and (key := self._key(new)) is not None:
            self._buckets.setdefault(key, {})[uid] = new


class Cache:
    def __init__(self) -> None:
        self.officers: Table[OfficerRecord] = Table()
        self.claims: Table[ClaimRecord] = Table()
        """A deleted claim stays for a while: it has a tail to drain, and it bounds the next one's window."""
        self.pods: Table[Pod] = Table()
        self.taken_until: dict[str, int] = {}
        """The time of the newest line that each running claim has read."""
        self.bearers: dict[str, str] = {}
        """By pod, the bearer that its ccd last accepted. A running ccd does not see its Secret change."""

        self.officers_in = self.officers.index(lambda officer: officer.key[0])
        self.claims_of_officer = self.claims.index(lambda claim: claim.officer)
        self.claims_of_instance = self.claims.index(lambda claim: claim.instance)
        self.claims_of_item = self.claims.index(lambda claim: claim.item)
        self.pods_in = self.pods.index(lambda pod: pod.namespace)
        self._officers_named = self.officers.index(lambda officer: officer.key)
        self._pods_named: dict[str | None, Index[Pod]] = {
            None: self.pods.index(lambda pod: (pod.namespace, pod.name))
        }

    def officer(self, key: Key) -> OfficerRecord | None:
        return next(reversed(self._officers_named[key]), None)

    def pods_named(self, instance: Key, name_label: str | None) -> list[Pod]:
        if name_label not in self._pods_named:
            label = name_label or ""
            self._pods_named[label] = self.pods.index(
                lambda pod: (pod.namespace, pod.labels[label]) if label in pod.labels else None
            )
        return self._pods_named[name_label][instance]

    def instance_keys(self, pod: Pod) -> Iterator[Key]:
        """Every instance that the pod could be."""
        for label in self._pods_named:
            if name := pod.labels.get(label) if label else pod.name:
                yield pod.namespace, name

    def store(self, resource: Resource, body: Object) -> None:
        uid = body["metadata"]["uid"]
        if resource is PODS:
            self.pods.put(uid, Pod.from_api(body))
        elif resource is OFFICERS:
            self.officers.put(uid, OfficerRecord.from_api(body))
        else:
            self._store_claim(body, self.claims.rows.get(uid))

    def _store_claim(self, body: Object, before: ClaimRecord | None) -> None:
        try:
            claim = ClaimRecord.from_api(body, _now(), before)
        except ValidationError:
            log.warning("unreadable ClaimedItem", extra={"claim": body["metadata"]["name"]})
            return
        if not before:
            taken = [self.taken_until.get(other.uid, 0) for other in self.claims_of_instance[claim.instance]]
            claim.refine_start(_now(), max(taken, default=0))
        self.claims.put(claim.uid, claim)

    def remove(self, resource: Resource, uid: str) -> None:
        if resource is PODS:
            self.pods.put(uid, None)
            self.bearers.pop(uid, None)
        elif resource is OFFICERS:
            self.officers.put(uid, None)
        elif (claim := self.claims.rows.get(uid)) and not claim.deleted_at:
            self.claims.put(uid, replace(claim, deleted_at=_now()))

    def keep_only(self, resource: Resource, namespace: str | None, listed: Iterable[str]) -> None:
        """kopf reports no deletion that happened while its watch was down."""
        homes = {
            PODS: ((uid, pod.namespace) for uid, pod in self.pods.rows.items()),
            OFFICERS: ((uid, officer.key[0]) for uid, officer in self.officers.rows.items()),
            CLAIMED_ITEMS: ((uid, claim.officer[0]) for uid, claim in self.claims.rows.items()),
        }[resource]
        for uid in {uid for uid, home in homes if namespace in (None, home)}.difference(listed):
            self.remove(resource, uid)


def _now() -> int:
    return int(time.time() * 1000)
