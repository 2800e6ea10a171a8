"""Reads pages from a ccd, ours or plain, and trusts nothing in them."""

from typing import Final
from urllib.parse import urlencode

import httpx
import msgspec

from officer_operator.forward import http
from officer_operator.forward.steps import Cause, Trouble
from officer_operator.transcript.events import MAX_EVENTS_PER_LINE
from officer_operator.wire.ccd import MAX_REPLY_BYTES, ROUTE, Page, Query

_SECONDS: Final = 10
_MAX_ID_LENGTH: Final = 256
_MAX_OFFSET: Final = 1 << 38
_CAUSES: Final = {
    401: Cause.CCD_UNAUTHORIZED,
    403: Cause.CCD_UNAUTHORIZED,
    404: Cause.CCD_TOO_OLD,
    405: Cause.CCD_TOO_OLD,
    503: Cause.NO_TRANSCRIPT,
}
_decode = msgspec.json.Decoder(Page).decode


class CcdClient:
    def __init__(self, pools: http.Pools, host: str, port: int, bearer: str) -> None:
        self._pool = pools.direct()
        self._url = httpx.URL(scheme="http", host=host, port=port, path=ROUTE)
        self._headers = http.headers(bearer)

    async def read(self, query: Query) -> Page | Trouble:
        fields = {"after": 0} | msgspec.to_builtins(query)
        text = urlencode({name: "true" if value is True else value for name, value in fields.items()})
        request = httpx.Request("GET", self._url.copy_with(query=text.encode()), headers=self._headers)
        try:
            answer = await http.exchange(self._pool, request, _SECONDS + query.wait, MAX_REPLY_BYTES)
        except http.NoAnswer as error:
            return Trouble(Cause.CCD_UNREACHABLE, str(error))
        if answer.status != 200:
            cause = _CAUSES.get(answer.status, Cause.CCD_UNREACHABLE)
            return Trouble(cause, f"status {answer.status}", answer.status)
        try:
            page = _decode(answer.body)
        except (ValueError, RecursionError):
            return Trouble(Cause.CCD_UNREACHABLE, "a reply that is not a page of transcript")
        return page if is_sound(page, query) else Trouble(Cause.CCD_UNREACHABLE, "a page out of order")


def is_sound(page: Page, query: Query) -> bool:
    """Sequence numbers are made from these figures, so they must rise and stay in range."""
    continues = page.session == query.session and page.next >= query.after and not page.restarted
    end = max(query.after, 0) if continues else 0
    for line in page.lines:
        if line.end <= end or len(line.events or ()) > MAX_EVENTS_PER_LINE or not 0 <= line.tokens < 1 << 32:
            return False
        end = line.end
    return (
        end <= page.next < _MAX_OFFSET
        and 0 <= (page.subagents or 0) < 1 << 32
        and max(len(page.session), len(page.fingerprint)) <= _MAX_ID_LENGTH
    )
