"""Redaction of a stream of any length, in bounded memory."""

from collections.abc import Callable

from officer_operator.redact.findings import Finding, replace
from officer_operator.redact.redactor import Redactor

CONTEXT_BYTES = 32 * 1024
"""How far a rule sees back, and ahead while input keeps coming."""
_BLOCK_BYTES = 512 * 1024


class Stream:
    """Takes bytes in any pieces. Bytes outside secrets come out as they went in, valid UTF-8 or not."""

    def __init__(self, redactor: Redactor) -> None:
        self._steps = [_Step(redactor.find_secrets), _Step(redactor.find_patterns)]

    def feed(self, data: bytes) -> bytes:
        return self._run(data, _far_from_the_end)

    def pause(self) -> bytes:
        """Input has stopped for now: gives up every whole line."""
        return self._run(b"", lambda waiting: waiting.rfind(b"\n") + 1)

    def close(self) -> bytes:
        return self._run(b"", len)

    def _run(self, data: bytes, ready: Callable[[bytearray], int]) -> bytes:
        for step in self._steps:
            step.waiting += data
            data = step.release(ready(step.waiting))
        return data


def _far_from_the_end(waiting: bytearray) -> int:
    if len(waiting) < _BLOCK_BYTES:
        return 0
    limit = len(waiting) - CONTEXT_BYTES
    return waiting.rfind(b"\n", limit - CONTEXT_BYTES, limit) + 1 or limit


class _Step:
    def __init__(self, find: Callable[[bytes], list[Finding]]) -> None:
        self.waiting = bytearray()
        self._find = find
        self._behind = b""

    def release(self, count: int) -> bytes:
        """Masks the first `count` waiting bytes, in the light of what lies before and after them."""
        if not count:
            return b""
        data = self._behind + self.waiting
        first, last = len(self._behind), len(self._behind) + count
        found = [
            Finding(max(start, first) - first, min(end, last) - first, rule)
            for start, end, rule in self._find(data)
            if end > first and start < last
        ]
        # Context starts at a line's start, unless the line is very long.
        oldest = max(0, last - CONTEXT_BYTES)
        self._behind = data[data.rfind(b"\n", max(0, oldest - CONTEXT_BYTES), oldest) + 1 or oldest : last]
        del self.waiting[:count]
        return replace(data[first:last], found)
