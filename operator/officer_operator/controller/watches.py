"""kopf's wiring: its watches feed the cache, and it writes nothing."""

import asyncio
import contextvars
import itertools
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import aiohttp
import kopf
import msgspec
from aiohttp.base_protocol import BaseProtocol

from officer_operator.controller.cache import Cache
from officer_operator.controller.freshness import Freshness, Stream
from officer_operator.kube.cluster import Cluster, KubeError
from officer_operator.kube.resources import CLAIMED_ITEMS, OFFICERS, PODS, Resource
from officer_operator.net.keepalive import probed_socket


def streams(namespaces: tuple[str, ...]) -> list[Stream]:
    return [(kind, scope) for kind in (OFFICERS, CLAIMED_ITEMS, PODS) for scope in namespaces or (None,)]


class _Metadata(msgspec.Struct):
    uid: str = ""
    more: str = msgspec.field(default="", name="continue")


class _Listing(msgspec.Struct):
    metadata: _Metadata
    items: "list[_Listing] | None" = None


class Watches:
    def __init__(
        self, cluster: Cluster, cache: Cache, freshness: Freshness, namespaces: tuple[str, ...]
    ) -> None:
        self._cluster, self._cache, self._freshness, self._namespaces = cluster, cache, freshness, namespaces
        self._streams = {kind.path(scope): (kind, scope) for kind, scope in streams(namespaces)}
        self._listed: dict[Stream, set[str]] = {}
        self._open: dict[Stream, aiohttp.ClientResponse] = {}
        freshness.on_silence = self._hang_up

    async def run(self, stop: asyncio.Event, drain: Callable[[], Awaitable[None]]) -> None:
        """Returns, after `drain`, on `stop`, SIGTERM or SIGINT. Raises if a watch dies."""

        async def clean_up(**_: Any) -> None:
            await drain()

        registry = kopf.OperatorRegistry()
        for kind in (OFFICERS, CLAIMED_ITEMS, PODS):
            group, _, version = kind.api_version.rpartition("/")
            kopf.on.event(group, version, kind.plural, id=kind.plural, param=kind, registry=registry)(
                self._on_event
            )
        kopf.on.login(registry=registry)(self._log_in)
        kopf.on.cleanup(registry=registry)(clean_up)
        await kopf.operator(
            registry=registry,
            settings=_settings(),
            standalone=True,
            clusterwide=not self._namespaces,
            namespaces=self._namespaces,
            stop_flag=stop,
        )

    async def _on_event(self, *, event: kopf.RawEvent, param: Any = None, **_: Any) -> None:
        # kopf's context holds the event, and would live on in every task and timer that the cache starts.
        contextvars.Context().run(self._apply, param, event["object"], event["type"] == "DELETED")

    def _apply(self, resource: Resource, body: Any, deleted: bool) -> None:
        try:
            self._cache.store(resource, body)
        finally:
            if deleted:
                self._cache.remove(resource, body["metadata"]["uid"])
            self._freshness.seen(body["metadata"]["uid"])

    async def _log_in(self, **_: Any) -> kopf.AiohttpSession:
        """kopf gets a session of ours, which is how we learn that a watch broke or a kind was listed anew."""
        session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=0, ssl=self._cluster.transport.ssl_context, socket_factory=probed_socket
            ),
            proxy=self._cluster.configuration.proxy,
            middlewares=(self._observe,),
        )
        return kopf.AiohttpSession(server=self._cluster.configuration.host, aiohttp_session=session)

    async def _observe(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        request.headers.update(await self._cluster.auth_headers())
        request.server_hostname = self._cluster.configuration.tls_server_name
        path, is_watch = request.url.path, "watch" in request.url.query
        stream = next((stream for suffix, stream in self._streams.items() if path.endswith(suffix)), None)
        response = await send(request)
        if is_watch and response.status == 200 and stream in self._open and self._freshness.in_outage:
            # etcd may have been restored meanwhile, and a watch from a revision that it has yet to reach
            # opens and stays silent.
            return _as_expired(response)
        if response.status == 401:
            # kopf would never use these credentials again. It does retry a connection.
            response.close()
            await self._cluster.log_in()
            raise aiohttp.ClientConnectionError("the API server did not accept our credentials")
        if stream and response.status == 200:
            if is_watch:
                if stream[0] is OFFICERS and stream in self._open:
                    await self._reread_officers(stream[1])
                self._watching(stream, response)
            else:
                self._listing(stream, await response.read(), first="continue" not in request.url.query)
        return response

    async def _reread_officers(self, namespace: str | None) -> None:
        """A CRD's upgrade ends its watches, but for some seconds before that they drop the new fields."""
        with suppress(KubeError):
            for body in await self._cluster.list(OFFICERS, namespace):
                known = self._cache.officers.rows.get(body["metadata"]["uid"])
                if known and known.metadata.resource_version == body["metadata"]["resourceVersion"]:
                    self._cache.store(OFFICERS, body)

    def _watching(self, stream: Stream, response: aiohttp.ClientResponse) -> None:
        def closed() -> None:
            if self._open.get(stream) is response:
                self._freshness.watch_closed(stream)

        if response.connection:
            self._open[stream] = response
            self._freshness.watch_opened(stream)
            response.connection.add_callback(closed)

    def _hang_up(self) -> None:
        """When the API server answers again, that says nothing of the watches' old connections."""
        for response in list(self._open.values()):
            response.close()

    def _listing(self, stream: Stream, body: bytes, first: bool) -> None:
        page = msgspec.json.decode(body, type=_Listing)
        uids = {item.metadata.uid for item in page.items or ()}
        self._open.pop(stream, None)
        self._freshness.watch_closed(stream)
        self._freshness.expect(uids)
        self._listed[stream] = uids if first else uids | self._listed[stream]
        if not page.metadata.more:
            self._cache.keep_only(*stream, self._listed.pop(stream))


def _as_expired(watch: aiohttp.ClientResponse) -> aiohttp.ClientResponse:
    """Makes kopf list anew. Asking for an old revision would not: a young cluster replays its history."""
    watch.close()
    loop = asyncio.get_running_loop()
    watch.content = aiohttp.StreamReader(BaseProtocol(loop), limit=1024, loop=loop)
    watch.content.feed_data(b'{"type": "ERROR", "object": {"code": 410}}')
    watch.content.feed_eof()
    return watch


class _NoDiffs(kopf.DiffBaseStorage):
    """Spares kopf a deep copy of every object: we have no handler that wants a diff."""

    def build(self, **_: Any) -> Any:
        return {}

    def fetch(self, **_: Any) -> None:
        return None

    def store(self, **_: Any) -> None:
        return None


class _Forever:
    """An API outage of any length must not end the process, which may hold the only copy of a pod's tail."""

    def __iter__(self) -> "itertools.chain[float]":
        return itertools.chain((0.5, 1), itertools.repeat(2))


def _settings() -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.posting.enabled = settings.posting.loggers = False
    settings.scanning.disabled = True
    # When one watch dies, kopf can hang on stopping the others. It then kills the process, once we have drained.
    settings.process.ultimate_exiting_timeout = 20
    settings.persistence.diffbase_storage = _NoDiffs()
    settings.networking.error_backoffs = _Forever()
    settings.networking.connect_timeout = 10
    settings.watching.server_timeout = 1800
    settings.watching.client_timeout = 1830
    settings.watching.chunk_size = 500
    settings.queueing.idle_timeout = 0.05  # a waiting worker holds its object's whole body
    return settings
