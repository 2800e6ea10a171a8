"""What `seat-sync` uploads to the bundled HQ. A seat is one session of an agent outside the cluster."""

from datetime import datetime
from typing import Annotated, Final, Literal

from msgspec import Meta, Struct

from officer_operator.wire.hq import Kind
from officer_operator.wire.viewer import transcript_path

Hook = Literal[
    "SessionStart", "UserPromptSubmit", "PostToolUse", "Notification", "Stop", "StopFailure", "SessionEnd"
]
TURN_START: Final[Hook] = "UserPromptSubmit"
TURN_ENDS: Final[tuple[Hook, ...]] = ("Stop", "StopFailure", "SessionEnd")


class Entry(Struct, forbid_unknown_fields=True, gc=False):
    id: Annotated[str, Meta(min_length=1, max_length=128)]
    """HQ stores an id once for each seat, so sending an entry again is harmless."""
    at: datetime
    kind: Kind
    text: str


class Activity(Struct, forbid_unknown_fields=True, omit_defaults=True, rename="camel"):
    hook: Hook
    at: Annotated[datetime, Meta(tz=True)]
    """When the hook ran, on the seat's clock. Uploads can overtake one another."""
    turn_start: bool = False


class Upload(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """One page of at most MAX_EVENTS entries. Only the last page of a sync has `activity`."""

    host: str
    entries: list[Entry]
    activity: Activity | None = None


def upload_path(officer: str, session: str) -> str:
    return f"{transcript_path(officer, 'seats', session)}/transcript"
