"""The Secrets that we have read, by `get` alone, with the values that they used to hold."""

import asyncio
import base64
import time
from collections.abc import Iterable, Mapping
from typing import Final, NamedTuple

from officer_operator.api.names import HQ_URL_ANNOTATION
from officer_operator.controller.records import Key
from officer_operator.kube.cluster import Cluster, KubeError
from officer_operator.kube.resources import SECRETS, Object

_READS_A_SECOND: Final = 30
_AGE_RANGE: Final = (1.0, 30.0)
_UNUSED_SECONDS: Final = 600
_MAX_FORMER_VALUES: Final = 256


class Secret(NamedTuple):
    data: Mapping[str, str]
    hq_url: str | None = None
    former: tuple[tuple[str, str], ...] = ()
    """Keys and values from before a rotation. A running container may still hold them."""
    missing: bool = False
    unreadable: str = ""
    """Why we have never been able to read it."""

    def items(self, key: str | None) -> list[tuple[str, str]]:
        """Former and present. No key means all of them."""
        return [(name, value) for name, value in (*self.former, *self.data.items()) if key in (None, name)]

    def values(self, key: str) -> list[str]:
        return [value for _, value in self.items(key)]


NOT_READ: Final = Secret({}, unreadable="it has not been read yet")


class Secrets:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._known: dict[Key, Secret] = {}
        self._read_at: dict[Key, float] = {}
        self._failures: dict[Key, str] = {}
        self._reading: dict[Key, asyncio.Task[None]] = {}

    def __getitem__(self, key: Key) -> Secret:
        return self._known.get(key, NOT_READ)

    def failure(self, keys: Iterable[Key]) -> str | None:
        """Why the latest read of one of them failed, if it did."""
        return next((self._failures[key] for key in keys if key in self._failures), None)

    async def refresh(self, keys: Iterable[Key], max_age: float | None = None) -> None:
        """By default as often as a fixed budget of reads allows: each second for a few, less for thousands."""
        if max_age is None:
            max_age = _affordable_age(len(self._known))
        now, retry_age = time.monotonic(), _affordable_age(len(self._failures))
        stale = [
            key
            for key in keys
            if key not in self._read_at
            or now - self._read_at[key] > (retry_age if key in self._failures else max_age)
        ]
        for key in stale:
            if key not in self._reading:
                self._reading[key] = asyncio.create_task(self._read(key), name=f"read secret {key}")
        if stale:
            await asyncio.wait({self._reading[key] for key in stale})

    def forget_all_but(self, in_use: set[Key]) -> None:
        oldest = time.monotonic() - _UNUSED_SECONDS
        for key in [key for key, at in self._read_at.items() if at < oldest and key not in in_use]:
            del self._known[key], self._read_at[key]
            self._failures.pop(key, None)

    async def _read(self, key: Key) -> None:
        before = self[key]
        try:
            self._known[key] = _updated(before, await self._cluster.get(SECRETS, *key))
            self._failures.pop(key, None)
        except KubeError as error:
            why = "the operator may not get it" if error.status == 403 else "the API server did not answer"
            self._known[key] = before._replace(unreadable=why) if before.unreadable else before
            self._failures[key] = f"Secret {key[1]} cannot be read, as {why}"
        finally:
            del self._reading[key]
        self._read_at[key] = time.monotonic()


def _affordable_age(count: int) -> float:
    return min(max(_AGE_RANGE[0], count / _READS_A_SECOND), _AGE_RANGE[1])


def _updated(before: Secret, body: Object | None) -> Secret:
    data = {key: _text(value) for key, value in ((body or {}).get("data") or {}).items()}
    former = tuple(dict.fromkeys(x for x in (*before.former, *before.data.items()) if x not in data.items()))
    hq_url = body["metadata"].get("annotations", {}).get(HQ_URL_ANNOTATION) if body else None
    after = Secret(data, hq_url, former[-_MAX_FORMER_VALUES:], missing=body is None)
    return before if after == before else after


def _text(encoded: str) -> str:
    """A binary value can reach a transcript only in base64."""
    try:
        return base64.b64decode(encoded).decode()
    except UnicodeDecodeError:
        return encoded
