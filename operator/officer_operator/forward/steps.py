"""What the core asks its driver to do, and what can come of it."""

from enum import StrEnum
from typing import NamedTuple

from officer_operator.forward.checkpoint import Checkpoint
from officer_operator.forward.tail import Entry
from officer_operator.wire import hq
from officer_operator.wire.ccd import Query


class Read(NamedTuple):
    query: Query


class Redact(NamedTuple):
    entries: list[Entry]


class Post(NamedTuple):
    events: list[hq.Event]


class Save(NamedTuple):
    """Store the checkpoint, compare-and-swap. Nothing of a new segment is sent until that has succeeded."""


class Wait(NamedTuple):
    until: float | None


class Done(NamedTuple):
    pass


Step = Read | Redact | Post | Save | Wait | Done


class Cause(StrEnum):
    """Why forwarding is not moving. Each is also a status reason."""

    CCD_UNREACHABLE = "CcdUnreachable"
    CCD_UNAUTHORIZED = "CcdUnauthorized"
    CCD_TOO_OLD = "CcdTooOld"
    NO_TRANSCRIPT = "NoTranscript"
    HQ_UNREACHABLE = "HQUnreachable"
    HQ_REFUSED = "HQRefused"
    REDACTION_FAILED = "RedactionFailed"
    SEQUENCE_EXHAUSTED = "SequenceExhausted"


class Trouble(NamedTuple):
    cause: Cause
    detail: str
    """Made from status codes and type names alone, never from what a peer sent."""
    status: int = 0
    retry_after: float = 0


class Predecessor(NamedTuple):
    """The previous claim on the same item."""

    checkpoint: Checkpoint
    finished: bool
