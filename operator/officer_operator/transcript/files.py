"""Reads a transcript file from start to end, compressed or not, in bounded memory."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, Final, NamedTuple

from officer_operator.errors import OfficerError
from officer_operator.transcript.decoder import MAX_LINE_BYTES, Decoder, Options
from officer_operator.transcript.events import Line
from officer_operator.transcript.harness import Harness, Identity
from officer_operator.transcript.harnesses import HARNESSES, detect, identify, objects

BLOCK_BYTES: Final = 256 << 10

_ZSTD_MAGIC: Final = b"\x28\xb5\x2f\xfd"
_MAX_HEAD_BYTES: Final = 16 << 20

Read = Callable[[int], bytes]


class Block(NamedTuple):
    """Complete lines. Without `data`, one line over MAX_LINE_BYTES."""

    start: int
    end: int
    data: bytes

    def decode(self, decoder: Decoder[Any]) -> list[Line]:
        return decoder.lines(self.data, self.start) if self.data else [decoder.skip(self.end)]


def blocks(read: Read, start: int = 0, *, finished: bool = False) -> Iterator[Block]:
    """Splits a stream at newlines. Only if the file is `finished` does a last line count without one."""
    pending: list[bytes] = []
    size = 0
    while chunk := read(BLOCK_BYTES) or (b"\n" if finished and size else b""):
        first = chunk.find(b"\n") + 1
        if size + (first or len(chunk)) > MAX_LINE_BYTES:
            pending.clear()
            if not first:
                size += len(chunk)
                continue
            yield Block(start, start + size + first, b"")
            start, size, chunk = start + size + first, 0, chunk[first:]
        if last := chunk.rfind(b"\n") + 1:
            data = b"".join([*pending, memoryview(chunk)[:last]])
            pending, size = [], 0
            yield Block(start, start + len(data), data)
            start += len(data)
        pending.append(chunk[last:])
        size += len(chunk) - last


@contextmanager
def open_bytes(path: Path) -> Iterator[Read]:
    """A file's content, decompressed if it is zstd."""
    with path.open("rb") as file:
        if not file.peek(4).startswith(_ZSTD_MAGIC):
            yield file.read
            return
        import zstandard

        try:
            yield zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True).read
        except zstandard.ZstdError:
            raise OfficerError(f"{path}: its zstd compression is damaged") from None


@dataclass
class Transcript:
    harness: Harness
    decoder: Decoder[Any]
    batches: Iterator[list[Line]]
    """The file's lines in order, some at a time."""


@contextmanager
def open_transcript(path: Path, options: Options | None = None) -> Iterator[Transcript]:
    """Any harness's transcript. In a sub-agent's own file, the sidechain is the conversation."""
    options = options or Options()
    with open_bytes(path) as read:
        harness, identity, content = _recognise(path, blocks(read, finished=True))
        decoder = harness.decoder(replace(options, sidechains=options.sidechains or bool(identity.subagent)))
        yield Transcript(harness, decoder, (block.decode(decoder) for block in content))


def identify_file(path: Path) -> tuple[Harness, Identity]:
    """A file's harness, and every session id, agent id and working folder that it records."""
    with open_bytes(path) as read:
        harness, _, content = _recognise(path, blocks(read, finished=True))
        identity = Identity()
        for block in content:
            identify(harness, block.data, identity)
        return harness, identity


def identify_head(harness: Harness, content: Iterable[Block]) -> Identity:
    """Reads only as far as the record that tells whether the file is a sub-agent's."""
    identity = Identity()
    for block in content:
        for record in objects(block.data):
            harness.identify(record, identity)
            if identity.subagent is not None:
                return identity
        if block.end > _MAX_HEAD_BYTES:
            break
    return identity


def _recognise(path: Path, content: Iterator[Block]) -> tuple[Harness, Identity, Iterator[Block]]:
    """Looks past leading bookkeeping, and gives the content back whole."""
    head: list[Block] = []

    def kept() -> Iterator[Block]:
        for block in content:
            head.append(block)
            yield block

    for block in kept():
        if harness := detect(block.data):
            return harness, identify_head(harness, chain(head.copy(), kept())), chain(head, content)
        if sum(len(held.data) for held in head) > _MAX_HEAD_BYTES:
            break
    raise OfficerError(f"{path} is not a transcript: {_why_not(head[0].data if head else None)}")


def _why_not(data: bytes | None) -> str:
    if data is None or data.isspace():
        return "it is empty"
    if not data:
        return f"its first line is over {MAX_LINE_BYTES >> 20} MiB"
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return "it is UTF-16, and harnesses write UTF-8"
    if b"\0" in data[:1024]:
        return "it holds binary data"
    if next(objects(data), None) is None:
        return "no line of it is a JSON object"
    return f"its records are from none of the known harnesses ({', '.join(HARNESSES)})"
