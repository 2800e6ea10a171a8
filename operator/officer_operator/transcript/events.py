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
DELIVERY: Final = "delivery"
"""A message that a channel handed to the agent: an internal receipt, read only on request."""

CORRUPT: Final = "corrupt"
TOO_LONG: Final = "too_long"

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


class Record(Line, omit_defaults=True, gc=False):
    """A line with its place in the conversation's tree, in a harness that keeps one."""

    id: str = ""
    parent: str = ""
    """Empty at a root. A compaction is no root: it names the record that it follows."""
    sidechain: bool = False
