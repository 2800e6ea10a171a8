"""The read API, for `officerctl logs` and scripts."""

from typing import cast
from urllib.parse import quote

import msgspec
from aiohttp import web
from msgspec.structs import replace

from officer_operator.hq.news import hear
from officer_operator.hq.store import overview, reads
from officer_operator.hq.store.transcripts import EPOCH, MILLISECOND
from officer_operator.hq.store.words import Query
from officer_operator.hq.web.context import (
    HQ,
    OFFICER,
    TRANSCRIPT,
    Refusal,
    address_of,
    json_response,
    number_in,
    search_for,
    span_in,
)
from officer_operator.hq.web.text import as_plain_text
from officer_operator.wire.viewer import MAX_PAGE, Collection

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


@routes.get(f"{PREFIX}{TRANSCRIPT}/export")
async def export(request: web.Request) -> web.StreamResponse:
    store, address = request.app[HQ].store, address_of(request)
    form = request.query.get("format", "jsonl")
    if form not in ("jsonl", "txt"):
        raise Refusal(400, "bad_request", "format must be jsonl or txt")
    span = span_in(request, MAX_PAGE)
    transcript, page = await store.read(reads.page, address, span)
    if transcript is None:
        raise Refusal(404, "not_found", "HQ holds no such transcript")
    name = quote(f"{address.officer.replace(':', '.')}-{address.name}.{form}", safe="")
    response = web.StreamResponse(headers={"Content-Disposition": f"attachment; filename*=UTF-8''{name}"})
    response.content_type, response.charset = "text/plain" if form == "txt" else "application/jsonl", "utf-8"
    await response.prepare(request)
    # It ends at the events of this moment, however fast more arrive.
    span = replace(span, before=min(span.before, transcript.last_seq + 1))
    while page.events:
        if form == "txt":
            await response.write("".join(map(as_plain_text, page.events)).encode())
        else:
            await response.write(msgspec.json.Encoder().encode_lines(page.events))
        page = await store.read(reads.events, transcript, replace(span, after=page.events[-1].seq))
    return response


@routes.get(f"{PREFIX}/officers")
async def officers(request: web.Request) -> web.Response:
    hq = request.app[HQ]
    found = await hq.store.read(overview.officers, hq.tokens.officers())
    return json_response(
        {"officers": [{"id": one.id, "items": one.items, "seats": one.seats} for one in found]}
    )


@routes.get(f"{PREFIX}{OFFICER}/{{collection:items|seats}}")
async def transcripts(request: web.Request) -> web.Response:
    collection = cast(Collection, request.match_info["collection"])
    limit, skip = number_in(request, "limit", 100, MAX_PAGE), number_in(request, "skip", 0)
    rows = await request.app[HQ].store.read(
        overview.latest, request.match_info["officer"], collection, limit, skip
    )
    listed = [
        {
            "id": one.address.name,
            "instance": one.instance,
            "events": one.held,
            "errors": one.summary.count("error"),
            "last_seq": one.last_seq,
            "received": EPOCH + one.received * MILLISECOND,
            "state": one.seat and one.seat.state,
        }
        for one in (row.transcript for row in rows)
    ]
    return json_response({collection: listed})


@routes.get(f"{PREFIX}/search")
async def search(request: web.Request) -> web.Response:
    found = await search_for(request, Query(request.query.get("q", "")))
    hits = [hit.address._asdict() | {"event": hit.event} for hit in found.hits]
    return json_response({"hits": hits, "next": found.next, "unindexed": found.unindexed})
