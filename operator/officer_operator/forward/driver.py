"""Does the steps that a Forwarder asks for."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Final, Protocol

from officer_operator.forward.core import Forwarder
from officer_operator.forward.hq_client import HqClient
from officer_operator.forward.render import render
from officer_operator.forward.steps import Cause, Done, Post, Read, Redact, Save, Trouble, Wait
from officer_operator.redact import Redactor
from officer_operator.wire import hq
from officer_operator.wire.ccd import Page, Query

log = logging.getLogger(__name__)

_LAST_WORD: Final = 0.1
"""Seconds that a held read gets once it is interrupted, as its answer may be on the way."""


class Ccd(Protocol):
    async def read(self, query: Query) -> Page | Trouble: ...


class Host(Protocol):
    """What a driver needs of whoever runs it."""

    async def until_current(self) -> None:
        """Returns once the window and the pod's address can be trusted."""

    async def redactor(self) -> Redactor | Trouble: ...

    async def save(self) -> None:
        """Stores the forwarder's checkpoint, or raises."""

    def note_read(self, trouble: Trouble | None, news: bool) -> None: ...

    def note_post(self, trouble: Trouble | None, events: list[hq.Event]) -> None: ...

    def note_step(self) -> None: ...


class Driver:
    def __init__(self, forwarder: Forwarder, host: Host, instance: str, item: int | str) -> None:
        self.ccd: Ccd | None = None
        self.hq: HqClient | None = None
        self._forwarder, self._host, self._instance, self._item = forwarder, host, instance, item
        self._interruption: asyncio.Timeout | None = None
        self._grace = 0.0

    def interrupt(self) -> None:
        """Call after changing the forwarder from outside: it may want another step now."""
        if self._interruption and not self._interruption.expired() and self._interruption.when() is None:
            self._interruption.reschedule(asyncio.get_running_loop().time() + self._grace)

    def leave(self) -> None:
        """Makes `run` return once it has sent what it can send at once."""
        self._forwarder.leaving = True
        self.interrupt()

    async def run(self) -> bool:
        """True if the claim is done with."""
        while True:
            step = self._forwarder.next(time.time())
            self._host.note_step()
            match step:
                case Done():
                    return True
                case Read() | Wait() if self._forwarder.leaving:
                    return False
                case Read():
                    await self._read(step)
                case Redact():
                    await self._redact(step)
                case Post():
                    await self._post(step)
                case Save():
                    await self._host.save()
                    self._forwarder.saved()
                case Wait(until):
                    async with self._interruptible(grace=0):
                        await asyncio.sleep(3600 if until is None else until - time.time())

    async def _read(self, step: Read) -> None:
        answer = None
        async with self._interruptible(_LAST_WORD if step.query.wait else 2):
            ccd = self.ccd
            await self._host.until_current()
            if ccd and ccd is self.ccd:
                answer = await ccd.read(step.query)
        if answer is None:
            return
        if isinstance(answer, Trouble):
            self._forwarder.read_failed(answer, time.time())
            self._host.note_read(answer, news=False)
            return
        await self._host.until_current()
        self._forwarder.read(answer, time.time())
        self._host.note_read(None, news=bool(answer.lines))

    async def _redact(self, step: Redact) -> None:
        redactor = await self._host.redactor()
        if isinstance(redactor, Trouble):
            self._forwarder.pacing.back_off(redactor, time.time())
            return
        try:
            texts = render([entry.event for entry in step.entries], redactor)
        except Exception as error:  # whatever it is, nothing may be sent
            log.exception("redaction failed")
            self._forwarder.pacing.back_off(
                Trouble(Cause.REDACTION_FAILED, type(error).__name__), time.time()
            )
        else:
            self._forwarder.redacted(step.entries, texts)

    async def _post(self, step: Post) -> None:
        assert self.hq  # the core posts only while it is told that it can
        answer = await self.hq.post(self._item, hq.Batch(self._instance, step.events))
        if isinstance(answer, Trouble):
            self._forwarder.post_failed(answer, time.time())
        else:
            self._forwarder.posted(answer)
        self._host.note_post(answer if isinstance(answer, Trouble) else None, step.events)

    @asynccontextmanager
    async def _interruptible(self, grace: float) -> AsyncIterator[None]:
        self._grace = grace
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(None) as self._interruption:
                    yield
        finally:
            self._interruption = None
