"""What Claude hands a hook, and the settings that make it call one."""

import os
from datetime import datetime
from typing import cast, get_args

import msgspec

from officer_operator.errors import OfficerError
from officer_operator.seat.spool import Note
from officer_operator.transcript.decoder import parse
from officer_operator.wire.seats import TURN_START, Activity, Hook

HOOKS = get_args(Hook)


class _Input(msgspec.Struct):
    """The rest, such as the prompt and a tool's output, is never even decoded."""

    session_id: str
    transcript_path: str
    hook_event_name: str = ""
    source: str | None = None
    agent_id: str | None = None


def read(given: bytes, at: datetime) -> Note:
    hook: _Input | None = parse(given, msgspec.json.Decoder(_Input))
    if hook is None or not 0 < len(hook.session_id) <= 200 or not hook.transcript_path:
        raise OfficerError("standard input is not a hook's JSON, with session_id and transcript_path")
    name = hook.hook_event_name
    # A compaction restarts the session in mid-turn, and a sub-agent can work while its seat waits.
    tells_state = name in HOOKS and hook.source != "compact" and not hook.agent_id
    activity = Activity(cast(Hook, name), at, turn_start=name == TURN_START) if tells_state else None
    return Note(hook.session_id, os.path.realpath(os.path.expanduser(hook.transcript_path)), activity)


def settings(command: str) -> dict[str, object]:
    return {
        "hooks": {
            name: [{"hooks": [{"type": "command", "command": command, "timeout": 5}]}] for name in HOOKS
        }
    }
