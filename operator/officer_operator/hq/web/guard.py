"""Stands before every route: a route needs a viewer unless it is listed here as open."""

import logging
import sqlite3

from aiohttp import web
from aiohttp.typedefs import Handler

from officer_operator.hq import metrics
from officer_operator.hq.web.context import HQ, Refusal, bearer, json_response

log = logging.getLogger(__name__)

OPEN_ROUTES = {"post", "about", "healthz", "readyz", "metrics"}


@web.middleware
async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    route = request.match_info.route.name
    try:
        if route not in OPEN_ROUTES and not request.app[HQ].viewers.is_password(
            bearer(request), request.remote
        ):
            raise Refusal(401, "unauthorized", "this needs the viewer's password")
        response = await handler(request)
    except Refusal as refusal:
        response = json_response({"error": refusal.message, "code": refusal.code}, refusal.status)
    except sqlite3.Error as error:
        log.error("The database failed", extra={"cause": error.sqlite_errorname})
        response = json_response({"error": "the database failed", "code": "storage"}, 503)
    if route == "post":
        metrics.POSTS.labels(response.status).inc()
    return response
