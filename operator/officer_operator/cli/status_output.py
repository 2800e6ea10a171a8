"""Lays out `status` for people: three tables, then what needs saying."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Final, NamedTuple

import click

from officer_operator.cli.durations import spelled
from officer_operator.cli.terminal import one_line
from officer_operator.controller.reasons import OUTLOOKS, Outlook
from officer_operator.daily.overview import ItemRow, Notice, Overview

_FINISHED_SHOWN: Final = 10
_SUBJECTS_SHOWN: Final = 3
_COLOURS: Final = {Outlook.WELL: "green", Outlook.WAITING: "yellow", Outlook.STUCK: "red"}
_OFFICERS: Final = ("OFFICER", "ID", "CLAIMS", "INSTANCES", "ITEMS", "STATE", "FORWARDING")
_OF_REASONS: Final = ("STATE", "FORWARDING", "REASON")
_INSTANCES: Final = ("INSTANCE", "OFFICER", "POD", "STATUS", "ITEM")
_ITEMS: Final = (
    "ITEM",
    "OFFICER",
    "INSTANCE",
    "PHASE",
    "REASON",
    "POSTED",
    "PENDING",
    "DROPPED",
    "LAG",
    "LAST POST",
)


class Layout(NamedTuple):
    namespaces: bool
    wide: bool
    colour: bool


def render(found: Overview, layout: Layout, now: datetime) -> str:
    # An item that lost anything is never left out.
    clean = [x for x in found.items if x.phase == "Finished" and not (x.possibly_incomplete or x.unreadable)]
    clean.sort(key=lambda item: item.finished_at or now, reverse=True)
    hidden = set() if layout.wide else {(x.namespace, x.name) for x in clean[_FINISHED_SHOWN:]}
    officers = [
        (x.namespace, x.name, x.id, x.claims, x.instances, x.open_items, x.state, x.forwarding)
        for x in found.officers
    ]
    instances = [(x.namespace, x.name, x.officer, x.pod, x.phase, x.item) for x in found.instances]
    items = [_cells(x, now) for x in found.items if (x.namespace, x.name) not in hidden]
    sections = [
        _table(_OFFICERS, officers, layout),
        _table(_INSTANCES, instances, layout),
        _table(_ITEMS, items, layout)
        + (f"... and {len(hidden)} more that finished, which -o wide shows\n" if hidden else ""),
        _notices(found, layout),
    ]
    return "\n".join(filter(None, sections))


def _cells(item: ItemRow, now: datetime) -> tuple[object, ...]:
    lag = None if item.lag_seconds is None else spelled(item.lag_seconds)
    last_post = item.last_post_at and f"{spelled((now - item.last_post_at).total_seconds())} ago"
    place = item.namespace, item.item, item.officer, item.instance
    return *place, item.phase, item.reason, item.posted, item.pending, item.dropped, lag, last_post


def _table(titles: Sequence[str], rows: Iterable[Sequence[object]], layout: Layout) -> str:
    """Each row begins with its namespace."""
    texts = [["-" if cell in (None, "") else one_line(str(cell)) for cell in row] for row in rows]
    if not texts:
        return ""
    lines = [line[0 if layout.namespaces else 1 :] for line in (["NAMESPACE", *titles], *texts)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]

    def padded(cell: str, title: str, width: int) -> str:
        shown = _painted(cell, layout) if title in _OF_REASONS and cell in OUTLOOKS else cell
        return shown + " " * (width - len(cell))

    return "".join("   ".join(map(padded, line, lines[0], widths)).rstrip() + "\n" for line in lines)


def _notices(found: Overview, layout: Layout) -> str:
    """One paragraph for each cause, however many items share it. A message is one line, to be copied from."""
    ids = {(item.namespace, item.name): item.item for item in found.items}

    def subject(notice: Notice) -> str:
        is_item = notice.kind == "ClaimedItem"
        name = f"item {ids[notice.namespace, notice.name]}" if is_item else f"{notice.kind} {notice.name}"
        return name + (f" in {notice.namespace}" if layout.namespaces and notice.namespace else "")

    causes: dict[tuple[str, str], list[str]] = {}
    for notice in found.notices:
        causes.setdefault((notice.reason, notice.message), []).append(one_line(subject(notice)))
    paragraphs = []
    for (reason, message), subjects in causes.items():
        more = len(subjects) - _SUBJECTS_SHOWN
        named = ", ".join(subjects[:_SUBJECTS_SHOWN]) + (f" and {more} more" if more > 0 else "")
        paragraphs.append(f"{_painted(one_line(reason), layout)}: {named}\n  {one_line(message)}\n")
    return "".join(paragraphs)


def _painted(reason: str, layout: Layout) -> str:
    return click.style(reason, fg=_COLOURS[OUTLOOKS.get(reason, Outlook.STUCK)]) if layout.colour else reason
