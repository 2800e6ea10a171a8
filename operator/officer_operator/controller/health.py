"""/metrics, /healthz and /readyz."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from officer_operator.controller import metrics
from officer_operator.controller.context import Context
from officer_operator.net.serving import listening


@asynccontextmanager
async def serving(context: Context, measure: Callable[[], None]) -> AsyncIterator[None]:
    async def scrape(_: web.Request) -> web.Response:
        measure()
        metrics.WATCH_HEALTHY.set(context.freshness.current)
        metrics.LEADER.set(context.replicas.leading)
        metrics.REPLICAS.set(len(context.replicas.members))
        return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    async def alive(_: web.Request) -> web.Response:
        # An API outage is no reason to restart, and a loop that dies ends the process by itself.
        return web.Response(text="ok\n")

    async def ready(_: web.Request) -> web.Response:
        if context.replicas.members and context.freshness.current:
            return web.Response(text="ok\n")
        return web.Response(status=503, text="the watches are not current\n")

    app = web.Application()
    app.add_routes([web.get("/metrics", scrape), web.get("/healthz", alive), web.get("/readyz", ready)])
    async with listening(app, None, context.settings.metrics_port, "--metrics-port"):
        yield
