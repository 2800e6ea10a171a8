"""`GET /v1/transcript`: the ccd contract, and our ccd's additions to it."""

from typing import Final

from msgspec import Struct

from officer_operator.transcript.events import Line

ROUTE: Final = "/v1/transcript"
DEFAULT_PORT: Final = 18789
MAX_REPLY_BYTES: Final = 16 << 20
MAX_WAIT_SECONDS: Final = 60


class Query(Struct, omit_defaults=True, frozen=True):
    """The query string. A plain ccd ignores every field after `session`."""

    after: int = 0
    backfill: int = 0
    session: str = ""

    reader: str = ""
    """Names the reader, and asks for the additions. Without it the answer keeps to the contract's caps."""
    wait: float = 0
    """Seconds to hold the request while there is no news."""
    fingerprint: str = ""
    """What an earlier page gave for `after`. If the file no longer matches, the read restarts."""
    since: int = 0
    """Unix milliseconds before which the reader wants nothing.

    Without `session`, the read starts in the first conversation that was primary and written to since
    then. A read from a conversation's start may leave out its leading lines, if all are older.
    """
    until: int = 0
    """Unix milliseconds at which the reader's window closed. It asks for all that is left from before then."""
    limit: int = 0
    """Bytes of transcript after which the page should end. It holds at least one line."""
    unsent: bool = False
    """The reader holds events that HQ does not have yet, so a stopping ccd should stay."""
    leaving: bool = False
    """If this read finds nothing new, the reader will not be back."""


class Page(Struct, omit_defaults=True):
    """The answer. A plain ccd gives no field after `lines`."""

    session: str
    next: int
    lines: list[Line]

    fingerprint: str = ""
    """Stands for the content before `next`. Our ccd gives one on every page that has a `reader`."""
    restarted: bool = False
    """The read began at the conversation's start, not at `after`: it is another one, or was replaced."""
    abandoned: bool = False
    """The conversation that was asked for is gone, so its end may not have been read."""
    more: bool = False
    """Another read would have news at once."""
    final: bool = False
    """The ccd is stopping, and the reader has everything that was written."""
    withheld: bool = False
    """A conversation with lines from before `until` may yet turn out to be the primary one: ask again."""
    subagents: int | None = None
    """How many of the conversation's sub-agents are running, on a page that reaches its end."""


class Problem(Struct):
    type: str
    message: str


class Failure(Struct):
    error: Problem
