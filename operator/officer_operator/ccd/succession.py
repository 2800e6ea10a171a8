"""Decides which conversation is the agent's primary one, and remembers the order in which they were.

Where the harness records its CLIs, the oldest one's conversation is primary. Otherwise it is the one written
last, once the one before has fallen silent. There is no I/O here, and times are Unix seconds.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from typing import Final

from officer_operator.ccd.source import Conversation, Span

QUIET_SECONDS: Final = 1.0
"""How long the primary must be silent before a newer conversation takes over, where no record decides."""

_CLOCK_SLACK_SECONDS: Final = 1.0
_MAX_SEEDS: Final = 64
_MAX_TURNS: Final = 4096


@dataclass(frozen=True)
class Cli:
    """A CLI that is on record and not known to be dead."""

    session: str
    started: float
    updated: float
    running: bool
    """Seen to be alive. Otherwise, its record may be one that a killed CLI left."""


@dataclass
class Turn:
    """One stretch of time in which a conversation was primary."""

    number: int
    session: str
    written: float
    """The conversation's last write in this turn."""
    size: int
    """Its size at that write."""


class Succession:
    def __init__(
        self, span: Callable[[Conversation], Span | None], began: float, stale_seconds: float
    ) -> None:
        """`span` is None for a conversation that cannot be served: a sub-agent's, or one with no line."""
        self.turns: list[Turn] = []
        self.look_again: float | None = None
        """When the mere passing of time can change the primary."""
        self._waiting: list[Conversation] = []
        """Those that would then be served."""
        self._overtaken: set[str] = set()
        """Those that were waiting when the primary wrote again, and so run beside it."""
        self._span = span
        self._began = self._observed = began
        self._stale_seconds = stale_seconds
        self._concurrent: dict[str, float] = {}
        """The conversations of second CLIs, with the time at which each CLI started."""
        self._superseded: set[Cli] = set()
        self._live_at: dict[str, float] = {}
        """When each former primary was left, or has since been written without a long pause."""

    def observe(self, conversations: Mapping[str, Conversation], clis: Iterable[Cli], now: float) -> None:
        waited, self._waiting, self.look_again = self._waiting, [], None
        recorded = self._without_superseded(sorted(clis, key=lambda cli: (cli.started, cli.session)))
        oldest = self._oldest_live(recorded, conversations, now)
        primary = conversations.get(oldest.session) if oldest else self._written_last(conversations, now)
        if primary and self._is_news(primary):
            missed = self._missed(primary, conversations, recorded=[oldest] == recorded[:1])
            for conversation in [*missed, primary]:
                self._begin(conversation, conversations, now)
        elif self.turns and (current := conversations.get(self.turns[-1].session)):
            if current.size != self.turns[-1].size:
                self._overtaken.update(one.id for one in waited)
            self.turns[-1].written, self.turns[-1].size = current.written, current.size
        self._observed = now
        self._forget_all_but(conversations.keys() | {cli.session for cli in recorded})

    def withholds(self, since: int, until: int) -> bool:
        """Whether lines from between these Unix milliseconds wait to see if the primary has ended."""
        return any(
            span.first < until and max(span.last, one.written * 1000) >= since
            for one in self._waiting
            # A CLI that started after the primary's last write may have resumed any conversation.
            if (one.id in self._concurrent or one.id not in self._overtaken)
            and self._is_news(one)
            and (span := self._span(one))
        )

    def hurry(self) -> None:
        """The pod is stopping: what would be served after a wait is served now, or it would be lost."""
        self._stale_seconds = min(self._stale_seconds, QUIET_SECONDS)

    def first_since(self, since: float) -> Turn:
        return next(
            (turn for turn in self.turns if turn.written >= since - _CLOCK_SLACK_SECONDS), self.turns[-1]
        )

    def following(self, turn: Turn) -> list[Turn]:
        return self.turns[max(0, turn.number + 1 - self.turns[0].number) :]

    def turn_of(self, session: str, reached: int) -> Turn | None:
        """Which of a conversation's turns a reader is in, if it had come as far as turn `reached`."""
        turns = [turn for turn in self.turns if turn.session == session]
        return next((turn for turn in turns if turn.number >= reached), turns[-1] if turns else None)

    def _forget_all_but(self, sessions: set[str]) -> None:
        self._overtaken &= sessions
        for times in (self._concurrent, self._live_at):
            for session in times.keys() - sessions:
                del times[session]

    def _without_superseded(self, clis: list[Cli]) -> list[Cli]:
        """A CLI whose conversation a newer one has resumed is gone, wherever that one goes next."""
        newest = {cli.session: cli for cli in clis}
        resumed = {cli for cli in clis if not cli.running and newest[cli.session] != cli}
        self._superseded = resumed | self._superseded.intersection(clis)
        return [cli for cli in clis if cli not in self._superseded]

    def _oldest_live(
        self, clis: list[Cli], conversations: Mapping[str, Conversation], now: float
    ) -> Cli | None:
        """A CLI that is out of sight counts as killed once it has been silent while newer ones worked."""
        self._concurrent |= {cli.session: cli.started for cli in clis[1:]}
        for cli in clis:
            self._concurrent.pop(cli.session, None)
            own = conversations.get(cli.session)
            alive = max(cli.updated, own.written if own else 0)
            if cli.running or not self._is_replaced(alive, conversations, now):
                return cli
            self._concurrent = {id: started for id, started in self._concurrent.items() if started < alive}
        return None

    def _is_replaced(self, alive: float, conversations: Mapping[str, Conversation], now: float) -> bool:
        starts = {
            one: started
            for one in conversations.values()
            if one.written > alive
            and (started := self._concurrent.get(one.id, alive)) >= alive
            and self._span(one)
        }
        if not starts:
            return False
        # What fell silent before we started is most likely from an earlier pod.
        since = alive if alive < self._began else min(starts.values())
        return self._has_come(since + self._stale_seconds, now, starts)

    def _has_come(self, moment: float, now: float, waiting: Iterable[Conversation]) -> bool:
        if now < moment:
            self._waiting += waiting
            self.look_again = min(moment, self.look_again or moment)
        return now >= moment

    def _written_last(self, conversations: Mapping[str, Conversation], now: float) -> Conversation | None:
        if not self.turns:
            return next(iter(self._newest(conversations, 0)), None)
        turn = self.turns[-1]
        current = conversations.get(turn.session)
        written = current.written if current else turn.written
        rivals = (other for other in self._newest(conversations, written) if self._is_news(other))
        rival = next(rivals, None)
        if rival is None:
            return None
        # Two conversations that keep overtaking each other are both live: stay with the one we are in.
        patience = QUIET_SECONDS
        if any(past.session == turn.session for past in self.turns[:-1]):
            live_at = self._live_at.get(rival.id)
            if live_at is not None and rival.written - live_at < self._stale_seconds:
                self._live_at[rival.id], patience = rival.written, self._stale_seconds
        skewed = written > now + _CLOCK_SLACK_SECONDS
        return rival if skewed or self._has_come(written + patience, now, chain([rival], rivals)) else None

    def _newest(self, conversations: Mapping[str, Conversation], since: float) -> Iterable[Conversation]:
        """Those that can be served and are no second CLI's, newest first."""
        recent = [one for one in conversations.values() if one.written >= since]
        recent.sort(key=lambda one: one.written, reverse=True)
        return (one for one in recent if one.id not in self._concurrent and self._span(one))

    def _is_news(self, conversation: Conversation) -> bool:
        """A return to an earlier conversation counts once that has changed."""
        if self.turns and self.turns[-1].session == conversation.id:
            return False
        last = next((turn for turn in reversed(self.turns) if turn.session == conversation.id), None)
        return (last is None or last.size != conversation.size) and self._span(conversation) is not None

    def _missed(
        self, primary: Conversation, conversations: Mapping[str, Conversation], *, recorded: bool
    ) -> list[Conversation]:
        """Those that were primary too briefly to be seen, or before we started. Oldest first."""
        since = self.turns[-1].written if self.turns else 0
        if self.turns and recorded:
            since = max(since, self._observed - _CLOCK_SLACK_SECONDS)
        candidates = (
            one
            for one in self._newest(conversations, since)
            if one.written <= primary.written and one is not primary and self._is_news(one)
        )
        spans = [
            (one, span) for one in [primary, *islice(candidates, _MAX_SEEDS)] if (span := self._span(one))
        ]
        # One that began and ended while another went on was a second CLI's.
        missed = [
            (one, span) for one, span in spans[1:] if not any(other.surrounds(span) for _, other in spans)
        ]
        return [one for one, _ in sorted(missed, key=lambda pair: (pair[0].written, pair[1].first))]

    def _begin(
        self, conversation: Conversation, conversations: Mapping[str, Conversation], now: float
    ) -> None:
        number = 0
        if self.turns:
            last = self.turns[-1]
            number, self._live_at[last.session] = last.number + 1, now
            if left := conversations.get(last.session):
                last.written, last.size = left.written, left.size
        self._overtaken.discard(conversation.id)
        self.turns.append(Turn(number, conversation.id, conversation.written, conversation.size))
        del self.turns[:-_MAX_TURNS]
