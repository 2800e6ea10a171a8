"""Turns decoded records into the entries on display."""

import hashlib
from collections.abc import Sequence
from typing import Final, NamedTuple

from msgspec import Struct

from officer_operator.transcript import build
from officer_operator.transcript.events import (
    CORRUPT,
    DELIVERY,
    INJECTED,
    TOO_LONG,
    TOOL_CALL,
    TOOL_RESULT,
    Event,
    Record,
)
from officer_operator.transcript.view.branch import live_branch

MAX_ENTRIES: Final = 9000

_LAST_RECORD_IS_THE_LEAF: Final = ("pi",)
_GAPS: Final = {CORRUPT: "Skipped a line that is not a record", TOO_LONG: "Skipped a line that is too long"}


class Entry(Struct, gc=False):
    """Not yet redacted."""

    id: str
    """The same in every read of the file."""
    at: int | None
    event: Event
    result: Event | None = None
    """A tool call's, once it has one."""
    result_at: int | None = None


class Changes(NamedTuple):
    entries: list[Entry]
    """New, or different from before."""
    removed: list[str]
    """The ids of entries that a rewind took off the live branch."""


def project(harness: str, records: Sequence[Record], *, deliveries: bool = False) -> list[Entry]:
    """Leaves the records as they are, so that a caller can keep them and project again after an append."""
    entries = []
    waiting: dict[str, Entry] = {}
    for record in live_branch(records, silent_leaf=harness in _LAST_RECORD_IS_THE_LEAF):
        events = [build.notice(_GAPS[record.fault])] if record.fault else record.events or ()
        for index, event in enumerate(events):
            if event.kind == INJECTED or (event.kind == DELIVERY and not deliveries):
                continue
            if event.kind == TOOL_RESULT and event.tool_id in waiting:
                call = waiting.pop(event.tool_id)
                call.result, call.result_at = event, record.at
                continue
            entries.append(Entry(f"{_name(record)}.{index}", record.at, event))
            if event.kind == TOOL_CALL:
                waiting[event.tool_id] = entries[-1]
    return entries


def changes(before: Sequence[Entry], after: Sequence[Entry]) -> Changes:
    old = {entry.id: entry for entry in before}
    changed = [entry for entry in after if old.pop(entry.id, None) != entry]
    return Changes(changed, list(old))


def _name(record: Record) -> str:
    """A record that its harness appends again keeps its name, and a name holds none of the file's text."""
    return hashlib.sha256(record.id.encode()).hexdigest()[:12] if record.id else str(record.end)
