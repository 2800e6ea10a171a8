"""The memory that a replica's claims share for events that are not yet at HQ."""

from typing import Final

READ_AHEAD_BYTES: Final = 128 << 20
"""Past this, a running pod's events wait in its transcript until HQ takes some."""
RESCUE_BYTES: Final = 384 << 20
"""A stopping pod takes its transcript with it, so it is read on up to here."""
PAGES_BYTES: Final = 64 << 20
"""For the pages of all claims that have a backlog."""


class Allowance:
    def __init__(self) -> None:
        self.used = 0
        self._held: dict[str, int] = {}

    def hold(self, claim: str, size: int) -> None:
        """For a claim that may have a backlog, in place of what it held before."""
        self.used += size - self._held.get(claim, 0)
        self._held[claim] = size

    def release(self, claim: str) -> None:
        self.used -= self._held.pop(claim, 0)

    def has_room(self, rescue: bool) -> bool:
        return self.used < (RESCUE_BYTES if rescue else READ_AHEAD_BYTES)

    @property
    def page_bytes(self) -> int:
        return PAGES_BYTES // max(len(self._held), 1)
