"""One HTTP exchange, bounded in time and size, that follows no redirect and quotes nothing in its errors."""

import asyncio
import ssl
import time
from collections.abc import Callable
from email.utils import parsedate_to_datetime
from functools import partial
from typing import Final, NamedTuple

import aiohttp
import httpx
from httpx_aiohttp import AiohttpTransport

from officer_operator.net.causes import cause_of
from officer_operator.net.proxies import proxy_for

_CONNECT_SECONDS: Final = 5
_IDLE_SECONDS: Final = 30


class NoAnswer(Exception):
    """Its message is a few words of our own: a library's could hold the bearer."""


class Answer(NamedTuple):
    status: int
    body: bytes
    retry_after: float


class Pools:
    """Connections are unlimited, so that a peer that hangs cannot use up another's share."""

    def __init__(self) -> None:
        self._pools: dict[tuple[str | None, str | None], AiohttpTransport] = {}
        self._used: set[tuple[str | None, str | None]] = set()
        self._public_authorities = ssl.create_default_context()

    def direct(self) -> AiohttpTransport:
        return self._pool(None, None)

    def toward(self, url: str, authority: str | None) -> Callable[[], AiohttpTransport]:
        """To be called for each request. Honours HTTPS_PROXY and NO_PROXY. `authority` must be PEM."""
        return partial(self._pool, authority, proxy_for(url))

    def _pool(self, authority: str | None, proxy: str | None) -> AiohttpTransport:
        if (authority, proxy) not in self._pools:
            self._pools[authority, proxy] = AiohttpTransport(
                verify=ssl.create_default_context(cadata=authority)
                if authority
                else self._public_authorities,
                limits=httpx.Limits(max_connections=None, keepalive_expiry=_IDLE_SECONDS),
                proxy=httpx.Proxy(proxy) if proxy else None,
            )
        self._used.add((authority, proxy))
        return self._pools[authority, proxy]

    async def close_unused(self) -> None:
        """Those that nobody has asked for since the last call, such as the pool of a CA that was replaced."""
        unused = [self._pools.pop(key) for key in self._pools.keys() - self._used]
        self._used.clear()
        for pool in unused:
            await pool.aclose()

    async def close(self) -> None:
        for pool in self._pools.values():
            await pool.aclose()


async def exchange(pool: AiohttpTransport, request: httpx.Request, seconds: float, max_bytes: int) -> Answer:
    request.extensions["timeout"] = {"connect": _CONNECT_SECONDS}
    try:
        async with asyncio.timeout(seconds):
            response = await pool.handle_async_request(request)
            try:
                body = await _read(response, max_bytes)
            finally:
                await response.aclose()
    except TimeoutError:
        raise NoAnswer(f"no answer within {seconds:.0f} s") from None
    except (
        httpx.HTTPError,
        aiohttp.ClientError,
        aiohttp.http.HttpProcessingError,
        OSError,
        ValueError,
    ) as error:
        raise NoAnswer(cause_of(error.__cause__ or error)) from None
    waits = response.status_code >= 400
    return Answer(
        response.status_code, body, _seconds(response.headers.get("retry-after", "")) if waits else 0
    )


async def _read(response: httpx.Response, max_bytes: int) -> bytes:
    chunks, size = [], 0
    assert isinstance(response.stream, httpx.AsyncByteStream)
    async for chunk in response.stream:
        chunks.append(chunk)
        if (size := size + len(chunk)) > max_bytes:
            raise NoAnswer(f"a reply of over {max_bytes} bytes")
    return b"".join(chunks)


def _seconds(retry_after: str) -> float:
    try:
        return (
            int(retry_after)
            if retry_after.isdigit()
            else parsedate_to_datetime(retry_after).timestamp() - time.time()
        )
    except (ValueError, OverflowError):
        return 0


def headers(bearer: str) -> httpx.Headers:
    return httpx.Headers(
        {
            "Authorization": f"Bearer {bearer}",
            "Accept-Encoding": "identity",  # so the cap on a reply's size is a cap on memory
            "Content-Type": "application/json",
            "User-Agent": "officer-operator",
        }
    )
