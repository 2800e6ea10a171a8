"""Whether the cache can be trusted right now. New transcript lines wait while it cannot."""

import asyncio
import logging
import time
from collections.abc import Iterable
from typing import Final

from officer_operator.kube.resources import Resource

log = logging.getLogger(__name__)

Stream = tuple[Resource, str | None]

SILENCE: Final = 7.0
"""A connection can die without closing, so this long without any answer counts as broken."""
_BLINK: Final = 1.0
_CATCH_UP_AFTER_BLINK: Final = 0.1
_CATCH_UP_AFTER_OUTAGE: Final = 1.0


class Freshness:
    def __init__(self, streams: Iterable[Stream]) -> None:
        self.synced = asyncio.Event()
        """Set for good once every kind has been listed."""
        self.recovered_at = float("-inf")
        """When the last outage ended."""
        self._closed = set(streams)
        self._unseen: set[str] = set()
        self._trusted = asyncio.Event()
        self._heard_at = self._broken_at = time.monotonic()
        self._reopening: asyncio.TimerHandle | None = None

    @property
    def current(self) -> bool:
        if self._trusted.is_set() and self._silent:
            self._review()
        return self._trusted.is_set()

    async def until_current(self) -> None:
        while not self.current:
            await self._trusted.wait()

    def heard_from_api_server(self) -> None:
        self._review()  # a silence that ends here is noticed first
        self._heard_at = time.monotonic()
        self._review()

    def watch_opened(self, stream: Stream) -> None:
        self._closed.discard(stream)
        self.heard_from_api_server()

    def watch_closed(self, stream: Stream) -> None:
        self._closed.add(stream)
        self._review()

    def expect(self, uids: Iterable[str]) -> None:
        """These were listed, and have yet to reach the cache."""
        self._unseen.update(uids)

    def seen(self, uid: str) -> None:
        if uid in self._unseen:
            self._unseen.remove(uid)
            self._review()

    @property
    def _silent(self) -> bool:
        return time.monotonic() - self._heard_at > SILENCE

    def _review(self) -> None:
        if self._closed or self._unseen or self._silent:
            if self._trusted.is_set():
                self._broken_at = self._heard_at if self._silent else time.monotonic()
                self._trusted.clear()
            if self._reopening:
                self._reopening.cancel()
                self._reopening = None
        elif not (self._trusted.is_set() or self._reopening):
            # A watch that has just opened is still delivering what was missed.
            outage = self.synced.is_set() and time.monotonic() - self._broken_at > _BLINK
            delay = _CATCH_UP_AFTER_OUTAGE if outage else _CATCH_UP_AFTER_BLINK
            self._reopening = asyncio.get_running_loop().call_later(delay, self._trust, outage)

    def _trust(self, outage: bool) -> None:
        self._reopening = None
        if outage:
            self.recovered_at = time.monotonic()
            log.info("watches recovered", extra={"seconds": round(self.recovered_at - self._broken_at)})
        self._trusted.set()
        self.synced.set()
