"""Reads a page of lines from any position, with the same events as a read from the start would give."""

import asyncio
import re
import time
from typing import Any, Final, NamedTuple

from msgspec.structs import replace

from officer_operator.ccd import plain
from officer_operator.ccd.source import Source
from officer_operator.transcript.decoder import Decoder, Options
from officer_operator.transcript.events import TEXT, Line
from officer_operator.transcript.harness import Harness

PAGE_BYTES: Final = 2 << 20
PAGE_LINES: Final = 1000

_MAX_SKIP_SECONDS: Final = 3
_KEPT_DECODERS: Final = 3
_IN_REST: Final = re.compile(r"([0-9]{1,19})\+(.+)")


class Place(NamedTuple):
    session: str
    position: int
    fingerprint: str

    def into_rest(self, position: int) -> "Place":
        """Its fingerprint fits no content, so once the conversation goes on, a read from there restarts."""
        return Place(self.session, position, f"{self.position}+{self.fingerprint}")

    def before_rest(self) -> "Place":
        found = _IN_REST.fullmatch(self.fingerprint)
        return Place(self.session, int(found[1]), found[2]) if found else self


class Pager:
    """Keeps the decoder that each page ended with, so that only a reader's first page needs a look back."""

    def __init__(self, harness: Harness) -> None:
        self._harness = harness
        self._holds_back = type(harness.decoder(Options())).rest is not Decoder.rest
        self._decoders: dict[tuple[Place, bool], Decoder[Any]] = {}
        self._unfinished: tuple[Place, int, str] | None = None

    async def read(
        self, source: Source, start: Place, stop: int, since: int, limit: int
    ) -> tuple[list[Line], Place]:
        """A page with the additions. It leaves out leading lines that are older than `since`."""
        if not self.first_end(source, start, stop):
            return [], start
        return await self._read(source, start, stop, Options(), since, min(limit or PAGE_BYTES, PAGE_BYTES))

    async def read_plain(self, source: Source, start: Place, stop: int) -> tuple[list[Line], Place]:
        first_end = self.first_end(source, start, stop)
        if not first_end:
            return [], start
        window_end = min(stop, start.position + plain.WINDOW_BYTES)
        lines, end = await self._read(source, start, max(first_end, window_end), Options(whole=True))
        return plain.capped(lines) if first_end <= window_end else [], end

    async def rest(self, source: Source, end: Place) -> list[Line]:
        """What is held back at a conversation's end since it is unfinished, as far as it went."""
        decoder = self._harness.decoder(Options())
        lines = [line for block in source.unsettled() for line in block.decode(decoder)]
        if self._holds_back:  # the others are spared the look back
            decoder = await self._take_decoder(source, end, Options())
            self._keep_decoder(decoder, end)
            lines += filter(None, [decoder.rest(end.position + 1)])
        return [_marked_as_cut(line) for line in lines]

    def first_end(self, source: Source, start: Place, stop: int) -> int | None:
        """Where the next line ends, if by `stop`. A long unfinished line is searched only once."""
        if start.position >= stop:
            return None
        searched = start.position
        if self._unfinished:
            place, size, fingerprint = self._unfinished
            if place == start and size <= source.size and source.fingerprint(size) == fingerprint:
                searched = size
        end = source.line_end(searched)
        if end is None and source.size - start.position > plain.WINDOW_BYTES:
            self._unfinished = start, source.size, source.fingerprint(source.size)
        return end if end and end <= stop else None

    async def _read(
        self,
        source: Source,
        start: Place,
        stop: int,
        options: Options,
        since: int = 0,
        limit: int = PAGE_BYTES,
    ) -> tuple[list[Line], Place]:
        decoder = await self._take_decoder(source, start, options)
        skip_until = time.monotonic() + _MAX_SKIP_SECONDS
        lines: list[Line] = []
        position, consumed = start.position, 0
        for block in source.blocks(position, stop):
            lines += block.decode(decoder)
            position = block.end
            consumed += len(block.data)
            if since:
                if _drop_older(lines, since) and time.monotonic() < skip_until:
                    consumed = 0
                    await asyncio.sleep(0)
                else:
                    since = 0
            if consumed >= limit or len(lines) >= PAGE_LINES:
                break
        end = Place(start.session, position, source.fingerprint(position))
        self._keep_decoder(decoder, end)
        return lines, end

    def _keep_decoder(self, decoder: Decoder[Any], end: Place) -> None:
        self._decoders[end, decoder.options.whole] = decoder
        if len(self._decoders) > _KEPT_DECODERS:
            del self._decoders[next(iter(self._decoders))]

    async def _take_decoder(self, source: Source, start: Place, options: Options) -> Decoder[Any]:
        if kept := self._decoders.pop((start, options.whole), None):
            return kept
        decoder = self._harness.decoder(options)
        for block in source.context(start.position):
            block.decode(decoder)
            await asyncio.sleep(0)
        return decoder


def _marked_as_cut(line: Line) -> Line:
    """A reply may break off inside a secret, and the redactor masks a token-like word before this mark."""
    if not line.events or (last := line.events[-1]).kind != TEXT:
        return line
    return replace(line, events=[*line.events[:-1], replace(last, text=f"{last.text.removesuffix('…')}…")])


def _drop_older(lines: list[Line], since: int) -> bool:
    """Removes the leading lines that are older, and says whether no newer one has come."""
    newer = next((index for index, line in enumerate(lines) if line.at and line.at >= since), None)
    del lines[: max((index + 1 for index, line in enumerate(lines[:newer]) if line.at), default=0)]
    return newer is None
