"""Finds records: by id, and puts them in the order of who spawned whom."""

import os
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from officer_operator.errors import OfficerError
from officer_operator.history.store import Stored


class Row(NamedTuple):
    depth: int
    stored: Stored


def tree(records: Sequence[Stored]) -> list[Row]:
    """Newest session first, each sub-agent under what spawned it, or at the top if that is not stored."""
    ordered = sorted(records, key=lambda stored: (stored.header.captured_at, stored.path))
    threads = {stored.header.thread: stored.path for stored in ordered}
    agents = {stored.header.agent_id: stored.path for stored in ordered}
    children: dict[str | None, list[Stored]] = defaultdict(list)
    for stored in ordered:
        session, spawner = stored.header.session_id, stored.header.lineage.parent_agent_id
        parent = threads.get((session, spawner)) or threads.get((session, "")) or agents.get(session)
        children[parent if stored.header.agent_id else None].append(stored)
    rows: dict[str, Row] = {}
    # Records whose lineage runs in a circle hang under no top, and come last.
    for top in (*reversed(children[None]), *ordered):
        pending = [Row(0, top)]
        while pending:
            row = pending.pop()
            if row.stored.path not in rows:
                rows[row.stored.path] = row
                pending += [Row(row.depth + 1, child) for child in reversed(children[row.stored.path])]
    return list(rows.values())


def select(records: Sequence[Stored], name: str, agent: str = "") -> list[Row]:
    """The record with this session id, agent id or file name, or the start of one, and those under it."""
    rows = tree(records)
    named = [stored for stored in records if name in _names(stored)] or [
        stored
        for stored in records
        if name and any(known.lower().startswith(name.lower()) for known in _names(stored))
    ]
    if agent:
        named = [stored for stored in named if stored.header.agent_id.startswith(agent)]
    elif len({stored.header.session_id for stored in named}) == 1:
        named = [stored for stored in named if not stored.header.agent_id] or named
    threads = sorted({" ".join(stored.header.thread).strip() for stored in named})
    if not threads:
        raise OfficerError(f"no record is named {name!r}: see officerctl history list")
    if len(threads) > 1:
        raise OfficerError(f"{name!r} names {len(threads)} transcripts, such as {' and '.join(threads[:2])}")
    newest = max(named, key=lambda stored: stored.header.captured_at)
    start = next(index for index, row in enumerate(rows) if row.stored is newest)
    end = next((i for i in range(start + 1, len(rows)) if rows[i].depth <= rows[start].depth), len(rows))
    return [Row(row.depth - rows[start].depth, row.stored) for row in rows[start:end]]


def _names(stored: Stored) -> tuple[str, ...]:
    return stored.header.session_id, stored.header.agent_id, os.path.basename(stored.path), stored.path
