"""Joins the chunks of a Grok reply, since a secret that is split between two would escape redaction.

Grok merges a streaming reply in memory, and writes what it has whenever another update or a flush comes
between. Nothing marks the last chunk, so a reply is given on the line that ends it.
"""

from typing import Final

from officer_operator.transcript import build
from officer_operator.transcript.decoder import LOOK_BACK
from officer_operator.transcript.events import MAX_TEXT_BYTES, TEXT, Event

# Both in lines. They keep what a line gives from depending on more than LOOK_BACK lines.
MAX_GAP: Final = 1000
MAX_SPAN: Final = LOOK_BACK // 2


class Reply:
    """The chunks since the last prompt, tool call or end of a turn."""

    def __init__(self, number: int) -> None:
        self.at: int | None = None
        """The time of the last chunk."""
        self.given = False
        """Its turn was cancelled, so it has been given as far as it went."""
        self._text = ""
        self._bytes = 0
        self._first = self._last = number

    def add(self, text: str, at: int | None, number: int) -> None:
        if len(self._text) <= MAX_TEXT_BYTES:
            self._text += text[: MAX_TEXT_BYTES + 1]
        self._bytes += len(text.encode())
        self.at, self._last, self.given = at, number, False

    def is_stale(self, number: int) -> bool:
        return number - self._last > MAX_GAP

    def events(self) -> list[Event]:
        if self.given:
            return []
        if self._last - self._first > MAX_SPAN:
            return [build.notice("Skipped a reply that has too many chunks")]
        events = build.said(TEXT, self._text)
        if events and events[0].full_bytes:
            events[0].full_bytes = self._bytes
        return events
