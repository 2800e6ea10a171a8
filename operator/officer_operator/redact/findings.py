"""Where secrets are in a text, and their replacement by markers."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

Span = tuple[int, int]

MARKER = re.compile(rb"\[redacted:[\w.-]{1,80}\]")


class Finding(NamedTuple):
    """A place in a text, in UTF-8 bytes, and the rule that it fell under."""

    start: int
    end: int
    rule: str


def marker_name(name: str) -> str:
    """A rule's name as it can stand in a marker."""
    return re.sub(r"[^\w.-]+", "-", name, flags=re.ASCII)[:80] or "pattern"


def markers(data: bytes, is_rule: Callable[[str], bool] = bool) -> list[Finding]:
    every = (Finding(*match.span(), match[0][10:-1].decode()) for match in MARKER.finditer(data))
    return [marker for marker in every if is_rule(marker.rule)]


def resolve(found: Iterable[Finding], spared: list[Finding]) -> list[Finding]:
    """Merges overlaps and leaves out what is spared. Of equal findings, the first names the result."""
    merged: list[Finding] = []
    for finding in sorted(found, key=lambda finding: (finding.start, -finding.end)):
        if not merged or finding.start >= merged[-1].end:
            merged.append(finding)
        elif finding.end > merged[-1].end:
            merged[-1] = merged[-1]._replace(end=finding.end)

    pieces = []
    index = 0
    for start, end, rule in merged:
        while index < len(spared) and spared[index].start < end:
            pieces.append(Finding(start, spared[index].start, rule))
            start = max(start, spared[index].end)
            if start > end:
                break  # the same marker may reach into the next finding
            index += 1
        pieces.append(Finding(start, end, rule))
    return [piece for piece in pieces if piece.start < piece.end]


def replace(data: bytes, found: list[Finding]) -> bytes:
    """Replaces resolved findings."""
    parts: list[bytes] = []
    position = 0
    for start, end, rule in found:
        parts += data[position:start], f"[redacted:{rule}]".encode()
        position = end
    return b"".join([*parts, data[position:]])


def mask(data: bytes, found: Iterable[Finding]) -> bytes:
    """Replaces findings that may overlap, and spares every marker."""
    return replace(data, resolve(found, markers(data)))
