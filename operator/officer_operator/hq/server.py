"""Puts HQ together, and serves until SIGTERM."""

import asyncio
import logging
import signal
from contextlib import suppress

from aiohttp import web

from officer_operator.hq import upkeep
from officer_operator.hq.news import News
from officer_operator.hq.rules import MAX_POST_BYTES
from officer_operator.hq.settings import Settings
from officer_operator.hq.store.access import Store
from officer_operator.hq.tokens import Tokens
from officer_operator.hq.viewers import Viewers
from officer_operator.hq.web import api, guard, html, live, pages, posts, service, sign_in
from officer_operator.hq.web.context import HQ, Parts
from officer_operator.net.serving import listening

log = logging.getLogger(__name__)


def application(hq: Parts) -> web.Application:
    app = web.Application(middlewares=[guard.guard], client_max_size=MAX_POST_BYTES)
    app[HQ] = hq
    for module in (posts, service, api, pages, live, sign_in):
        app.add_routes(module.routes)
    app.router.add_static("/static", html.STATIC, name="static")
    app.on_response_prepare.append(guard.add_headers)
    return app


async def serve(settings: Settings) -> None:
    store = Store(settings.data)
    hq = Parts(settings, store, Tokens(store.reader, settings.tokens), Viewers(store, settings), News())
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    chores = asyncio.create_task(upkeep.run(store, hq.news, hq.viewers, settings), name="hq-upkeep")
    chores.add_done_callback(lambda _: stop.set())
    try:
        async with listening(application(hq), *settings.listen, "--listen", shutdown_seconds=5) as address:
            log.info(
                "HQ is serving; `officerctl hq password` prints the viewers' password",
                extra={"host": address[0], "port": address[1]},
            )
            await stop.wait()
            hq.news.close()
    finally:
        chores.cancel()
        with suppress(asyncio.CancelledError):
            await chores
        await store.close()
