"""HQ's transcript route, and its list of items."""

from datetime import datetime
from typing import Final, Literal
from urllib.parse import quote

from msgspec import Struct

MAX_EVENTS: Final = 100
MAX_TEXT_BYTES: Final = 8192
MAX_BODY_BYTES: Final = 128 * 1024
"""The least that an HQ is known to take. The bundled one takes a full batch."""
MAX_SEQ: Final = (1 << 53) - 1

Kind = Literal["user", "assistant", "tool_use", "tool_result", "system"]


class Event(Struct, forbid_unknown_fields=True, gc=False):
    seq: int
    at: datetime
    kind: Kind
    text: str


class Batch(Struct, forbid_unknown_fields=True):
    """With no events, a probe for `last_seq`."""

    instance: str
    events: list[Event]


class Receipt(Struct):
    stored: int
    last_seq: int


class Item(Struct):
    id: int | str
    kind: str = ""
    status: str = ""
    claimed_by: str | None = None
    claimed_at: datetime | None = None
    lease_expires_at: datetime | None = None


class ItemPage(Struct):
    items: list[Item] | None
    next: int | str | None = None


def items_url(hq_url: str, officer: str) -> str:
    return f"{hq_url.rstrip('/')}/officers/{_segment(officer)}/items"


def transcript_url(hq_url: str, officer: str, item: int | str) -> str:
    return f"{items_url(hq_url, officer)}/{_segment(item)}/transcript"


def _segment(value: int | str) -> str:
    # The contract's HQ is only known to take a literal colon.
    return quote(str(value), safe=":@")
