"""Counts a conversation's running sub-agents, without letting that slow its reads."""

import time
from pathlib import Path
from typing import Final

from officer_operator.ccd.source import Conversation
from officer_operator.transcript.subagents import Rosters

_CHEAP_SECONDS: Final = 0.01
_MAX_SHARE: Final = 0.01


class SubagentCount:
    def __init__(self, harness: str, root: Path) -> None:
        self._harness = harness
        self._root = root
        self._rosters = Rosters()
        self._session = ""
        self._rest_until = 0.0

    def running(self, conversation: Conversation) -> int | None:
        """None if it cannot be told, or was told a moment ago at some cost, as in a large Codex home."""
        if conversation.id == self._session and time.monotonic() < self._rest_until:
            return None
        began = time.thread_time()
        try:
            path, now = "/".join(conversation.path), int(time.time() * 1000)
            return self._rosters.running(self._harness, self._root, path, now, conversation.id)
        except OSError:
            return None
        finally:
            cost = time.thread_time() - began
            # A first count reads a whole tail, so it says nothing of the next one's cost.
            if conversation.id == self._session and cost > _CHEAP_SECONDS:
                self._rest_until = time.monotonic() + cost / _MAX_SHARE
            self._session = conversation.id
