"""What every route shares: HQ's parts, and how requests are read and refused."""

import sqlite3
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

import msgspec
from aiohttp import web

from officer_operator.hq import upkeep
from officer_operator.hq.news import News
from officer_operator.hq.settings import Settings
from officer_operator.hq.store import search
from officer_operator.hq.store.access import Store
from officer_operator.hq.store.reads import Span
from officer_operator.hq.store.summary import MARKS
from officer_operator.hq.store.transcripts import Address
from officer_operator.hq.store.words import Query
from officer_operator.hq.tokens import Tokens
from officer_operator.hq.viewers import Viewers
from officer_operator.wire.hq import MAX_SEQ
from officer_operator.wire.viewer import Collection

OFFICER = "/officers/{officer:[^/]+}"
TRANSCRIPT = OFFICER + "/{collection:items|seats}/{name:[^/]+}"


@dataclass(frozen=True)
class Parts:
    settings: Settings
    store: Store
    tokens: Tokens
    viewers: Viewers
    news: News


HQ = web.AppKey("hq", Parts)


class Refusal(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        self.status, self.code, self.message = status, code, message


def now() -> int:
    return time.time_ns() // 1_000_000


def json_response(body: object, status: int = 200) -> web.Response:
    return web.Response(body=msgspec.json.encode(body), status=status, content_type="application/json")


def bearer(request: web.Request) -> str:
    scheme, _, credential = request.headers.get("Authorization", "").partition(" ")
    return credential.strip() if scheme.lower() == "bearer" else ""


def address_of(request: web.Request) -> Address:
    path = request.match_info
    return Address(path["officer"], cast(Collection, path["collection"]), path["name"])


def number_in(request: web.Request, name: str, default: int, most: int = MAX_SEQ + 1) -> int:
    if not (given := request.query.get(name)):
        return default
    if given.isascii() and given.isdigit() and len(given) < 20 and int(given) <= most:
        return int(given)
    raise Refusal(400, "bad_request", f"{name} must be a whole number from 0 to {most}")


def kinds_in(request: web.Request) -> list[str]:
    kinds = {kind for given in request.query.getall("kind", ()) for kind in given.split(",") if kind}
    if kinds - MARKS.keys():
        raise Refusal(400, "bad_request", f"kind must be among {', '.join(MARKS)}")
    return [kind for kind in MARKS if kind in kinds]


async def search_for(request: web.Request, query: Query) -> search.Results:
    store, given = request.app[HQ].store, request.query
    within: Address | str | None = given.get("officer")
    for collection, field in (("items", "item"), ("seats", "seat")):
        if given.get(field):
            within = Address(given.get("officer", ""), cast(Collection, collection), given[field])
    with suppress(sqlite3.Error):  # a full disk stops indexing, but need not stop searching
        await upkeep.catch_up(store, seconds=0.1)
    return await store.read(search.find, query, within, number_in(request, "before", MAX_SEQ))


def span_in(request: web.Request, limit: int, *, last: bool = False) -> Span:
    return Span(
        limit,
        after=number_in(request, "after", 0),
        before=number_in(request, "before", MAX_SEQ + 1),
        marks=sum(MARKS[kind] for kind in kinds_in(request)) or -1,
        last=last,
    )
