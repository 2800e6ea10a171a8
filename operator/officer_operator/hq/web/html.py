"""Renders the templates, which escape every value."""

import zlib
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlencode

import jinja2
from aiohttp import web

from officer_operator.hq.store.summary import Summary
from officer_operator.hq.store.transcripts import EPOCH, MILLISECOND, Transcript
from officer_operator.hq.web import text
from officer_operator.hq.web.context import now

STATIC = Path(__file__).with_name("static")
LIVE_MS = 2 * 60 * 1000
SILENT_MS = 60 * 60 * 1000


class Bar(NamedTuple):
    x: int
    height: float
    error_height: float
    at: datetime
    events: int
    errors: int
    seq: int


def is_live(received: int) -> bool:
    return now() - received < LIVE_MS


def state_of(transcript: Transcript | None) -> str:
    if transcript is None:
        return "empty"
    if transcript.seat is None:
        return "live" if is_live(transcript.received) else "quiet"
    # A seat that was killed never says that it stopped.
    if transcript.seat.state == "working" and now() - transcript.received > SILENT_MS:
        return "quiet"
    return transcript.seat.state


def bars(summary: Summary) -> list[Bar]:
    """Heights are percentages, on a square-root scale so that a burst does not flatten the rest."""
    first = min(summary.bins, default=0)
    most = max((one.events for one in summary.bins.values()), default=1)
    return [
        Bar(
            slot - first,
            height := round(max(100 * (one.events / most) ** 0.5, 8)),
            round(max(height * one.errors / one.events, 8)) if one.errors else 0,
            moment(slot * summary.bin_ms),
            one.events,
            one.errors,
            one.first_seq,
        )
        for slot, one in sorted(summary.bins.items())
    ]


def moment(at: int) -> datetime:
    return EPOCH + max(at, 0) * MILLISECOND


def ago(at: int) -> str:
    minutes = (now() - at) // 60_000
    for length, unit in ((24 * 60, "d"), (60, "h"), (1, "min")):
        if minutes >= length:
            return f"{minutes // length} {unit} ago"
    return "just now"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def link(path: str, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")}, safe=",:")
    return f"{path}?{given}" if given else path


@cache
def static(name: str) -> str:
    return f"/static/{name}?v={zlib.crc32((STATIC / name).read_bytes()):x}"


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    auto_reload=False,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals |= {"link": link, "static": static}
_templates.filters |= {
    function.__name__: function
    for function in (
        state_of,
        bars,
        moment,
        ago,
        counted,
        text.take_apart,
        text.marked,
        text.prose,
        text.excerpt,
    )
}
_templates.filters |= {"visible": text.visible, "segment": lambda value: quote(value, safe=":@")}


def render(template: str, **values: object) -> str:
    return _templates.get_template(template).render(values)


def page(template: str, status: int = 200, **values: object) -> web.Response:
    return web.Response(text=render(template, **values), status=status, content_type="text/html")
