"""The contract's caps, for a reader that has not asked for our additions."""

from typing import Final

from officer_operator.transcript.build import abridge, clip
from officer_operator.transcript.decoder import parse
from officer_operator.transcript.events import Event, Line

WINDOW_BYTES: Final = 1 << 20
"""The most that one read consumes, and the longest line."""

_MAX_TAIL_EVENTS: Final = 2000
_MAX_TARGET_CHARACTERS: Final = 80
_MAX_INPUT_BYTES: Final = 2 << 10
_MAX_INPUT_VALUE_BYTES: Final = 256
_MAX_OUTPUT_BYTES: Final = 4 << 10


def capped(lines: list[Line]) -> list[Line]:
    return [
        Line(line.end, line.at, [_capped(event) for event in line.events]) for line in lines if line.events
    ]


def newest(lines: list[Line]) -> list[Line]:
    """What a tail keeps. Its oldest line can lose leading events."""
    kept = []
    room = _MAX_TAIL_EVENTS
    for line in reversed(lines):
        if room <= 0:
            break
        kept.append(Line(line.end, line.at, (line.events or [])[-room:]))
        room -= len(line.events or ())
    return kept[::-1]


def _capped(event: Event) -> Event:
    event.full_bytes = 0
    event.output = clip(event.output, _MAX_OUTPUT_BYTES)[0]
    if len(event.target) > _MAX_TARGET_CHARACTERS:
        event.target = event.target[: _MAX_TARGET_CHARACTERS - 1] + "…"
    if clip(event.input, _MAX_INPUT_BYTES)[1]:
        value = parse(event.input)
        shorter = event.input if value is None else abridge(value, _MAX_INPUT_VALUE_BYTES)
        event.input = clip(shorter, _MAX_INPUT_BYTES)[0]
    return event
