"""Signing in and out of the pages."""

import re
from urllib.parse import parse_qs

from aiohttp import web

from officer_operator.hq.viewers import SIGN_IN_SECONDS
from officer_operator.hq.web import html
from officer_operator.hq.web.context import HQ, Refusal
from officer_operator.hq.web.guard import COOKIE, is_viewer

MAX_FORM_BYTES = 4096
routes = web.RouteTableDef()

_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


def _onward(request: web.Request) -> web.Response:
    wanted = request.query.get("next", "")
    return web.Response(status=303, headers={"Location": wanted if _OWN_PATH.fullmatch(wanted) else "/"})


def _refuse_other_sites(request: web.Request) -> None:
    if request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site"):
        raise Refusal(403, "forbidden", "this form was sent from another site")


@routes.get("/sign-in", name="sign_in")
async def form(request: web.Request) -> web.Response:
    return _onward(request) if is_viewer(request) else html.page("sign_in.html", wrong=False)


@routes.post("/sign-in", name="sign_in")
async def sign_in(request: web.Request) -> web.Response:
    _refuse_other_sites(request)
    viewers = request.app[HQ].viewers
    body = await request.clone(client_max_size=MAX_FORM_BYTES).read()
    typed = parse_qs(body.decode(errors="replace")).get("password", [""])[0]
    if not viewers.is_password(typed, request.remote):
        return html.page("sign_in.html", status=401, wrong=True)
    response = _onward(request)
    response.set_cookie(
        COOKIE,
        await viewers.sign_in(),
        max_age=SIGN_IN_SECONDS,
        httponly=True,
        samesite="Lax",
        secure=request.headers.get("X-Forwarded-Proto") == "https",
    )
    return response


@routes.post("/sign-out")
async def sign_out(request: web.Request) -> web.Response:
    _refuse_other_sites(request)
    await request.app[HQ].viewers.sign_out(request.cookies.get(COOKIE, ""))
    response = web.Response(status=303, headers={"Location": "/sign-in"})
    response.del_cookie(COOKIE)
    return response
