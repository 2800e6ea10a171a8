"""What a file says about itself, and a cache that spares the next run from reading it again."""

import contextlib
import hashlib
import os
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import Final

import msgspec

from officer_operator.errors import OfficerError
from officer_operator.history import disk
from officer_operator.history.record import MAX_RECORD_BYTES, is_id
from officer_operator.transcript.files import BLOCK_BYTES, identify_file, open_bytes
from officer_operator.transcript.harness import Harness, Identity
from officer_operator.transcript.harnesses import objects

_CACHE_NAME: Final = "history-probes-1.msgpack"
"""The number rises whenever the same file would be probed differently."""

Stamp = tuple[int, int, int, int]


class Probe(msgspec.Struct, frozen=True, array_like=True, gc=False):
    stamp: Stamp
    size: int = 0
    sha256: str = ""
    session_id: str = ""
    agent_id: str = ""
    cwds: tuple[str, ...] = ()
    refusal: str = ""
    """Why the file is not one transcript."""
    detail: str = ""


def probe(path: str) -> Probe:
    stamp = _stamp(path)
    source = read_source(path)
    try:
        harness, identity = identify_file(Path(path))
    except OfficerError as error:
        return Probe(stamp, refusal="no-session-id", detail=str(error).removeprefix(f"{path} is "))
    sessions = [session for session in identity.session_ids if is_id(session)]
    if not sessions:
        return Probe(stamp, refusal="no-session-id", detail="neither its lines nor its folder name a session")
    # A resumed session's file is named for it, and opens with lines copied from the one before.
    name = os.path.basename(path)
    session = next((session for session in sessions if session in name), sessions[-1])
    agents = identity.agent_ids
    if agents and session in name and _opens_as_main_thread(harness, source):
        agents = []
    elif identity.parent_session_id and identity.parent_session_id not in sessions:
        session, agents = identity.parent_session_id, [session]
    if len(agents) > 1 or not all(map(is_id, agents)):
        return Probe(stamp, refusal="ambiguous-agent-id")
    digest = hashlib.sha256(source).hexdigest()
    return Probe(stamp, len(source), digest, session, "".join(agents), tuple(identity.cwds))


def read_source(path: str) -> bytes:
    """Decompressed, so that a transcript stays the same one when its harness compresses it."""
    if not stat.S_ISREG(os.lstat(path).st_mode):
        raise OfficerError("not a regular file")
    chunks = []
    size = 0
    with open_bytes(Path(path)) as read:
        while chunk := read(BLOCK_BYTES):
            chunks.append(chunk)
            size += len(chunk)
            if size > MAX_RECORD_BYTES:
                raise OfficerError(f"it is over the limit of {MAX_RECORD_BYTES >> 20} MiB")
    return b"".join(chunks)


def read_as_probed(path: str, known: Probe) -> bytes:
    """What was appended since has not been looked at for its owner, and waits for the next run."""
    source = read_source(path)[: known.size]
    if hashlib.sha256(source).hexdigest() != known.sha256:
        raise OfficerError("it was rewritten during this run: run again")
    return source


def _opens_as_main_thread(harness: Harness, source: bytes) -> bool:
    """Older releases of Claude Code write sub-agents' lines into the main thread's file."""
    identity = Identity()
    for line in objects(source):
        harness.identify(line, identity)
        if identity.subagent is not None:
            break
    return identity.subagent is False and not identity.agent_ids


def _stamp(path: str) -> Stamp:
    status = os.lstat(path)
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class ProbeCache:
    """It names source folders, so it lies outside the store. Losing it costs only time."""

    def __init__(self) -> None:
        self._path = disk.user_folder("XDG_CACHE_HOME", ".cache") / _CACHE_NAME
        self._probes: dict[bytes, Probe] = {}
        with contextlib.suppress(OSError, msgspec.DecodeError, UnicodeError):
            self._probes = msgspec.msgpack.decode(self._path.read_bytes(), type=dict[bytes, Probe])

    def get(self, path: str) -> Probe | None:
        known = self._probes.get(os.fsencode(path))
        try:
            return known if known and known.stamp == _stamp(path) else None
        except OSError:
            return None

    def save(self, fresh: Iterable[tuple[str, Probe]]) -> None:
        # A refusal can end without the file changing, as when a Grok session gets its summary.
        if added := {os.fsencode(path): probe for path, probe in fresh if not probe.refusal}:
            kept = {path: probe for path, probe in self._probes.items() if os.path.lexists(path)}
            with contextlib.suppress(OSError):
                disk.make_private_folder(self._path.parent)
                disk.write_whole(self._path, [msgspec.msgpack.encode(kept | added)])
