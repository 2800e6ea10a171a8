"""Decides which conversation is the agent's primary one, and remembers the order in which they were.

Where the harness records its CLIs, the oldest one's conversation is primary. Otherwise it is the one written
last, once the one before has fallen silent. There is no I/O here, and times are Unix seconds.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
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
    ended: float = 0


class Succession:
    def __init__(
        self, span: Callable[[Conversation], Span | None], began: float, stale_seconds: float
    ) -> None:
        """`span` is None for a conversation that cannot be served: a sub-agent's, or one with no line."""
        self.turns: list[Turn] = []
        self.look_again: float | None = None
        """When the mere passing of time can change the primary."""
        self._span = span
        self._began = self._observed = began
        self._stale_seconds = stale_seconds
        self._concurrent: set[str] = set()

    def observe(self, conversations: Mapping[str, Conversation], clis: Iterable[Cli], now: float) -> None:
        self.look_again = None
        clis = sorted(clis, key=lambda cli: (cli.started, cli.session))
        while len(clis) > 1 and self._is_stale(clis[0], clis[1:], conversations, now):
            del clis[0]
        if len(clis) == 1 and self._is_outlived(clis[0], conversations, now):
            clis = []
        if clis:
            self._concurrent |= {cli.session for cli in clis[1:]}
            self._concurrent.discard(clis[0].session)
            primary = conversations.get(clis[0].session)
        else:
            primary = self._written_last(conversations, now)
        if primary and self._is_news(primary):
            for conversation in [*self._missed(primary, conversations, recorded=bool(clis)), primary]:
                self._begin(conversation, conversations, now)
        elif self.turns and (current := conversations.get(self.turns[-1].session)):
            self.turns[-1].written, self.turns[-1].size = current.written, current.size
        self._observed = now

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

    def _is_stale(
        self, cli: Cli, newer: list[Cli], conversations: Mapping[str, Conversation], now: float
    ) -> bool:
        """A CLI that has shown no life since a newer one started has probably been replaced by it."""
        alive = _last_life(cli, conversations)
        starts = [
            other.started
            for other in newer
            if other.started >= alive and _written(other.session, conversations) >= alive
        ]
        return not cli.running and bool(starts) and self._has_lapsed(alive, min(starts), now)

    def _is_outlived(self, cli: Cli, conversations: Mapping[str, Conversation], now: float) -> bool:
        """The same, where the CLI that replaced it keeps no record."""
        if cli.running:
            return False
        alive = _last_life(cli, conversations)
        writes = [other.written for other in self._newest(conversations, alive) if other.written > alive]
        return (
            bool(writes)
            and self._has_lapsed(alive, alive, now)
            and max(writes) - alive >= self._stale_seconds
        )

    def _has_lapsed(self, alive: float, replaced: float, now: float) -> bool:
        return self._has_come((alive if alive < self._began else replaced) + self._stale_seconds, now)

    def _has_come(self, moment: float, now: float) -> bool:
        if now < moment:
            self.look_again = min(moment, self.look_again or moment)
        return now >= moment

    def _written_last(self, conversations: Mapping[str, Conversation], now: float) -> Conversation | None:
        if not self.turns:
            return next(iter(self._newest(conversations, 0)), None)
        turn = self.turns[-1]
        current = conversations.get(turn.session)
        written = current.written if current else turn.written
        rival = next((other for other in self._newest(conversations, written) if self._is_news(other)), None)
        if rival is None:
            return None
        # Two conversations that keep overtaking each other are both live: stay with the one we are in.
        left = max((past.ended for past in self.turns if past.session == rival.id), default=0)
        returned = any(past.session == turn.session for past in self.turns[:-1])
        patience = self._stale_seconds if returned and written - left < self._stale_seconds else QUIET_SECONDS
        skewed = written > now + _CLOCK_SLACK_SECONDS
        return rival if skewed or self._has_come(written + patience, now) else None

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
            number, last.ended = last.number + 1, now
            if left := conversations.get(last.session):
                last.written, last.size = left.written, left.size
        self.turns.append(Turn(number, conversation.id, conversation.written, conversation.size))
        del self.turns[:-_MAX_TURNS]


def _written(session: str, conversations: Mapping[str, Conversation]) -> float:
    return conversations[session].written if session in conversations else 0


def _last_life(cli: Cli, conversations: Mapping[str, Conversation]) -> float:
    return max(cli.updated, _written(cli.session, conversations))
