"""Talks to any HQ that follows the contract, as one officer."""

from typing import Final, TypeVar

import httpx
import msgspec

from officer_operator.forward import http
from officer_operator.forward.steps import Cause, Trouble
from officer_operator.wire import hq

T = TypeVar("T")

_SECONDS: Final = 15
_MAX_RECEIPT_BYTES: Final = 1 << 20
_MAX_LISTING_BYTES: Final = 16 << 20
_PASSING: Final = (408, 425, 429)
_CONFLICT_CODES: Final = ("not_claimed", "officer_disabled")
_encode = msgspec.json.Encoder().encode


class HqClient:
    def __init__(self, pools: http.Pools, url: str, officer: str, token: str, authority: str | None) -> None:
        self._base, self._officer = url, officer
        self._pool = pools.toward(url, authority)
        self._headers = http.headers(token)
        self._urls: dict[int | str, httpx.URL] = {}

    async def post(self, item: int | str, batch: hq.Batch) -> hq.Receipt | Trouble:
        if item not in self._urls:
            self._urls[item] = httpx.URL(hq.transcript_url(self._base, self._officer, item))
        if len(body := _encode(batch)) > hq.MAX_BODY_BYTES:
            return Trouble(Cause.HQ_REFUSED, "a batch too large for any HQ", 413)
        request = httpx.Request("POST", self._urls[item], headers=self._headers, content=body)
        receipt = await self._call(request, hq.Receipt, _MAX_RECEIPT_BYTES)
        least = batch.events[-1].seq if batch.events else 0
        if isinstance(receipt, hq.Receipt) and not least <= receipt.last_seq <= hq.MAX_SEQ:
            return Trouble(Cause.HQ_UNREACHABLE, "a receipt that does not cover the batch")
        return receipt

    async def claimed_items(self, cursor: int | str | None) -> hq.ItemPage | Trouble:
        query: dict[str, int | str] = {"status": "claimed", "limit": 100}
        if cursor is not None:
            query["cursor"] = cursor
        url = hq.items_url(self._base, self._officer)
        request = httpx.Request("GET", url, params=query, headers=self._headers)
        return await self._call(request, hq.ItemPage, _MAX_LISTING_BYTES)

    async def _call(self, request: httpx.Request, expected: type[T], max_bytes: int) -> T | Trouble:
        try:
            answer = await http.exchange(self._pool(), request, _SECONDS, max_bytes)
        except http.NoAnswer as error:
            return Trouble(Cause.HQ_UNREACHABLE, str(error))
        if not 200 <= answer.status < 300:
            return _trouble(answer)
        try:
            return msgspec.json.decode(answer.body, type=expected)
        except (ValueError, RecursionError):
            return Trouble(Cause.HQ_UNREACHABLE, "a reply that does not follow the contract")


def _trouble(answer: http.Answer) -> Trouble:
    refused = 400 <= answer.status < 500 and answer.status not in _PASSING
    code = next((f" {code}" for code in _CONFLICT_CODES if code.encode() in answer.body), "")
    cause = Cause.HQ_REFUSED if refused else Cause.HQ_UNREACHABLE
    return Trouble(cause, f"status {answer.status}{code}", answer.status, answer.retry_after)
