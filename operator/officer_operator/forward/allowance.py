"""The memory that a replica's claims share for events that HQ cannot take yet."""

from typing import Final

READ_AHEAD_BYTES: Final = 128 << 20
"""Past this, a running pod's events wait in its transcript."""
RESCUE_BYTES: Final = 384 << 20
"""A stopping pod takes its transcript with it, so it is read on up to here."""


class Allowance:
    def __init__(self) -> None:
        self.used = 0
        self._held: dict[str, int] = {}

    def hold(self, claim: str, size: int) -> None:
        """In place of what the claim held before."""
        self.used += size - self._held.pop(claim, 0)
        if size:
            self._held[claim] = size

    def has_room(self, rescue: bool) -> bool:
        return self.used < (RESCUE_BYTES if rescue else READ_AHEAD_BYTES)
