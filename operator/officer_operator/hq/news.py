"""Wakes the requests that wait for a transcript to grow."""

import asyncio
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress

ANYTHING = "anything"


class News:
    def __init__(self) -> None:
        self.closed = False
        self._listeners: dict[Hashable, set[asyncio.Event]] = {}

    def announce(self, topic: Hashable) -> None:
        for listener in (*self._listeners.get(topic, ()), *self._listeners.get(ANYTHING, ())):
            listener.set()

    def close(self) -> None:
        self.closed = True
        for topic in self._listeners:
            self.announce(topic)

    @contextmanager
    def listen(self, topic: Hashable) -> Iterator[asyncio.Event]:
        """Listen first and read second, so that nothing can land unheard between the two."""
        listener = asyncio.Event()
        self._listeners.setdefault(topic, set()).add(listener)
        try:
            yield listener
        finally:
            self._listeners[topic].remove(listener)
            if not self._listeners[topic]:
                del self._listeners[topic]


async def hear(listener: asyncio.Event, seconds: float) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await listener.wait()
    heard = listener.is_set()
    listener.clear()
    return heard
