"""Picks the live branch from records that are chained by their parents."""

from collections.abc import Sequence

from officer_operator.transcript.events import TEXT, TOOL_CALL, TOOL_RESULT, Record


def live_branch(records: Sequence[Record], *, silent_leaf: bool = False) -> list[Record]:
    """The records on the way to the newest message, in file order. Those outside any chain all stay.

    With `silent_leaf`, a record without events can end the branch too.
    """
    linked: dict[str, Record] = {}
    for record in records:
        if record.id and (record.events or not record.sidechain):
            linked.setdefault(record.id, record)
    leaf = next((record for record in reversed(linked.values()) if record.events or silent_leaf), None)
    live = _ancestry(leaf, linked, _bridges(records, linked))
    _add_parallel_calls(live, linked)
    return [
        record for record in records if not record.id or (record.id in live and linked[record.id] is record)
    ]


def _ancestry(record: Record | None, linked: dict[str, Record], bridges: dict[str, Record]) -> set[str]:
    visited = set()
    while record and record.id not in visited:
        visited.add(record.id)
        record = linked.get(record.parent) or bridges.get(record.id)
    return visited


def _bridges(records: Sequence[Record], linked: dict[str, Record]) -> dict[str, Record]:
    """A missing parent ends the branch, except where we know that no rewind is the reason.

    The parent may be a line that could not be read, or a slow call from before the first record.
    """
    bridges = {}
    previous = None
    after_gap = False
    for record in records:
        if linked.get(record.id) is record:
            if (
                previous
                and record.parent
                and record.parent not in linked
                and (after_gap or _ids(record, TOOL_RESULT))
            ):
                bridges[record.id] = previous
            previous, after_gap = record, False
        after_gap |= bool(record.fault)
    return bridges


def _add_parallel_calls(live: set[str], linked: dict[str, Record]) -> None:
    """Each result hangs off its own call, so the chain passes through only one of a parallel set."""
    calls: set[str] = set()
    calling: set[str] = set()
    for record in linked.values():
        goes_on = record.parent in calling and all(
            event.kind in (TEXT, TOOL_CALL) for event in record.events or ()
        )
        if record.id not in live:
            results = _ids(record, TOOL_RESULT)
            if not (goes_on or (results and (results & calls or record.parent not in linked))):
                continue
            live.add(record.id)
        made = _ids(record, TOOL_CALL)
        calls |= made
        if made or goes_on:
            calling.add(record.id)


def _ids(record: Record, kind: str) -> set[str]:
    return {event.tool_id for event in record.events or () if event.kind == kind}
