"""What every harness's transcript is read into. A ccd serves these as they are."""

from typing import Final

from msgspec import Struct

PROMPT: Final = "prompt"
TEXT: Final = "text"
TOOL_CALL: Final = "tool_call"
TOOL_RESULT: Final = "tool_result"
ERROR: Final = "error"
NOTICE: Final = "notice"
INJECTED: Final = "injected"

MAX_TEXT_BYTES: Final = 32 * 1024
MAX_EVENTS_PER_LINE: Final = 1 << 15


class Event(Struct, omit_defaults=True, rename="camel", gc=False):
    """One thing that happened. `kind` is open: another ccd may serve kinds that we do not know."""

    kind: str
    text: str = ""
    tool_id: str = ""
    tool: str = ""
    target: str = ""
    input: str = ""
    ok: bool = False
    output: str = ""
    notice: str = ""
    status: str = ""
    full_bytes: int = 0
    """The size that the body (text, output, target or input) had, if it was cut to MAX_TEXT_BYTES."""


class Line(Struct, omit_defaults=True, gc=False):
    """One record of a transcript."""

    end: int
    """The position just past it: a byte offset, or an ordinal where the transcript is no file."""
    at: int | None = None
    """Unix milliseconds."""
    events: list[Event] | None = None
    tokens: int = 0
    """Model tokens that no earlier line has counted."""
    fault: str = ""
    """Why the record could not be read: "corrupt" or "too_long"."""
