"""The bundled HQ's read API. No other HQ has it."""

from datetime import datetime
from typing import Final, Literal
from urllib.parse import quote

from msgspec import Struct

from officer_operator.wire.hq import Kind

PRODUCT: Final = "officer-operator-hq"
MAX_PAGE: Final = 1000

Collection = Literal["items", "seats"]


class About(Struct):
    """Answered to anyone, so that a client can tell this HQ from another before it sends a credential."""

    product: str


class StoredEvent(Struct, gc=False):
    seq: int
    at: datetime
    kind: Kind
    text: str
    instance: str


class EventPage(Struct):
    events: list[StoredEvent]
    more: bool


def transcript_path(officer: str, collection: Collection, name: str) -> str:
    """Where a transcript's page is. Its JSON is at the same path under /api/v1/view."""
    return f"/officers/{quote(officer, safe=':@')}/{collection}/{quote(name, safe=':@')}"
