"""Answers a read: which conversation, from where, and whether to hold the request."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Final, cast

from officer_operator.ccd import plain
from officer_operator.ccd.file_store import FileStore
from officer_operator.ccd.pager import Pager, Place
from officer_operator.ccd.readers import Reader, Readers
from officer_operator.ccd.replies import encode_within_limit
from officer_operator.ccd.source import Source, Store
from officer_operator.ccd.subagents import SubagentCount
from officer_operator.ccd.succession import QUIET_SECONDS, Turn
from officer_operator.ccd.tracker import Tracker
from officer_operator.transcript.events import Line
from officer_operator.transcript.harness import Harness
from officer_operator.transcript.hosts.folder import Folder
from officer_operator.wire.ccd import Page, Query

SETTLE_SECONDS: Final = QUIET_SECONDS + 0.2
"""A harness can write its last lines after the signal to stop."""

_UNSENT_HOLD_SECONDS: Final = 0.25
_VOLUME_SKEW_SECONDS: Final = 60


class NotReady(Exception):
    """There is no conversation to serve."""


class Service:
    def __init__(self, harness: Harness, root: Path, stale_seconds: float) -> None:
        folder = Folder(root)
        self._subagents = SubagentCount(harness.name, root)
        self._store = _store(harness, folder)
        self._tracker = Tracker(harness, folder, self._store, stale_seconds)
        self._pager = Pager(harness)
        self._readers = Readers()
        self._now = asyncio.get_running_loop().time
        self._started_at = self._now()
        self._stopped_at: float | None = None
        self._closed = False
        self._reader_came = asyncio.Event()
        self._reader_done = asyncio.Event()

    def close(self) -> None:
        """Answers the held reads."""
        self._closed = True
        self._tracker.close()
        self._tracker.wake()

    async def drain(self, first_reader_seconds: float) -> None:
        """Returns once no reader lacks the tail."""
        self._stopped_at = self._now()
        self._tracker.hurry()
        with suppress(TimeoutError):  # a short Job can end before the operator has heard of its pod
            async with asyncio.timeout_at(self._started_at + first_reader_seconds):
                await self._reader_came.wait()
        while self._readers.awaited(self._now()):
            self._reader_done.clear()
            await self._reader_done.wait()

    async def answer(self, query: Query, connected: Callable[[], bool]) -> Page:
        page = await self._news(query, connected)
        if query.reader and not page.more and (conversation := self._tracker.conversations.get(page.session)):
            page.subagents = self._subagents.running(conversation)
        return page

    async def _news(self, query: Query, connected: Callable[[], bool]) -> Page:
        began = self._now()
        reader = self._readers.arrive(query.reader, began)
        self._reader_came.set()
        deadline = began + query.wait
        while True:
            self._tracker.refresh()
            unsettled = self._unsettled_seconds()
            page = await self._page(query, reader)
            reader.seen = now = self._now()
            if page and (page.more or _has_moved(page, query)):
                return page
            if unsettled == 0 and query.unsent:  # or a reader that waits for HQ would spin
                deadline = min(deadline, began + _UNSENT_HOLD_SECONDS)
            if now >= deadline or self._closed or not connected() or (unsettled == 0 and not query.unsent):
                break
            await self._tracker.wait(min(deadline - now, unsettled or deadline - now))
        final = unsettled == 0
        withheld = bool(query.until) and self._tracker.succession.withholds(query.since, query.until)
        if connected() and not withheld and (query.leaving or (final and not query.unsent)):
            reader.done = True
            self._reader_done.set()
        if page is None and withheld and not query.session:  # "no conversation" would end the claim
            page = Page("", 0, [])
        if page is None:
            raise NotReady(self._tracker.trouble or "there is no conversation yet")
        page.final, page.withheld = final and bool(query.reader), withheld
        return page

    def _unsettled_seconds(self) -> float | None:
        """How long until the last write of a stopping agent is surely in. None if it is not stopping."""
        if self._stopped_at is None:
            return None
        seconds = max(self._stopped_at, self._tracker.changed_at) + SETTLE_SECONDS - self._now()
        if decided_at := self._tracker.succession.look_again:
            return max(seconds, decided_at - time.time(), _UNSENT_HOLD_SECONDS)
        return max(0, seconds)

    def _is_ending(self, query: Query) -> bool:
        """Whether this reader cannot wait for unfinished lines to be finished."""
        return bool(query.until) or self._unsettled_seconds() == 0

    async def _page(self, query: Query, reader: Reader) -> Page | None:
        succession = self._tracker.succession
        turn = succession.turn_of(query.session, reader.turn) if query.session else self._first_turn(query)
        if turn:
            reader.turn = turn.number
        if query.after < 0 and query.session and [turn] != succession.turns[-1:]:
            return await self._restart(query, succession.turns[-1:], abandoned=False)
        session = turn.session if turn else query.session
        later = succession.following(turn) if turn else self._turns_after(query)
        with ExitStack() as stack:
            # A conversation that we never knew as primary is served only to one who has been in it.
            source = self._open(session, stack) if turn or query.fingerprint else None
            if source is None:
                return await self._restart(query, later, abandoned=bool(query.session))
            # What was added after a return belongs behind the conversations in between.
            returns = turn and any(other.session == session for other in later)
            stop = min(turn.size, source.size) if turn and returns else source.size
            page = await self._continue(query, session, source, stop)
            if page and not (returns or _has_moved(page, query)) and self._is_ending(query):
                end = Place(session, page.next, page.fingerprint)
                if rest := await self._rest(query, source, end):
                    page = _rest_page(rest, end.before_rest())
        if page and _has_moved(page, query):
            page.more |= bool(later and query.reader)
            return page
        return await self._restart(query, later, abandoned=page is None) or page

    def _first_turn(self, query: Query) -> Turn | None:
        succession = self._tracker.succession
        if not succession.turns:
            return None
        if query.reader and query.since and query.after == 0:
            return succession.first_since(_earliest_write(query))
        return succession.turns[-1]

    def _turns_after(self, query: Query) -> list[Turn]:
        """Where a reader goes on from a conversation that is not in the succession."""
        succession = self._tracker.succession
        known = self._tracker.conversations.get(query.session)
        since = known.written if known else _earliest_write(query)
        if not (succession.turns and query.reader and since):
            return succession.turns[-1:]
        first = succession.first_since(since)
        return [first, *succession.following(first)]

    def _open(self, session: str, stack: ExitStack) -> Source | None:
        conversation = self._tracker.conversations.get(session)
        try:
            return stack.enter_context(self._store.open(conversation)) if conversation else None
        except (FileNotFoundError, NotADirectoryError):
            return None

    async def _continue(self, query: Query, session: str, source: Source, stop: int) -> Page | None:
        asked = Place(session, query.after, query.fingerprint)
        if (end := asked.before_rest()) != asked and self._ends_at(source, end):
            return Page(session, query.after, [], query.fingerprint)
        position = source.tail(min(query.backfill, plain.WINDOW_BYTES)) if query.after < 0 else query.after
        fingerprint = source.fingerprint(position) if position <= source.size else None
        if fingerprint is None or (query.after > 0 and query.fingerprint not in ("", fingerprint)):
            if query.reader and source.line_end(0) is None:
                return None
            return await self._read(query, source, _start(session, source), stop, restarted=True)
        return await self._read(query, source, Place(session, position, fingerprint), stop, restarted=False)

    async def _restart(self, query: Query, turns: list[Turn], *, abandoned: bool) -> Page | None:
        """The first page of the first of these turns that can be read."""
        for index, turn in enumerate(turns, 1):
            with ExitStack() as stack:
                source = self._open(turn.session, stack)
                if source is None or source.line_end(0) is None:
                    abandoned = True
                    continue
                returns = any(other.session == turn.session for other in turns[index:])
                stop = min(turn.size, source.size) if returns else source.size
                page = await self._read(query, source, _start(turn.session, source), stop, restarted=True)
            if query.reader:
                page.abandoned = abandoned
                page.more |= index < len(turns)
            return page
        return None

    async def _read(self, query: Query, source: Source, start: Place, stop: int, *, restarted: bool) -> Page:
        if query.reader:
            since = 0 if start.position else query.since
            lines, end = await self._pager.read(source, start, stop, since, query.limit)
        else:
            lines, end = await self._pager.read_plain(source, start, stop)
            if query.after < 0 and not restarted:
                lines = plain.newest(lines)
        count, encoded = encode_within_limit(lines)
        if count < len(lines):
            last = lines[count - 1].end
            end = Place(start.session, last, source.fingerprint(last))
        page = Page(start.session, end.position, cast(list[Line], encoded))  # so that they are encoded once
        if query.reader:
            page.fingerprint, page.restarted = end.fingerprint, restarted
            page.more = self._pager.first_end(source, end, stop) is not None or (
                self._is_ending(query) and bool(await self._rest(query, source, end))
            )
        return page

    def _ends_at(self, source: Source, place: Place) -> bool:
        return (
            place.position <= source.size
            and self._pager.first_end(source, place, source.size) is None
            and source.fingerprint(place.position) == place.fingerprint
        )

    async def _rest(self, query: Query, source: Source, after: Place) -> list[Line]:
        """The unfinished lines at a conversation's end, if any of them is in the reader's window."""
        end = after.before_rest()
        if not (query.reader and self._ends_at(source, end)):
            return []
        lines = [line for line in await self._pager.rest(source, end) if line.end > after.position]
        wanted = any(one.events and query.since <= (one.at or 0) < (query.until or math.inf) for one in lines)
        return lines if wanted else []


def _has_moved(page: Page, query: Query) -> bool:
    return page.restarted or page.next != query.after


def _rest_page(lines: list[Line], end: Place) -> Page:
    count, encoded = encode_within_limit(lines)
    session, position, fingerprint = end.into_rest(lines[count - 1].end)
    return Page(session, position, cast(list[Line], encoded), fingerprint, more=count < len(lines))


def _store(harness: Harness, folder: Folder) -> Store:
    if not harness.database:
        return FileStore(harness, folder)
    from officer_operator.ccd.database_store import DatabaseStore

    return DatabaseStore(harness, folder)


def _earliest_write(query: Query) -> float:
    """A network volume dates files by a clock of its own. Starting too early costs only a read."""
    return query.since / 1000 - _VOLUME_SKEW_SECONDS if query.since else 0


def _start(session: str, source: Source) -> Place:
    return Place(session, 0, source.fingerprint(0))
