"""One transcript on a host, by byte range, whether or not it is compressed."""

import io
import posixpath
from collections import deque
from collections.abc import Iterator
from typing import Final

from officer_operator.errors import OfficerError
from officer_operator.transcript.hosts.host import READ_CAP, Chunk, Host, first_byte

HEAD_BYTES: Final = 64 << 10
MAX_PACKED_BYTES: Final = 64 << 20
MAX_UNPACKED_BYTES: Final = 2 << 30

_PIECE_BYTES: Final = 1 << 20
_PACKED_HEAD_BYTES: Final = 256 << 10  # a zstd block is at most 128 KiB


class Source:
    def __init__(self, host: Host, home: str, path: str) -> None:
        self.host = host
        self.home = home
        self.path = path

    def __str__(self) -> str:
        return posixpath.join(self.home, self.path)

    def read(self, start: int, length: int) -> Chunk:
        return self.host.read(self.home, self.path, start, length)

    def head(self) -> bytes:
        return self.read(0, HEAD_BYTES).data

    def is_database(self) -> bool:
        return self.head().startswith(b"SQLite format 3\0")

    def first_lines(self) -> bytes:
        """The complete lines of the head, which is widened if the first line alone fills it."""
        head = self.head()
        if len(head) == HEAD_BYTES and b"\n" not in head:
            head = self.read(0, READ_CAP).data
        return head[: head.rfind(b"\n") + 1]


class Compressed(Source):
    """zstd cannot seek, so a read unpacks from the start and keeps only its range."""

    def __init__(self, host: Host, home: str, path: str) -> None:
        super().__init__(host, home, path)
        self._version: Chunk | None = None
        self._packed = b""
        self._size = 0
        self._ending = b""

    def head(self) -> bytes:
        return next(self._unpack(super().read(0, _PACKED_HEAD_BYTES).data, HEAD_BYTES), b"")

    def read(self, start: int, length: int) -> Chunk:
        version = super().read(0, 0)
        if version != self._version:
            self._load(version)
        start = first_byte(start, self._size)
        length = min(length, READ_CAP)
        into_ending = start - (self._size - len(self._ending))
        data = self._ending[into_ending:][:length] if into_ending >= 0 else self._seek(start, length)
        return version._replace(start=start, data=data, size=self._size)

    def _load(self, version: Chunk) -> None:
        if version.size > MAX_PACKED_BYTES:
            raise OfficerError(f"{self} is compressed and over {MAX_PACKED_BYTES >> 20} MiB: unpack it first")
        offsets = range(0, version.size, READ_CAP)
        packed = b"".join([Source.read(self, offset, READ_CAP).data for offset in offsets])
        size = 0
        ending: deque[bytes] = deque(maxlen=READ_CAP // _PIECE_BYTES + 1)
        for piece in self._unpack(packed):
            ending.append(piece)
            if (size := size + len(piece)) > MAX_UNPACKED_BYTES:
                raise OfficerError(f"{self} unpacks to over {MAX_UNPACKED_BYTES >> 30} GiB")
        self._version, self._packed, self._size, self._ending = version, packed, size, b"".join(ending)

    def _seek(self, start: int, length: int) -> bytes:
        wanted = []
        position = 0
        for piece in self._unpack(self._packed):
            if position >= start + length:
                break
            wanted.append(piece[max(0, start - position) : start + length - position])
            position += len(piece)
        return b"".join(wanted)

    def _unpack(self, packed: bytes, piece_bytes: int = _PIECE_BYTES) -> Iterator[bytes]:
        import zstandard

        reader = zstandard.ZstdDecompressor().stream_reader(io.BytesIO(packed), read_across_frames=True)
        try:
            while piece := reader.read(piece_bytes):
                yield piece
        except zstandard.ZstdError:
            raise OfficerError(f"{self}: its zstd compression is damaged") from None


def open_source(host: Host, home: str, path: str) -> Source:
    return (Compressed if path.endswith(".zst") else Source)(host, home, path)
