"""Whether a seat is working or waiting, from hook activity that can arrive late and out of order."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from officer_operator.wire.seats import TURN_ENDS, Activity, Hook

State = Literal["working", "waiting", "ended"]

_LEADS_TO: dict[Hook, State] = {
    "SessionStart": "waiting",
    "UserPromptSubmit": "working",
    "PostToolUse": "working",
    "Notification": "waiting",
    "Stop": "waiting",
    "StopFailure": "waiting",
    "SessionEnd": "ended",
}


class SeatState(Struct, frozen=True):
    state: State
    since: datetime
    settled: bool
    """The turn is over: tool activity is a straggler of it, and only a new turn means work."""


def advance(seat: SeatState | None, activity: Activity) -> SeatState:
    state = _LEADS_TO[activity.hook]
    if seat and activity.at < seat.since:
        return seat
    if seat and seat.settled and state == "working" and not activity.turn_start:
        return seat
    if activity.hook == "Notification":  # also inside a turn, at a request for permission
        return SeatState(state, activity.at, settled=bool(seat and seat.settled))
    return SeatState(state, activity.at, settled=activity.hook in TURN_ENDS)
