"""Reads a session a page at a time, from any host, in bounded memory however large its file is."""

from dataclasses import dataclass, field
from typing import Final

from officer_operator.transcript.decoder import Options
from officer_operator.transcript.events import TOO_LONG, Record
from officer_operator.transcript.hosts.host import READ_CAP, Chunk
from officer_operator.transcript.hosts.source import Source
from officer_operator.transcript.view.cursor import CONTEXT_BYTES, Cursor
from officer_operator.transcript.view.entries import MAX_ENTRIES, Entry, changes, project
from officer_operator.transcript.view.opening import Opening, read_opening
from officer_operator.transcript.view.window import Window

TAIL_WIDTHS: Final = (256 << 10, 1 << 20, READ_CAP)


@dataclass
class Page:
    entries: list[Entry]
    cursor: str
    removed: list[str] = field(default_factory=list)
    """The ids of entries that a rewind took off the live branch."""
    known: frozenset[str] = frozenset()
    """The ids of the entries that were there before, and have changed."""
    reset: bool = False
    """The file was replaced, and this is its tail: forget the entries from before."""
    earlier: bool = False
    """This is a tail, and the session began before it."""
    more: bool = False
    """Another page would have news at once."""
    unfinished: bool = False
    """The file ends in a line that has no newline yet."""


class Pager:
    def __init__(self, source: Source, *, child_of: str = "", deliveries: bool = False) -> None:
        """Only a sub-agent that was selected through its parent, `child_of`, is read with its sidechain."""
        self.source = source
        self.opening: Opening = read_opening(source)
        self._name = f"{child_of}/{self.opening.session}"
        self._options = Options(sidechains=bool(child_of), deliveries=True)
        self._deliveries = deliveries
        self._window: Window | None = None
        self._settled: tuple[str, Chunk] | None = None

    @property
    def start(self) -> Cursor:
        """Before the session's first line."""
        return Cursor.at(self._name, 0, b"")

    def tail(self, limit: int = MAX_ENTRIES) -> Page:
        limit = min(limit, MAX_ENTRIES)
        for width in TAIL_WIDTHS:
            chunk = self.source.read(-width, width)
            window = self._window = self._open(chunk.start, chunk.data)
            entries = self._project(window)
            if len(entries) >= limit or not chunk.start:
                break
        if chunk.start and (cut := chunk.data.find(b"\n") + 1) > READ_CAP // 2:
            window.records.insert(0, Record(chunk.start + cut, fault=TOO_LONG))
            entries = self._project(window)
        earlier = bool(chunk.start) or len(entries) > limit
        return Page(
            entries[-limit:], self._cursor(window), earlier=earlier, unfinished=window.end < chunk.size
        )

    def after(self, text: str, limit: int = MAX_ENTRIES) -> Page:
        """What changed after a cursor. The bytes before it are read again, to check it and for context."""
        cursor = Cursor.parse(text, self._name)
        if self._settled and self._settled[0] == text and self._settled[1] == self.source.read(0, 0):
            return Page([], text)
        behind = min(cursor.offset, CONTEXT_BYTES)
        chunk = self.source.read(cursor.offset - behind, READ_CAP)
        context, fresh = chunk.data[:behind], chunk.data[behind:]
        if len(context) < behind or not cursor.follows(context):
            return self._restart(limit)
        window = self._window
        if window is None or self._cursor(window) != text:
            window = self._window = self._open(chunk.start, context)
            window.pass_over(context[window.end - chunk.start :])
        window.trim()
        before = self._project(window)
        taken = window.append(fresh, min(limit, MAX_ENTRIES))
        beyond = chunk.start + len(chunk.data) < chunk.size
        if beyond and not taken:
            window.pass_over(fresh)
        entries, removed = changes(before, self._project(window))
        page = Page(entries, self._cursor(window), removed, more=beyond or fresh.find(b"\n", taken) >= 0)
        page.known = frozenset({entry.id for entry in before} & {entry.id for entry in entries})
        page.unfinished = not page.more and window.end < chunk.size
        self._settled = None if page.more else (page.cursor, chunk._replace(start=0, data=b""))
        return page

    def _restart(self, limit: int) -> Page:
        self.opening = read_opening(self.source, self.opening)
        page = self.tail(limit)
        page.reset = True
        return page

    def _open(self, start: int, data: bytes) -> Window:
        decoder = self.opening.harness.decoder(self._options)
        if start:
            decoder.lines(self.opening.first_line)
        return Window(decoder, start, data)

    def _project(self, window: Window) -> list[Entry]:
        return project(self.opening.harness.name, window.records, deliveries=self._deliveries)

    def _cursor(self, window: Window) -> str:
        return str(Cursor.at(self._name, window.end, window.context))
