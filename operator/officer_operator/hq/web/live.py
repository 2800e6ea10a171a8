"""Server-sent events for open pages. A stream reads from the store, after the last seq that its page has,
so a reconnection can neither skip nor repeat an event."""

import asyncio

import msgspec
from aiohttp import web
from msgspec.structs import replace

from officer_operator.hq import metrics
from officer_operator.hq.news import ANYTHING, hear
from officer_operator.hq.store import reads
from officer_operator.hq.web import html
from officer_operator.hq.web.api import PREFIX
from officer_operator.hq.web.context import HQ, TRANSCRIPT, address_of, kinds_in, span_in
from officer_operator.hq.web.guard import is_viewer
from officer_operator.hq.web.pages import EVENTS_A_PAGE

HEARTBEAT_SECONDS = 15
routes = web.RouteTableDef()


async def _open_stream(request: web.Request) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"})
    await response.prepare(request)
    return response


def _goes_on(request: web.Request) -> bool:
    return not request.app[HQ].news.closed and is_viewer(request)


@routes.get(f"{PREFIX}{TRANSCRIPT}/live", allow_head=False)
async def transcript(request: web.Request) -> web.StreamResponse:
    hq, address = request.app[HQ], address_of(request)
    span, kinds = span_in(request, EVENTS_A_PAGE), kinds_in(request)
    response = await _open_stream(request)
    with hq.news.listen(address) as listener, metrics.LIVE_PAGES.track_inprogress():
        while _goes_on(request):
            found, page = await hq.store.read(reads.page, address, span)
            if found:
                span = replace(
                    span, after=page.events[-1].seq if page.more else max(span.after, found.last_seq)
                )
            update = {
                "after": span.after,
                "rows": html.render("events.html", address=address, events=page.events, around=0),
                "head": ""
                if page.more
                else html.render("head.html", address=address, transcript=found, kinds=kinds),
            }
            await response.write(b"data: %b\n\n" % msgspec.json.encode(update))
            if not page.more:
                await asyncio.sleep(0.015)  # a screen shows no more than this
                await hear(listener, HEARTBEAT_SECONDS)
    return response


@routes.get(f"{PREFIX}/live", allow_head=False)
async def anything(request: web.Request) -> web.StreamResponse:
    """Tells a list to load itself again."""
    response = await _open_stream(request)
    with request.app[HQ].news.listen(ANYTHING) as listener:
        while _goes_on(request):
            await response.write(b"data: {}\n\n")
            await asyncio.sleep(0.5)
            await hear(listener, HEARTBEAT_SECONDS)
    return response
