"""Where secrets are in a text, and their replacement by markers."""

import re
from collections.abc import Iterable
from typing import NamedTuple

MARKER = re.compile(rb"\[redacted:[\w.-]{1,80}\]")


class Finding(NamedTuple):
    """A secret's place, in UTF-8 bytes."""

    start: int
    end: int
    rule: str


class Redaction(NamedTuple):
    text: str
    findings: list[Finding]
    """The markers that this redaction put into `text`, in order."""


def mask(
    data: bytes, found: Iterable[Finding], placed: Iterable[Finding] = ()
) -> tuple[bytes, list[Finding]]:
    """Replaces what was found, sparing markers. Returns the new text and the places of its new markers."""
    fresh = {finding.start for finding in placed}
    markers = [Finding(*match.span(), "") for match in MARKER.finditer(data)]
    parts: list[bytes] = []
    places: list[Finding] = []
    position = size = 0
    for start, end, rule in sorted([*markers, *found], key=lambda f: (f.start, bool(f.rule), -f.end)):
        if end <= position:
            continue
        start = max(start, position)
        marker = f"[redacted:{rule}]".encode() if rule else data[start:end]
        parts += data[position:start], marker
        size += start - position
        if rule or start in fresh:
            places.append(Finding(size, size + len(marker), marker[10:-1].decode()))
        size += len(marker)
        position = end
    return b"".join([*parts, data[position:]]), places
