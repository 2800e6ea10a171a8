"""The ccd's HTTP face, and its life as a process."""

import asyncio
import hmac
import logging
import math
import os
import re
import signal
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Final

import msgspec
from aiohttp import web

from officer_operator.ccd.service import NotReady, Service
from officer_operator.ccd.tracker import describe
from officer_operator.errors import OfficerError
from officer_operator.net.serving import listening
from officer_operator.transcript.harnesses import HARNESSES
from officer_operator.wire.ccd import MAX_WAIT_SECONDS, ROUTE, Failure, Problem, Query

SERVICE: Final = web.AppKey("service", Service)

_INTEGER: Final = re.compile(r"[-+]?[0-9]{1,19}")
_PLAIN_FIELDS: Final = ("after", "backfill", "session")
_LEAST: Final = {"after": -1, "backfill": 0, "since": 0, "until": 0, "limit": 0}

log = logging.getLogger(__name__)


def create_app(harness: str, root: Path, bearer: str, *, stale_seconds: float = 120) -> web.Application:
    """Serves one root. Any number of these can share a process."""
    expected = os.fsencode(bearer)

    async def lifetime(app: web.Application) -> AsyncIterator[None]:
        app[SERVICE] = Service(HARNESSES[harness], root, stale_seconds)
        yield

    async def release(app: web.Application) -> None:
        app[SERVICE].close()

    async def transcript(request: web.Request) -> web.Response:
        scheme, _, presented = request.headers.get("Authorization", "").partition(" ")
        if not (hmac.compare_digest(os.fsencode(presented.strip()), expected) and scheme.lower() == "bearer"):
            return _failure(401, "unauthorized", "the bearer is missing or wrong")
        try:
            query = _parse(request)
        except ValueError as error:
            return _failure(400, "bad_request", str(error))
        try:
            return _json(200, await request.app[SERVICE].answer(query, lambda: request.transport is not None))
        except NotReady as error:
            return _failure(503, "not_ready", str(error))
        except (OSError, OfficerError) as error:
            return _failure(503, "not_ready", describe(error))

    async def health(request: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    app = web.Application()
    app.cleanup_ctx.append(lifetime)
    app.on_shutdown.append(release)
    app.add_routes(
        [web.get(ROUTE, transcript, allow_head=False), web.get("/healthz", health), web.get("/", health)]
    )
    return app


async def serve(
    app: web.Application, host: str | None, port: int, *, grace_seconds: float, first_reader_seconds: float
) -> None:
    """Until SIGTERM and the readers' last reads. SIGINT does not wait for them."""
    terminated, interrupted = asyncio.Event(), asyncio.Event()
    loop = asyncio.get_running_loop()
    loop.add_signal_handler(signal.SIGTERM, terminated.set)
    loop.add_signal_handler(signal.SIGINT, interrupted.set)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGTERM})

    async def drain() -> None:
        await terminated.wait()
        log.info("Stopping once every reader has the tail")
        try:
            await asyncio.wait_for(app[SERVICE].drain(first_reader_seconds), grace_seconds)
        except TimeoutError:
            log.warning("The grace period ended before every reader had the tail")

    async with listening(app, host, port, "--listen") as address:
        log.info("Listening", extra={"port": address[1]})
        endings = [asyncio.create_task(drain()), asyncio.create_task(interrupted.wait())]
        await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)


def _parse(request: web.Request) -> Query:
    given = {name: value for name, value in request.query.items() if value}
    if "reader" not in given:
        given = {name: given[name] for name in _PLAIN_FIELDS if name in given}
    fields: dict[str, object] = dict(given)
    for name, least in _LEAST.items():
        if name in given:
            if not _INTEGER.fullmatch(given[name]) or int(given[name]) < least:
                raise ValueError(f"{name} must be an integer, {least} or more")
            fields[name] = int(given[name])
    query = msgspec.convert(fields, Query, strict=False)
    if math.isnan(query.wait) or query.wait < 0:
        raise ValueError("wait must be a number of seconds")
    return msgspec.structs.replace(query, wait=min(query.wait, MAX_WAIT_SECONDS))


def _failure(status: int, kind: str, message: str) -> web.Response:
    return _json(status, Failure(Problem(kind, message)))


def _json(status: int, body: object) -> web.Response:
    return web.Response(status=status, body=msgspec.json.encode(body), content_type="application/json")
