"""One transcript on a host, by byte range, whether or not it is compressed."""

import io
import posixpath
from typing import Final

from officer_operator.errors import OfficerError
from officer_operator.transcript.hosts.compressed import Decompressed, unpack
from officer_operator.transcript.hosts.host import READ_CAP, Chunk, Host, first_byte

HEAD_BYTES: Final = 64 << 10
MAX_PACKED_BYTES: Final = 64 << 20
MAX_UNPACKED_BYTES: Final = 2 << 30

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
    """Holds the packed file in memory, since it may be on another machine."""

    def __init__(self, host: Host, home: str, path: str) -> None:
        super().__init__(host, home, path)
        self._loaded: tuple[Chunk, Decompressed] | None = None

    def head(self) -> bytes:
        return next(unpack(io.BytesIO(super().read(0, _PACKED_HEAD_BYTES).data), str(self), HEAD_BYTES), b"")

    def read(self, start: int, length: int) -> Chunk:
        version = super().read(0, 0)
        if self._loaded is None or self._loaded[0] != version:
            self._loaded = version, self._load(version.size)
        _, content = self._loaded
        start = first_byte(start, content.size)
        data = content.read_at(min(length, READ_CAP), start)
        return version._replace(start=start, data=data, size=content.size)

    def _load(self, size: int) -> Decompressed:
        if size > MAX_PACKED_BYTES:
            raise OfficerError(f"{self} is compressed and over {MAX_PACKED_BYTES >> 20} MiB: unpack it first")
        packed = b"".join([Source.read(self, offset, READ_CAP).data for offset in range(0, size, READ_CAP)])
        return Decompressed(io.BytesIO(packed), str(self), kept_bytes=READ_CAP, max_bytes=MAX_UNPACKED_BYTES)


def open_source(host: Host, home: str, path: str) -> Source:
    return (Compressed if path.endswith(".zst") else Source)(host, home, path)
