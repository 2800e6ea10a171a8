"""When to ask the ccd, and when a closed window has been read to its end."""

from enum import Enum, auto
from typing import Final

from msgspec.structs import replace

from officer_operator.forward.allowance import Allowance
from officer_operator.forward.steps import Cause, Read, Trouble
from officer_operator.forward.tail import Item, Tail
from officer_operator.forward.window import Window
from officer_operator.wire.ccd import Page

TICK: Final = 2.0
HURRIED_TICK: Final = 0.25
LONG_POLL: Final = 50.0
SETTLE: Final = 2.0
"""A harness may flush its last lines a little after the claim has ended."""
DRAIN_PATIENCE: Final = 60.0
WITHHELD_PATIENCE: Final = 130.0
"""A little longer than a ccd takes, by default, to give up on a killed CLI."""
_RECHECK: Final = 10.0
_BACKLOG_BYTES: Final = 64 * 1024


class Source(Enum):
    """The state of the instance's pod."""

    LIVE = auto()
    STOPPING = auto()
    WITHHELD = auto()
    """It may not be read for now."""
    GONE = auto()


class Reader:
    def __init__(self, name: str, window: Window, allowance: Allowance) -> None:
        self.window = Window(window.opens)
        self.source = Source.WITHHELD
        self.trouble: Trouble | None = None
        self.heard = False
        """The present pod's ccd has answered."""
        self.has_tail = False
        """The pod's ccd has said that nothing more will be written."""
        self.subagents = 0
        self.due = 0.0
        self._name, self._allowance = name, allowance
        self._settled_at: float | None = None
        self._drained = self._withheld_too_long = False
        self._asked_at = self._checked_at = self._failing_since = 0.0
        self._failures = 0

    def set_window(self, window: Window, now: float) -> None:
        if window != self.window:
            self.window, self.due = window, 0
        if window.closes and self._settled_at is None:
            self._settled_at = self._failing_since = now + SETTLE

    def set_source(self, source: Source) -> None:
        self.source, self.due = source, 0

    def start_over(self) -> None:
        """What was learnt about the end of the transcript no longer holds."""
        self._drained = self._withheld_too_long = self.has_tail = False
        self.due = 0

    def exhausted(self, now: float) -> bool:
        """Whether the window is closed, and nothing more can be read of it."""
        if self._settled_at is None:
            return False
        hopeless = (
            self.trouble is not None
            and self.trouble.cause is not Cause.CCD_UNAUTHORIZED  # a person can mend that
            and self.source is not Source.WITHHELD
            and now >= self._failing_since + DRAIN_PATIENCE
        )
        return self.complete or self.source is Source.GONE or hopeless or self._withheld_too_long

    @property
    def complete(self) -> bool:
        # A sidecar that is only restarted says the same, so its word counts once the pod is going too.
        return self._drained or (self.has_tail and self.source is not Source.LIVE)

    @property
    def can_read(self) -> bool:
        return self.source in (Source.LIVE, Source.STOPPING) and not self._drained

    def ask(self, tail: Tail, now: float, unsent: bool, patience: float) -> Read:
        """`patience` is how long the ccd may hold the request."""
        self._asked_at = now
        idle = (self.heard and tail.at_end) or (self.trouble and self.trouble.cause is Cause.NO_TRANSCRIPT)
        if self._settled_at is not None:
            patience = min(patience, self._settled_at - now)
        wait = round(max(0, min(LONG_POLL, patience)), 2) if idle and not tail.held_back else 0
        leaving = self._settled and not unsent
        # By the window's own time: a search after a crash must get the unfinished lines that HQ got.
        closes = self.window.closes or 0
        until = closes if self._settled or now >= closes / 1000 + SETTLE else 0
        query, limit = tail.query(self.window), self._allowance.page_bytes
        return Read(
            replace(
                query, reader=self._name, wait=wait, until=until, limit=limit, unsent=unsent, leaving=leaving
            )
        )

    def receive(self, tail: Tail, page: Page, now: float) -> list[Item]:
        recheck = self._settled or now >= self._checked_at + _RECHECK
        offset = tail.place.cursor.offset
        items = tail.receive(page, self.window, int(now * 1000), recheck)
        self.trouble, self._failures, self.heard, self.due = None, 0, True, now
        if page.subagents is not None:
            self.subagents = page.subagents
        if tail.proving:
            self._checked_at = now
            return items

        moved = abs(tail.place.cursor.offset - offset)
        self.has_tail = page.final and not tail.held_back
        self._drained = self._settled and tail.at_end and not (moved or page.withheld)
        self._withheld_too_long = page.withheld and now >= (self._settled_at or now) + WITHHELD_PATIENCE
        hurried = self.source is Source.STOPPING or self._settled_at is not None
        if page.withheld:
            self.due = now + TICK
        elif page.fingerprint:
            rest = tail.held_back or (page.final and not moved)
            # A ccd that answers a held request at once with no news must not make us spin.
            self.due = now + TICK if rest else now if moved or page.more else self._asked_at + 0.05
        elif tail.at_end or (0 < moved < _BACKLOG_BYTES and not hurried):
            self.due = now + (HURRIED_TICK if hurried else TICK)
        return items

    def fail(self, trouble: Trouble, now: float, begun: bool) -> None:
        """`begun` says whether any transcript was ever seen."""
        if not self.trouble:
            self._failing_since = max(self._failing_since, now)
        self.trouble = trouble
        self._drained = self._settled and trouble.cause is Cause.NO_TRANSCRIPT and not begun
        # A pod has its IP a moment before its ccd listens, so the first tries come sooner.
        self.due = self._asked_at + min(TICK, HURRIED_TICK * 2**self._failures)
        self._failures = min(self._failures + 1, 8)

    @property
    def _settled(self) -> bool:
        """Whether the latest request was made after the settling time."""
        return self._settled_at is not None and self._asked_at >= self._settled_at
