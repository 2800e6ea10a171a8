"""How events are numbered: seq = position + shift.

A position is a pure function of the transcript, so a replay repeats its seqs and HQ skips them. A segment
is one file under one shift.
"""

from typing import Final

from officer_operator.transcript.events import MAX_EVENTS_PER_LINE

SHIFT_STEP: Final = 1 << 42
PROBE_SEQ: Final = 1
"""Below every event's seq. An HQ that refuses an empty probe gets a fixed event here."""


def position(line_end: int, index: int = 0) -> int:
    return line_end * MAX_EVENTS_PER_LINE + index


def next_shift(last_seq: int, previous: int | None) -> int:
    """A whole step above all that is known, so that a post that lands late still falls below it."""
    if previous is None and last_seq <= PROBE_SEQ:
        return 0
    floor = max(last_seq, previous or 0) + SHIFT_STEP
    return -(-floor // SHIFT_STEP) * SHIFT_STEP


def shift_naming(seq: int, at_position: int) -> int | None:
    """The shift under which `seq` is the event at that position, if there is one."""
    shift = seq - at_position
    return shift if shift >= 0 and shift % SHIFT_STEP == 0 else None


def follows_closely(seq: int, known: int) -> bool:
    """Whether `seq` is too near to `known` to belong to a later segment."""
    return seq - known < SHIFT_STEP // 2
