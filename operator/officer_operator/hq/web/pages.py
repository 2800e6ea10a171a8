"""The pages. Each works without scripts, which only add what is live."""

import sqlite3
from typing import Any

from aiohttp import web

from officer_operator.errors import OfficerError
from officer_operator.hq.store import overview, reads
from officer_operator.hq.store.search import Results
from officer_operator.hq.store.words import Query
from officer_operator.hq.web import html
from officer_operator.hq.web.context import (
    HQ,
    OFFICER,
    TRANSCRIPT,
    Refusal,
    address_of,
    kinds_in,
    number_in,
    search_for,
    span_in,
)

OFFICERS_A_PAGE = 20
ROWS_A_CARD = 4
ROWS_A_PAGE = 50
EVENTS_A_PAGE = 100
routes = web.RouteTableDef()


def _card(db: sqlite3.Connection, officer: overview.Officer, limit: int, skip: int = 0) -> dict[str, Any]:
    def live_first(row: overview.Row) -> tuple[bool, int]:
        # Live rows keep their places, rather than trade them at every post.
        live = html.is_live(row.transcript.received)
        return not live, -row.transcript.id if live else -row.transcript.received

    return {
        "officer": officer,
        "item_rows": sorted(overview.latest(db, officer.id, "items", limit, skip), key=live_first),
        "seat_rows": sorted(overview.latest(db, officer.id, "seats", limit, skip), key=live_first),
    }


@routes.get("/")
async def officers(request: web.Request) -> web.Response:
    hq, skip = request.app[HQ], number_in(request, "skip", 0)
    known = await hq.store.read(overview.officers, hq.tokens.officers())
    known.sort(key=lambda one: (not html.is_live(one.received), not one.received))
    end = skip + OFFICERS_A_PAGE
    cards = await hq.store.read(lambda db: [_card(db, one, ROWS_A_CARD) for one in known[skip:end]])
    return html.page(
        "officers.html",
        cards=cards,
        total=len(known),
        live=sum(html.is_live(one.received) for one in known),
        skip=skip,
        step=OFFICERS_A_PAGE,
    )


@routes.get(OFFICER)
async def officer(request: web.Request) -> web.Response:
    hq, skip = request.app[HQ], number_in(request, "skip", 0)
    known = await hq.store.read(overview.officers, hq.tokens.officers())
    found = next((one for one in known if one.id == request.match_info["officer"]), None)
    if found is None:
        raise Refusal(404, "not_found", "HQ knows no such officer")
    card = await hq.store.read(_card, found, ROWS_A_PAGE, skip)
    return html.page("officer.html", skip=skip, step=ROWS_A_PAGE, **card)


@routes.get(TRANSCRIPT)
async def transcript(request: web.Request) -> web.Response:
    address, around = address_of(request), number_in(request, "at", 0)
    span = span_in(request, EVENTS_A_PAGE, last="after" not in request.query)
    window = await request.app[HQ].store.read(reads.window, address, span, around)
    return html.page(
        "transcript.html",
        address=address,
        window=window,
        transcript=window.transcript,
        events=window.events,
        kinds=kinds_in(request),
        around=around,
        at_end=span.last and not around,
    )


@routes.get("/search")
async def search(request: web.Request) -> web.Response:
    typed = request.query.get("q", "")
    scope = {name: request.query[name] for name in ("officer", "item", "seat") if request.query.get(name)}
    try:
        query = Query(typed)
        found, pattern, fault = await search_for(request, query), query.pattern, None
    except OfficerError as error:
        found, pattern, fault = Results(), None, str(error)
    status = 400 if fault else 200
    return html.page(
        "search.html", status, typed=typed, scope=scope, found=found, pattern=pattern, fault=fault
    )
