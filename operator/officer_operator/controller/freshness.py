"""Whether the cache can be trusted right now. New transcript lines wait while it cannot."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable
from typing import Final

from officer_operator.kube.resources import Resource

log = logging.getLogger(__name__)

Stream = tuple[Resource, str | None]

SILENCE: Final = 7.0
"""A connection can die without closing, so this long without any answer counts as broken."""
_BLINK: Final = 1.0
_PULSE: Final = 0.5
_CATCH_UP_AFTER_BLINK: Final = 0.1
_CATCH_UP_AFTER_OUTAGE: Final = 1.0


class Freshness:
    def __init__(self, streams: Iterable[Stream]) -> None:
        self.synced = asyncio.Event()
        """Set for good once every kind has been listed."""
        self.recovered_at = float("-inf")
        """When the last outage ended."""
        self.on_silence: Callable[[], None] = lambda: None
        self._closed = set(streams)
        self._unseen: set[str] = set()
        self._trusted = asyncio.Event()
        self._heard_at = self._broken_at = time.monotonic()
        self._reopening: asyncio.TimerHandle | None = None
        self._awake_at, self._cpu_used = time.monotonic(), time.process_time()
        self._pulse()

    @property
    def current(self) -> bool:
        if self._trusted.is_set() and (self._silent or self._was_frozen):
            self._review()
        return self._trusted.is_set()

    @property
    def in_outage(self) -> bool:
        return not self.current and time.monotonic() - self._broken_at > _BLINK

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

    @property
    def _was_frozen(self) -> bool:
        """After a pause of the process, a ccd's news would overtake the watches' older news."""
        gap = time.monotonic() - self._awake_at
        return gap > _BLINK and gap - (time.process_time() - self._cpu_used) > _BLINK

    def _pulse(self) -> None:
        if self._was_frozen:
            self._review()
        self._awake_at, self._cpu_used = time.monotonic(), time.process_time()
        self._review()
        asyncio.get_running_loop().call_later(_PULSE, self._pulse)

    def _review(self) -> None:
        if self._closed or self._unseen or self._silent or self._was_frozen:
            if self._trusted.is_set():
                self._broken_at = self._heard_at if self._silent else time.monotonic()
                self._trusted.clear()
                if self._silent:
                    self.on_silence()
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
