"""The routes that need no credential. They tell nothing of what HQ holds but counts."""

import shutil

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from officer_operator.hq import metrics
from officer_operator.hq.store import database, search
from officer_operator.hq.web.context import HQ, json_response
from officer_operator.wire.viewer import PRODUCT, About

routes = web.RouteTableDef()


@routes.get("/api/v1/about", name="about")
async def about(request: web.Request) -> web.Response:
    return json_response(About(PRODUCT))


@routes.get("/healthz", name="healthz")
async def healthy(request: web.Request) -> web.Response:
    return web.Response(text="ok\n")


@routes.get("/readyz", name="readyz")
async def ready(request: web.Request) -> web.Response:
    await request.app[HQ].store.read(database.number, "SELECT max(id) FROM events")
    return web.Response(text="ok\n")


@routes.get("/metrics", name="metrics")
async def scrape(request: web.Request) -> web.Response:
    store = request.app[HQ].store
    metrics.DATABASE_BYTES.set(await store.read(database.used_bytes))
    disk = shutil.disk_usage(request.app[HQ].settings.data)
    metrics.DISK_BYTES.set(disk.total)
    metrics.DISK_FREE_BYTES.set(disk.free)
    metrics.UNINDEXED.set(await store.read(search.unindexed))
    return web.Response(body=generate_latest(metrics.REGISTRY), headers={"Content-Type": CONTENT_TYPE_LATEST})
