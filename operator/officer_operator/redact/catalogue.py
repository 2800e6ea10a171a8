"""The built-in rules, compiled once a machine and loaded once a process."""

import contextlib
import fcntl
import hashlib
import os
import platform
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

import msgspec

from officer_operator.errors import OfficerError
from officer_operator.redact import vendors
from officer_operator.redact.prefilter import Prefilter
from officer_operator.redact.rules import RULES
from officer_operator.redact.vendors import Shape
from officer_operator.redact.views import ENCODINGS

CACHE_VARIABLE = "OFFICER_CACHE_DIR"
TRIGGERS = [*(rule.trigger for rule in RULES), *ENCODINGS]
"""The prefilter's first expressions. The vendors' shapes follow."""


class Catalogue:
    def __init__(self, saved: bytes) -> None:
        """Raises ValueError if the saved form is damaged or does not fit this machine."""
        if hashlib.sha256(saved[32:]).digest() != saved[:32]:
            raise ValueError("the saved catalogue is damaged")
        self.shapes, database = msgspec.msgpack.decode(saved[32:], type=tuple[list[Shape], bytes])
        self.prefilter = Prefilter.load(database)
        self.names = {rule.name for rule in RULES} | {shape.name for shape in self.shapes}


_lock = threading.Lock()
_loaded: Catalogue | None = None


def shared() -> Catalogue:
    global _loaded
    with _lock:
        _loaded = _loaded or load(cache_file())
        return _loaded


def cache_file() -> Path:
    """Its name changes with everything that the compiled form depends on."""
    import importlib.metadata

    versions = [importlib.metadata.version(name) for name in ("hyperscan", "kingfisher-secret-scanner")]
    sources = [Path(source).read_bytes() for source in (__file__, vendors.__file__)]
    key = hashlib.sha256(repr((versions, sources, TRIGGERS, platform.machine())).encode()).hexdigest()
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = os.environ.get(CACHE_VARIABLE) or Path(user_cache, "officer-operator")
    return Path(folder, f"redaction-{key[:24]}.rules")


def load(path: Path) -> Catalogue:
    with contextlib.suppress(OSError, ValueError):
        return _read(path)
    with _turn(path.parent):
        with contextlib.suppress(OSError, ValueError):
            return _read(path)  # another process compiled it while we waited
        saved = _compile_apart()
        with contextlib.suppress(OSError):  # a read-only file system only costs the next start its time
            draft = path.with_suffix(f".{os.getpid()}")
            draft.write_bytes(saved)
            draft.chmod(0o644)
            draft.replace(path)
    return Catalogue(saved)


def _read(path: Path) -> Catalogue:
    with path.open("rb") as file:
        status = os.fstat(file.fileno())
        if status.st_uid not in (0, os.geteuid()) or status.st_mode & 0o022:
            raise ValueError("another user could have changed the rules")
        return Catalogue(file.read())


@contextlib.contextmanager
def _turn(folder: Path) -> Iterator[None]:
    """Lets one process compile at a time, where the folder can be had."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def _compile_apart() -> bytes:
    """Compiles in a child, which takes the compilers' memory with it when it ends."""
    program = f"import {__name__} as catalogue; catalogue.compile_to_stdout()"
    child = subprocess.run(
        [sys.executable, "-P", "-c", program], stdin=subprocess.DEVNULL, capture_output=True
    )
    if child.returncode:
        cause = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise OfficerError(f"cannot compile the redaction rules: {cause or f'status {child.returncode}'}")
    return child.stdout


def compile_to_stdout() -> None:
    shapes = vendors.read_shapes()
    prefilter = Prefilter.compile([*TRIGGERS, *(shape.trigger for shape in shapes)])
    body = msgspec.msgpack.encode((shapes, prefilter.save()))
    sys.stdout.buffer.write(hashlib.sha256(body).digest() + body)
