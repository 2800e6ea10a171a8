"""Calls the bundled HQ, for `logs` and `seat-sync`. No redirect is followed, no credential quoted."""

from collections.abc import Iterator, Mapping
from typing import TypeVar

import httpx
import msgspec

from officer_operator.errors import OfficerError
from officer_operator.wire.viewer import MAX_PAGE, PRODUCT, About, EventPage, StoredEvent

T = TypeVar("T")
Query = Mapping[str, str | int]


class HqError(OfficerError):
    """`status` is HQ's answer, or 0 if there was none."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status

    @property
    def passing(self) -> bool:
        return self.status in (0, 408, 429) or self.status >= 500


class _Complaint(msgspec.Struct):
    error: str


class Client:
    def __init__(self, url: str) -> None:
        self.url = url
        self._http = httpx.Client(timeout=httpx.Timeout(45, connect=5))

    def call(
        self,
        path: str,
        expected: type[T],
        credential: str = "",
        query: Query | None = None,
        body: object = None,
    ) -> T:
        headers = {b"Authorization": f"Bearer {credential}".encode(errors="replace")} if credential else {}
        method, content = ("GET", None) if body is None else ("POST", msgspec.json.encode(body))
        try:
            answer = self._http.request(
                method, self.url + path, params=query, content=content, headers=headers
            )
        except httpx.LocalProtocolError:
            raise OfficerError("the credential holds a line break or a control character") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = str(error) if isinstance(error, httpx.ConnectError) else type(error).__name__
            raise HqError(0, f"cannot reach HQ at {self.url} ({cause})") from None
        try:
            if answer.is_success:
                return msgspec.json.decode(answer.content, type=expected)
            complaint = msgspec.json.decode(answer.content, type=_Complaint).error[:200]
        except (ValueError, RecursionError):
            complaint = "not an answer of the bundled HQ"
        complaint = "".join(filter(str.isprintable, complaint))
        raise HqError(answer.status_code, f"{self.url} answered {answer.status_code}: {complaint}")

    def require_bundled(self) -> None:
        """Asked without a credential."""
        try:
            if self.call("/about", About).product == PRODUCT:
                return
        except HqError as error:
            if error.passing:
                raise
        raise OfficerError(
            f"{self.url} is not the bundled HQ's API, so no password was sent:"
            " its URL ends in /api/v1. For another HQ, read the item in that one's own pages"
        )


class Reader:
    """One transcript's events, each once and in order."""

    def __init__(self, client: Client, password: str, path: str, kinds: str) -> None:
        self._client, self._password, self._path, self._kinds = client, password, path, kinds
        self._after = 0

    def skip_to_last(self, count: int) -> None:
        before = 1 << 53
        count += 1  # the seq wanted is that of the event before those
        while count > 0:
            page = self._page({"before": before, "tail": min(count, MAX_PAGE)})
            count -= len(page.events)
            if count and not page.more:
                return
            before = page.events[0].seq
        self._after = before

    def pages(self, wait: int = 0) -> Iterator[list[StoredEvent]]:
        """What is new, waiting that many seconds for it if there is nothing."""
        more = True
        while more:
            page = self._page({"after": self._after, "wait": wait})
            if page.events:
                self._after = page.events[-1].seq
                yield page.events
            more = page.more

    def _page(self, query: Query) -> EventPage:
        path = f"/view{self._path}/events"
        return self._client.call(path, EventPage, self._password, {"kind": self._kinds, **query})
