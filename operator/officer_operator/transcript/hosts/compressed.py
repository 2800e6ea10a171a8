"""Reads a zstd file by offsets into its content, which is how a cursor knows it."""

import weakref
from collections.abc import Iterator
from typing import BinaryIO, Final

from officer_operator.errors import OfficerError

_STEP_BYTES: Final = 1 << 20


def unpack(file: BinaryIO, name: str, step: int = _STEP_BYTES) -> Iterator[bytes]:
    """The content from its start, as far as the file goes."""
    import zstandard

    file.seek(0)
    stream = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True, closefd=False)
    try:
        while piece := stream.read(step):
            yield piece
    except zstandard.ZstdError:
        raise OfficerError(f"{name}: its zstd compression is damaged") from None


class Decompressed:
    """zstd cannot seek. This keeps the start and what it read last, so that page after page is one pass."""

    def __init__(self, file: BinaryIO, name: str, *, kept_bytes: int, max_bytes: int) -> None:
        """Takes the file over. No read may be longer than `kept_bytes`."""
        self._file, self._name, self._kept = file, name, kept_bytes
        weakref.finalize(self, file.close)
        self._rewind()
        self._advance()
        self._head = bytes(self._window)
        while self._advance():
            if self._start + len(self._window) > max_bytes:
                raise OfficerError(f"{name} unpacks to over {max_bytes >> 30} GiB")
        self.size = self._start + len(self._window)

    def read_at(self, count: int, offset: int) -> bytes:
        if not count or offset + count <= len(self._head):
            return self._head[offset : offset + count]
        if offset < self._start:
            self._rewind()
        while self._start + len(self._window) < offset + count and self._advance():
            pass
        return bytes(self._window[offset - self._start : offset - self._start + count])

    def _rewind(self) -> None:
        self._pieces = unpack(self._file, self._name)
        self._start, self._window = 0, bytearray()

    def _advance(self) -> bool:
        if piece := next(self._pieces, b""):
            dropped = max(0, len(self._window) - self._kept)
            del self._window[:dropped]
            self._start += dropped
            self._window += piece
        return bool(piece)
