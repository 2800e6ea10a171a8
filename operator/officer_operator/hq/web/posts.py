"""The two routes that an officer's token opens. Both only write, and answer once the write is on disk."""

import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import TypeVar

import msgspec
from aiohttp import web

from officer_operator.hq import metrics, rules
from officer_operator.hq.store import transcripts
from officer_operator.hq.web.context import HQ, TRANSCRIPT, Refusal, address_of, bearer, json_response, now
from officer_operator.wire.hq import Batch
from officer_operator.wire.seats import Upload

T = TypeVar("T")
routes = web.RouteTableDef()

_BATCH, _UPLOAD = msgspec.json.Decoder(Batch), msgspec.json.Decoder(Upload)


@routes.post(f"/api/v1{TRANSCRIPT}/transcript", name="post")
async def take_post(request: web.Request) -> web.Response:
    hq, address = request.app[HQ], address_of(request)
    owner = hq.tokens.owner(bearer(request), address.officer)
    if owner is None:
        raise Refusal(401, "unauthorized", "HQ knows no such token: `officerctl hq token` issues one")
    if owner != address.officer:
        raise Refusal(403, "forbidden", "this token belongs to another officer")
    if address.collection == "items":
        batch = await _valid(request, _BATCH, rules.batch_faults)
        sent, write = len(batch.events), hq.store.write(transcripts.add_batch, address, batch, now())
    else:
        upload = await _valid(request, _UPLOAD, rules.upload_faults)
        sent, write = len(upload.entries), hq.store.write(transcripts.add_upload, address, upload, now())
    with metrics.POST_SECONDS.time():
        receipt = await write
    hq.news.announce(address)
    metrics.STORED.inc(receipt.stored)
    metrics.SKIPPED.inc(sent - receipt.stored)
    return json_response(receipt)


async def _valid(
    request: web.Request, decoder: msgspec.json.Decoder[T], faults: Callable[[T], Iterator[str]]
) -> T:
    try:
        body = decoder.decode(await request.read())
    except web.HTTPRequestEntityTooLarge:
        raise Refusal(413, "too_large", f"a post is at most {rules.MAX_POST_BYTES} bytes") from None
    except (UnicodeDecodeError, web.RequestPayloadError):
        raise Refusal(400, "bad_request", "the body is not UTF-8 JSON") from None
    except msgspec.DecodeError as error:
        # The sender may log this answer, and msgspec quotes an unknown `kind` or `hook`.
        cause = re.sub(r"^(Invalid enum value) .* (- at )", r"\1 \2", str(error), flags=re.DOTALL)
        raise Refusal(400, "bad_request", cause[:200]) from None
    if fault := next(chain(rules.name_faults("the id", address_of(request).name), faults(body)), None):
        raise Refusal(400, "limits", fault)
    return body
