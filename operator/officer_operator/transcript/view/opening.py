"""What the start of a file tells a reader that begins near its end."""

from pathlib import PurePosixPath
from typing import NamedTuple

from officer_operator.errors import OfficerError
from officer_operator.transcript.files import why_not
from officer_operator.transcript.harness import Harness
from officer_operator.transcript.harnesses import detect
from officer_operator.transcript.hosts.host import READ_CAP
from officer_operator.transcript.hosts.source import Source


class Opening(NamedTuple):
    harness: Harness
    session: str
    first_line: bytes
    """A header, on which the meaning of later lines can depend."""


def read_opening(source: Source, known: Opening | None = None) -> Opening:
    """Where the first line is too long to tell the harness, the last ones do.

    A replaced file may still be empty. It then keeps the harness that it was `known` to have.
    """
    head = source.first_lines()
    first_line = head[: head.find(b"\n") + 1]
    harness = detect(head) or (known and known.harness) or detect(source.read(-READ_CAP, READ_CAP).data)
    if harness is None and source.is_database():
        raise OfficerError(f"{source} is a database: name one of its sessions by id")
    if harness is None:
        raise OfficerError(f"{source} is not a transcript: {why_not(head or source.head() or None)}")
    path = PurePosixPath(str(source))
    return Opening(harness, harness.session_id(path) or path.stem, first_line)
