"""Follows a transcript through a ccd's pages, and picks the events inside a claim's window."""

import zlib
from typing import Final

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from officer_operator.forward.checkpoint import Anchor, Checkpoint, Conversation, Cursor, Newest, Place
from officer_operator.forward.render import HQ_KINDS
from officer_operator.forward.sequence import position
from officer_operator.forward.window import Window
from officer_operator.transcript.events import Event, Line
from officer_operator.wire.ccd import Page, Query

MAX_CONVERSATIONS: Final = 32
MAX_UNTIMED_LINES: Final = 10_000
_END_OF_TIME: Final = 253_402_300_800_000  # RFC 3339 stops at the year 9999
_PLAUSIBLE_SKEW: Final = 24 * 3600 * 1000


class Entry(Struct, gc=False):
    """An event that waits for HQ."""

    position: int
    at: int
    judged_at: int
    """The time that put it inside the window: for an untimed line, that of the next line."""
    event: Event
    text: str | None = None
    """Set by redaction."""


class Mark(Struct, gc=False):
    """Where reading may resume, once every entry before it is settled."""

    place: Place
    restart: bool = False
    """Positions start over, so what follows needs a new segment."""
    tokens: int = 0
    unreadable: int = 0
    doubt: str = ""

    def applied_to(self, checkpoint: Checkpoint) -> Checkpoint:
        through = self.place.through if self.restart else max(self.place.through, checkpoint.place.through)
        return replace(
            checkpoint,
            place=replace(self.place, through=through),
            numbered=checkpoint.numbered and not self.restart,
            tokens=checkpoint.tokens + self.tokens,
            unreadable=checkpoint.unreadable + self.unreadable,
            doubt=self.doubt or checkpoint.doubt,
        )


Item = Entry | Mark


class Tail:
    def __init__(self, place: Place) -> None:
        self.place = place
        self.at_end = False
        """The last read found nothing more to take."""
        self.held_back = False
        """The next line lies past the window's horizon."""
        self._kept_up = False
        self._untimed: list[Line] = []
        self._tokens = self._unreadable = self._faults_outside = 0
        self._unproven: Page | None = None
        self._prove_from = 0

    @property
    def proving(self) -> bool:
        return self._unproven is not None

    def query(self, window: Window) -> Query:
        cursor = self.place.cursor
        if self.proving:
            return Query(after=self._prove_from, session=cursor.session)
        return Query(
            cursor.offset, session=cursor.session, fingerprint=cursor.fingerprint, since=window.opens
        )

    def receive(self, page: Page, window: Window, now: int, recheck: bool) -> list[Item]:
        """`recheck` asks for proof that the file is the same even if it has not grown."""
        if self._unproven:
            return self._judge_proof(self._unproven, page, window, now)
        cursor = self.place.cursor
        if page.restarted or page.session != cursor.session or page.next < cursor.offset:
            return self._restart(page) + self._take(page, window, now)
        proven = cursor.fingerprint and page.fingerprint
        if cursor.anchor and not proven and (page.next > cursor.offset or page.fingerprint or recheck):
            # The proof comes second: a replacement between the two reads then spoils it.
            self._unproven, self._prove_from, self.at_end = page, cursor.anchor.read_from, False
            return []
        return self._take(page, window, now)

    def _judge_proof(self, page: Page, proof: Page, window: Window, now: int) -> list[Item]:
        anchor = self.place.cursor.anchor
        assert anchor
        if proof.session == page.session and self._prove_from < proof.next < anchor.end:
            self._prove_from = proof.next
            return []
        self._unproven = None
        # A plain ccd that has moved to another conversation can prove nothing, and will never serve this again.
        if proof.session != page.session or any(
            (x.end, x.at) == (anchor.end, anchor.at) for x in proof.lines
        ):
            return self._take(page, window, now)
        return self._restart(page)

    def _restart(self, page: Page) -> list[Item]:
        """Moves to the start of the page's conversation: a new one, an earlier one, or a replaced file."""
        old = self.place
        earlier = {known.session: known for known in old.earlier}
        switched = page.session != old.cursor.session
        if old.cursor.session:
            unread = switched and old.through >= position(old.cursor.offset + 1)
            earlier[old.cursor.session] = Conversation(
                old.cursor.session, old.newest, old.opening, old.through if unread else 0
            )
        known = earlier.pop(page.session, Conversation(page.session, Newest(old.forgotten_at)))
        worth_keeping = [left for left in earlier.values() if left.opening or left.through]
        forgotten, kept = worth_keeping[:-MAX_CONVERSATIONS], worth_keeping[-MAX_CONVERSATIONS:]
        self.place = Place(
            Cursor(page.session),
            through=known.through,
            newest=known.newest,
            skip=known.newest,
            opening=known.opening,
            earlier=tuple(kept),
            forgotten_at=max([old.forgotten_at, *(left.newest.at + 1 for left in forgotten)]),
        )
        doubt = ""
        if old.cursor.offset and (page.abandoned or (switched and not page.fingerprint)):
            doubt = "the ccd moved to another conversation, and the end of the previous one was out of reach"
        elif old.cursor.offset and not switched and not self._kept_up:
            doubt = "the transcript was replaced before it had been read to its end"
        self._untimed, self.at_end, self.held_back = [], False, False
        return [self._mark(restart=True, doubt=doubt)]

    def _take(self, page: Page, window: Window, now: int) -> list[Item]:
        before = self.place
        lines = page.lines
        if window.horizon is not None:
            undecided = range(window.horizon, now + _PLAUSIBLE_SKEW)
            lines = lines[: next((i for i, x in enumerate(lines) if (x.at or 0) in undecided), len(lines))]
        self.held_back = len(lines) < len(page.lines)
        more = page.more if page.fingerprint else page.next > before.cursor.offset
        self.at_end = self.held_back or not more
        self._kept_up = not (self.held_back or page.more)

        items = self._select(lines, window)
        cursor = before.cursor
        if not self.held_back:
            cursor = Cursor(page.session, page.next, page.fingerprint, _anchor(cursor, lines))
        elif lines:
            cursor = Cursor(page.session, lines[-1].end, "", _anchor(cursor, lines))
        self.place = replace(self.place, cursor=cursor)
        # Untimed lines live in memory alone until they are judged, so no mark may pass them.
        if self.place != before and not self._untimed:
            items.append(self._mark())
        return items

    def _select(self, lines: list[Line], window: Window) -> list[Item]:
        items: list[Item] = []
        place = self.place
        opens, closes = window.opens, window.closes or _END_OF_TIME
        inside_at, opening, skip, through = place.inside_at, place.opening, place.skip, place.through
        newest_at, newest_lines = place.newest.at, place.newest.lines
        for line in lines:
            at = line.at
            if at is None:
                if line.fault and inside_at is None:
                    self._faults_outside += 1
                elif line.fault:
                    self._unreadable += 1
                elif inside_at is not None and (line.events or line.tokens):
                    self._hold(line)
                continue
            if not opens <= at < closes:
                inside_at, self._untimed, self._faults_outside = None, [], 0
                continue
            if inside_at is None:  # what is unreadable right before the window may have been part of it
                self._unreadable, self._faults_outside = self._unreadable + self._faults_outside, 0
            if line.events and not opening:
                opening = zlib.crc32(msgspec.json.encode([at, line.events])) or 1
                skip = max([skip, *(left.newest for left in place.earlier if left.opening == opening)])
                newest_at, newest_lines = skip.at, skip.lines
            if at < skip.at or (at == skip.at and skip.lines):
                if at == skip.at and line.events:
                    skip = Newest(at, skip.lines - 1)
                inside_at, self._untimed = at, []
                continue
            self._untimed.append(line)
            for taken in self._untimed:
                self._tokens += taken.tokens
                where = position(taken.end)
                for event in taken.events or ():
                    if where > through and event.kind in HQ_KINDS:
                        items.append(Entry(where, taken.at or inside_at or at, at, event))
                    where += 1
            self._untimed.clear()
            inside_at = at
            if line.events and at >= newest_at:
                newest_at, newest_lines = at, newest_lines + 1 if at == newest_at else 1
        newest = Newest(newest_at, newest_lines)
        self.place = replace(place, inside_at=inside_at, opening=opening, skip=skip, newest=newest)
        return items

    def _hold(self, line: Line) -> None:
        if len(self._untimed) < MAX_UNTIMED_LINES:
            self._untimed.append(line)
        else:
            self._unreadable += 1

    def _mark(self, restart: bool = False, doubt: str = "") -> Mark:
        mark = Mark(self.place, restart, self._tokens, self._unreadable, doubt)
        self._tokens = self._unreadable = 0
        return mark


def _anchor(cursor: Cursor, lines: list[Line]) -> Anchor | None:
    for index in reversed(range(len(lines))):
        if lines[index].events:
            return Anchor(lines[index - 1].end if index else cursor.offset, lines[index].end, lines[index].at)
    return cursor.anchor
