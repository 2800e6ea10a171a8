"""What is known of a session's sub-agents: labels and states, never content."""

from typing import Final, NamedTuple, Protocol

from officer_operator.transcript import build

MAX_CHILDREN: Final = 64

_MAX_LABEL_BYTES: Final = 4096  # far above what is shown, so that redaction comes before the visible cut


class Subagent(NamedTuple):
    id: str
    label: str
    """Not yet redacted."""
    running: bool
    started_at: int | None
    """Unix milliseconds, as the harness recorded them."""
    ended_at: int | None


class Roster(Protocol):
    def read(self, now: int) -> list[Subagent]:
        """The sub-agents as they stand, oldest first. Reads only what was appended since the last call."""


def label(*parts: object, separator: str = ": ") -> str:
    text = separator.join(part for part in parts if isinstance(part, str) and part.strip())
    return build.clip(text, _MAX_LABEL_BYTES)[0] or "sub-agent"
