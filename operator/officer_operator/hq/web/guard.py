"""Stands before every route: a route needs a viewer unless it is listed here as open."""

import logging
import sqlite3
from urllib.parse import urlencode

from aiohttp import web
from aiohttp.typedefs import Handler

from officer_operator.errors import OfficerError
from officer_operator.hq import metrics
from officer_operator.hq.viewers import TooManyGuesses
from officer_operator.hq.web import html
from officer_operator.hq.web.context import HQ, Refusal, bearer, json_response

log = logging.getLogger(__name__)

COOKIE = "officer_hq"
OPEN_ROUTES = {"post", "about", "healthz", "readyz", "metrics", "static", "sign_in"}
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Server": "officer-operator",
}


def is_viewer(request: web.Request) -> bool:
    hq = request.app[HQ]
    named = hq.settings.trusted_header and request.headers.get(hq.settings.trusted_header, "").strip()
    if named and request.remote and hq.viewers.is_proxy(request.remote):
        return True
    if COOKIE in request.cookies and hq.viewers.is_signed_in(request.cookies[COOKIE]):
        return True
    return bool(bearer(request)) and hq.viewers.is_password(bearer(request), request.remote)


@web.middleware
async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        response = await _admit(request, handler)
    except Refusal as refusal:
        response = _refuse(request, refusal)
    except OfficerError as error:
        response = _refuse(request, Refusal(400, "bad_request", str(error)))
    except TooManyGuesses:
        response = _refuse(request, Refusal(429, "slow_down", "too many wrong passwords: wait a minute"))
        response.headers["Retry-After"] = "60"
    except ConnectionError:
        response = web.Response(status=499)  # the client has left
    except sqlite3.Error as error:
        log.error("The database failed", extra={"cause": str(error)})
        if request.writer.output_size:
            raise  # breaks the connection, so that half an export cannot pass for a whole one
        response = _refuse(request, Refusal(503, "storage", f"HQ's database failed: {error}"))
    if request.match_info.route.name == "post":
        metrics.POSTS.labels(response.status).inc()
    return response


async def _admit(request: web.Request, handler: Handler) -> web.StreamResponse:
    if missing := request.match_info.http_exception:
        # Whoever asks: the operator reads 404 as "this HQ lacks the route", and 401 as "fix the token".
        raise Refusal(missing.status, "no_route", "HQ has nothing at this address")
    if request.match_info.route.name in OPEN_ROUTES or is_viewer(request):
        return await handler(request)
    if _is_api(request) or bearer(request) or request.method != "GET":
        raise Refusal(401, "unauthorized", "this needs the viewers' password: `officerctl hq password`")
    raise web.HTTPSeeOther(f"/sign-in?{urlencode({'next': request.raw_path})}")


def _is_api(request: web.Request) -> bool:
    return request.path.startswith("/api/")


def _refuse(request: web.Request, refusal: Refusal) -> web.Response:
    if _is_api(request) or (request.method == "POST" and bearer(request)):
        response = json_response({"error": refusal.message, "code": refusal.code}, refusal.status)
    else:
        response = html.page("refusal.html", status=refusal.status, refusal=refusal)
    if refusal.status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    route = request.match_info.route.name
    if route != "post":
        response.headers.update(HEADERS)
        response.headers["Cache-Control"] = "max-age=31536000, immutable" if route == "static" else "no-store"
