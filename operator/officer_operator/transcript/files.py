"""Reads a transcript file from start to end, compressed or not, in bounded memory."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, Final

from officer_operator.errors import OfficerError
from officer_operator.transcript.decoder import MAX_LINE_BYTES, Block, Decoder, Options, parse
from officer_operator.transcript.events import Line
from officer_operator.transcript.harness import Harness, Identity
from officer_operator.transcript.harnesses import HARNESSES, detect, identify, objects

BLOCK_BYTES: Final = 128 << 10

_ZSTD_MAGIC: Final = b"\x28\xb5\x2f\xfd"
_ZSTD_STEP_BYTES: Final = 1024  # which can grow 32,000-fold
_SQLITE_MAGIC: Final = b"SQLite format 3\0"
_MAX_HEAD_BYTES: Final = 16 << 20

Read = Callable[[int], bytes]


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
        elif first and size > BLOCK_BYTES:  # in a block of its own, a long line is not copied again
            data, pending = b"".join([*pending, chunk[:first]]), []
            yield Block(start, start + len(data), data)
            start, size, chunk = start + len(data), 0, chunk[first:]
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
        pieces = _decompress(file, path)
        yield lambda _: next(pieces, b"")


def _decompress(file: BinaryIO, path: Path) -> Iterator[bytes]:
    """Frame by frame, since zstandard's stream reader takes a file that is cut short for a complete one."""
    import zstandard

    damaged = OfficerError(f"{path}: its zstd compression is damaged")
    frame = zstandard.ZstdDecompressor().decompressobj()
    data = b""
    while data := data or file.read(_ZSTD_STEP_BYTES):
        if frame.eof:
            frame = zstandard.ZstdDecompressor().decompressobj()
        try:
            content = frame.decompress(data)
        except zstandard.ZstdError:
            raise damaged from None
        yield from (content[at : at + BLOCK_BYTES] for at in range(0, len(content), BLOCK_BYTES))
        data = frame.unused_data if frame.eof else b""
    if not frame.eof:
        raise damaged


@dataclass
class Transcript:
    harness: Harness
    decoder: Decoder[Any]
    batches: Iterator[list[Line]]
    """The file's lines in order, some at a time."""


@contextmanager
def open_transcript(path: Path, options: Options | None = None, session: str = "") -> Iterator[Transcript]:
    """Any harness's transcript. In a sub-agent's own file, the sidechain is the conversation.

    Of a database it gives `session`, or else every main one, oldest first.
    """
    options = options or Options()
    with ExitStack() as stack:
        content = blocks(stack.enter_context(open_bytes(path)), finished=True)
        if _is_database(path):
            harness, content = HARNESSES["opencode"], _database_rows(path, session, stack)
        elif session:
            raise OfficerError(f"{path} holds one session: only a database has several to choose from")
        else:
            harness, identity, content = _recognise(path, content)
            options = replace(options, sidechains=options.sidechains or bool(identity.subagent))
        decoder = harness.decoder(options)
        yield Transcript(harness, decoder, _batches(decoder, content))


def _batches(decoder: Decoder[Any], content: Iterable[Block]) -> Iterator[list[Line]]:
    end = 0
    for block in content:
        end = block.end
        yield block.decode(decoder)
    if rest := decoder.rest(end):
        yield [rest]


def identify_file(path: Path) -> tuple[Harness, Identity]:
    """A file's harness, and every session id, agent id and working folder that it records."""
    with open_bytes(path) as read:
        harness, identity, content = _recognise(path, blocks(read, finished=True))
        for block in content:
            identify(harness, block.data, identity)
        return harness, identity


def identify_head(harness: Harness, content: Iterable[Block], summary: bytes = b"") -> Identity:
    """Reads only as far as the record that tells whether the file is a sub-agent's."""
    identity = Identity()
    if isinstance(record := parse(summary), dict):
        harness.identify(record, identity)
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
            summary = path.parent / harness.summary
            beside = summary.read_bytes() if summary.is_file() else b""
            return harness, identify_head(harness, chain(head.copy(), kept()), beside), chain(head, content)
        if sum(len(held.data) for held in head) > _MAX_HEAD_BYTES:
            break
    raise OfficerError(f"{path} is not a transcript: {why_not(head[0].data if head else None)}")


def _is_database(path: Path) -> bool:
    if not path.is_file():  # a pipe can be read only once
        return False
    with path.open("rb") as file:
        return file.read(len(_SQLITE_MAGIC)) == _SQLITE_MAGIC


def _database_rows(path: Path, wanted: str, stack: ExitStack) -> Iterator[Block]:
    from officer_operator.transcript.harnesses.opencode_database import open_database

    database = stack.enter_context(open_database(path.resolve()))
    sessions = database.sessions()
    ids = {session.id for session in sessions}
    if wanted and wanted not in ids:
        raise OfficerError(f"{path} has no session {wanted!r}")
    chosen = [one for one in sessions if (one.id == wanted if wanted else one.parent not in ids)]
    lists = (database.entries(session, finished=True) for session in chosen)
    return (row for entries in lists for row in database.rows(entries, 0, len(entries)))


def why_not(data: bytes | None) -> str:
    """Why a file that begins with this block's data is no transcript. None stands for no block."""
    if data is None or data.isspace():
        return "it is empty"
    if not data:
        return f"its first line is over {MAX_LINE_BYTES >> 20} MiB"
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return "it is UTF-16, and harnesses write UTF-8"
    if b"\0" in data[:1024]:
        return "it holds binary data"
    if next(objects(data), None) is None:
        return _why_no_records(data)
    return f"its records are from none of the known harnesses ({', '.join(HARNESSES)})"


def _why_no_records(data: bytes) -> str:
    if data.lstrip().startswith(b"["):
        return "it is a JSON array, and a transcript has one JSON object a line"
    if b"}\r{" in data:
        return "its lines end in CR alone, and harnesses write LF"
    return "no line of it is a JSON object"
