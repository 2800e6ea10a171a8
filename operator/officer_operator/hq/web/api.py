"""The read API, for `officerctl logs` and scripts."""

from aiohttp import web

from officer_operator.hq.news import hear
from officer_operator.hq.store import reads
from officer_operator.hq.web.context import HQ, TRANSCRIPT, address_of, json_response, number_in, span_in
from officer_operator.wire.viewer import MAX_PAGE

PREFIX = "/api/v1/view"
MAX_WAIT_SECONDS = 60
routes = web.RouteTableDef()


@routes.get(f"{PREFIX}{TRANSCRIPT}/events")
async def events(request: web.Request) -> web.Response:
    hq, address = request.app[HQ], address_of(request)
    tail = "tail" in request.query
    span = span_in(request, number_in(request, "tail" if tail else "limit", MAX_PAGE, MAX_PAGE), last=tail)
    wait = number_in(request, "wait", 0, MAX_WAIT_SECONDS)
    with hq.news.listen(address) as listener:
        _, page = await hq.store.read(reads.page, address, span)
        if not page.events and wait and await hear(listener, wait):
            _, page = await hq.store.read(reads.page, address, span)
    return json_response(page)
