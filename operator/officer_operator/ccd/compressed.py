"""Reads a zstd file by offsets into its content, which is how a reader's cursor knows it."""

import errno
import os
import weakref
from typing import Final

MAX_CONTENT_BYTES: Final = 4 << 30

_STEP_BYTES: Final = 1 << 20


class Decompressed:
    """Keeps its start and what it read last, so that reading page after page is one pass."""

    def __init__(self, descriptor: int, status: os.stat_result) -> None:
        self._version = _version(status)
        self._file = os.fdopen(os.dup(descriptor), "rb")
        weakref.finalize(self, self._file.close)
        self._rewind()
        self._advance()
        self._head = bytes(self._window)
        while self._advance():
            if self._start > MAX_CONTENT_BYTES:
                raise OSError(errno.EFBIG, "Too large when decompressed")
        self.size = self._start + len(self._window)

    def is_of(self, status: os.stat_result) -> bool:
        return self._version == _version(status)

    def read_at(self, count: int, offset: int) -> bytes:
        if offset + count <= len(self._head):
            return self._head[offset : offset + count]
        if offset < self._start:
            self._rewind()
        while self._start + len(self._window) < offset + count and self._advance():
            pass
        return bytes(self._window[offset - self._start : offset - self._start + count])

    def _rewind(self) -> None:
        import zstandard

        self._file.seek(0)
        self._stream = zstandard.ZstdDecompressor().stream_reader(
            self._file, read_across_frames=True, closefd=False
        )
        self._start, self._window = 0, bytearray()

    def _advance(self) -> bool:
        import zstandard

        try:
            data = self._stream.read(_STEP_BYTES)
        except zstandard.ZstdError:
            raise OSError(errno.EIO, "Damaged compression") from None
        dropped = max(0, len(self._window) - 2 * _STEP_BYTES)
        del self._window[:dropped]
        self._start += dropped
        self._window += data
        return bool(data)


def _version(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_ino, status.st_size, status.st_mtime_ns
