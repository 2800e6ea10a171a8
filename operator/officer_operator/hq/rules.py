"""What makes a post valid. A fault names its place in the post, and never quotes an event."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from officer_operator.wire.hq import MAX_EVENTS, MAX_SEQ, MAX_TEXT_BYTES, Batch, Event
from officer_operator.wire.seats import TURN_START, Entry, Upload

MAX_NAME_CHARACTERS = 512
MAX_POST_BYTES = 5 * 1024 * 1024
"""Room for a full batch in which every character is escaped."""

_EARLIEST, _LATEST = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)


def name_faults(what: str, name: str) -> Iterator[str]:
    if not 0 < len(name) <= MAX_NAME_CHARACTERS:
        yield f"{what} must have 1 to {MAX_NAME_CHARACTERS} characters"
    if name in (".", ".."):
        yield f"{what} cannot be a dot or two, which no URL can hold"


def batch_faults(batch: Batch) -> Iterator[str]:
    yield from name_faults("instance", batch.instance)
    yield from _event_faults("events", batch.events)
    previous = 0
    for index, event in enumerate(batch.events):
        if not previous < event.seq <= MAX_SEQ:
            yield f"events[{index}].seq must be above {previous} and below 2^53"
        previous = event.seq


def upload_faults(upload: Upload) -> Iterator[str]:
    yield from name_faults("host", upload.host)
    yield from _event_faults("entries", upload.entries)
    if upload.activity and upload.activity.turn_start and upload.activity.hook != TURN_START:
        yield f"only {TURN_START} has turnStart"


def _event_faults(field: str, events: Sequence[Event | Entry]) -> Iterator[str]:
    if len(events) > MAX_EVENTS:
        yield f"{field} holds {len(events)}, and the limit is {MAX_EVENTS}"
    for index, event in enumerate(events):
        if len(event.text) * 4 > MAX_TEXT_BYTES and len(event.text.encode()) > MAX_TEXT_BYTES:
            yield f"{field}[{index}].text is over {MAX_TEXT_BYTES} bytes"
        if event.at.tzinfo is None or not _EARLIEST <= event.at <= _LATEST:
            yield f"{field}[{index}].at must be an RFC 3339 time with a zone, such as 2030-01-02T10:00:00Z"
