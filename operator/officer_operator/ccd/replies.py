"""Keeps a reply below the size that readers take."""

from typing import Final

import msgspec

from officer_operator.transcript.build import clip
from officer_operator.transcript.events import MAX_TEXT_BYTES, Event, Line
from officer_operator.wire.ccd import MAX_REPLY_BYTES

_ROOM_BYTES: Final = MAX_REPLY_BYTES - 4096


def encode_within_limit(lines: list[Line]) -> tuple[int, msgspec.Raw]:
    """How many lines fit, and their JSON. A first line that is too large by itself gets shorter bodies."""
    count, limit = len(lines), MAX_TEXT_BYTES
    while len(encoded := msgspec.json.encode(lines[:count])) > _ROOM_BYTES:
        if count > 1:
            count //= 2
        else:
            limit //= 2
            for event in lines[0].events or ():
                _shorten(event, limit)
    return count, msgspec.Raw(encoded)


def _shorten(event: Event, limit: int) -> None:
    event.tool_id = ""
    event.tool, event.status = clip(event.tool, limit)[0], clip(event.status, limit)[0]
    for field in ("text", "output", "target", "input"):
        shorter, size = clip(getattr(event, field), limit)
        setattr(event, field, shorter)
        event.full_bytes = event.full_bytes or size
