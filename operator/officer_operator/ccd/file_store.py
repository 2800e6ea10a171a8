"""Conversations that are files of JSON lines."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import PurePath
from typing import Final

from officer_operator.ccd.source import Conversation, Source, Span, digest, is_session_id
from officer_operator.transcript.decoder import LOOK_BACK, Block, Options
from officer_operator.transcript.files import BLOCK_BYTES, blocks, identify_head
from officer_operator.transcript.harness import Harness
from officer_operator.transcript.hosts.compressed import Decompressed
from officer_operator.transcript.hosts.folder import Folder, Parts

_FINGERPRINT_BYTES: Final = 4096
_SPAN_BYTES: Final = 128 << 10
_KEPT_BYTES: Final = 2 << 20
_MAX_UNPACKED_BYTES: Final = 4 << 30
_CACHED_FILES: Final = 2048


class FileSource:
    def __init__(self, read_at: Callable[[int, int], bytes], size: int) -> None:
        """`read_at` takes a count of bytes and an offset."""
        self._read_at = read_at
        self.size = size

    def blocks(self, start: int, stop: int) -> Iterator[Block]:
        position = start

        def read(count: int) -> bytes:
            nonlocal position
            data = self._read_at(max(0, min(count, stop - position)), position)
            position += len(data)
            return data

        return blocks(read, start)

    def unsettled(self) -> Iterator[Block]:
        return iter(())

    def context(self, position: int) -> Iterator[Block]:
        start = self._lines_back(position, LOOK_BACK)
        if start:
            yield from self.blocks(0, self.line_end(0) or 0)
        yield from self.blocks(start, position)

    def line_end(self, position: int) -> int | None:
        count = _FINGERPRINT_BYTES
        while position < self.size and (data := self._read_at(min(count, self.size - position), position)):
            if end := data.find(b"\n") + 1:
                return position + end
            position, count = position + len(data), BLOCK_BYTES
        return None

    def tail(self, size: int) -> int:
        if size >= self.size:
            return 0
        return self.line_end(self.size - size - 1) or self._lines_back(self.size, 0)

    def fingerprint(self, position: int) -> str:
        count = min(position, _FINGERPRINT_BYTES)
        return digest(self._read_at(count, 0) + self._read_at(count, position - count))

    def _lines_back(self, position: int, count: int) -> int:
        """Where the last `count` complete lines before a position begin."""
        while position:
            start = max(0, position - BLOCK_BYTES)
            data = self._read_at(position - start, start)
            end = len(data)
            while (end := data.rfind(b"\n", 0, end)) >= 0:
                if not count:
                    return start + end + 1
                count -= 1
            position = start
        return 0


class CompressedSource(FileSource):
    """Going backwards means decompressing from the start again, so look back in one pass."""

    def context(self, position: int) -> Iterator[Block]:
        return self.blocks(0, position)


class FileStore:
    recheck_seconds: tuple[float, ...] = ()

    def __init__(self, harness: Harness, folder: Folder) -> None:
        self.patterns = [PurePath(pattern).parts for pattern in harness.sessions]
        self._harness = harness
        self._folder = folder
        self._decompressed: tuple[tuple[int, ...], Decompressed] | None = None
        self._session_id = lru_cache(_CACHED_FILES)(lambda path: harness.session_id(PurePath(*path)))
        self._span = lru_cache(_CACHED_FILES)(self._read_span)

    def conversations(self, files: Mapping[Parts, os.stat_result]) -> dict[str, Conversation]:
        # Of two files with one id, the plain one beats the compressed, and then the newer wins.
        ranked = sorted(files.items(), key=lambda file: (not _is_compressed(file[0]), file[1].st_mtime))
        return {
            session: Conversation(session, path, status.st_mtime, status.st_size)
            for path, status in ranked
            if is_session_id(session := self._session_id(path))
        }

    def span(self, conversation: Conversation) -> Span | None:
        try:
            return self._span(conversation)
        except OSError:
            return None

    @contextmanager
    def open(self, conversation: Conversation) -> Iterator[Source]:
        with self._folder.open(conversation.path) as (descriptor, status):
            if not _is_compressed(conversation.path):
                yield FileSource(lambda count, offset: os.pread(descriptor, count, offset), status.st_size)
                return
            version = status.st_ino, status.st_size, status.st_mtime_ns
            if self._decompressed is None or self._decompressed[0] != version:
                file = os.fdopen(os.dup(descriptor), "rb")
                content = Decompressed(
                    file, conversation.path[-1], kept_bytes=_KEPT_BYTES, max_bytes=_MAX_UNPACKED_BYTES
                )
                self._decompressed = version, content
            _, content = self._decompressed
            yield CompressedSource(content.read_at, content.size)

    def _read_span(self, conversation: Conversation) -> Span | None:
        if _is_compressed(conversation.path):
            return None  # idle for a week, so only a reader that was already in it gets it
        with self.open(conversation) as source:
            first_end = source.line_end(0)
            if first_end is None:
                return None
            summary = self._folder.read((*conversation.path[:-1], self._harness.summary))
            if identify_head(self._harness, source.blocks(0, source.size), summary).subagent:
                return None
            first = self._times(source.blocks(0, first_end + _SPAN_BYTES))
            last = self._times(source.blocks(source.tail(_SPAN_BYTES), source.size))
            return Span(min(first, default=0), max(last, default=0))

    def _times(self, content: Iterator[Block]) -> list[int]:
        decoder = self._harness.decoder(Options())
        return [line.at for block in content for line in block.decode(decoder) if line.at]


def _is_compressed(path: Parts) -> bool:
    return path[-1].endswith(".zst")
