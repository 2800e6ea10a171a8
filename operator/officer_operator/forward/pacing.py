"""When to try HQ again, and with how much."""

from random import Random
from typing import Final

from officer_operator.forward.outbox import FULL_BUDGET
from officer_operator.forward.steps import Cause, Trouble

FIRST_WAIT: Final = 2.0
LONGEST_WAIT: Final = 60.0
SLOW_PROBE: Final = 15.0
_LONGEST_RETRY_AFTER: Final = 3600.0


class Pacing:
    def __init__(self, random: Random) -> None:
        self.trouble: Trouble | None = None
        self.due = 0.0
        self.budget = FULL_BUDGET
        """Bytes a request."""
        self._random = random
        self._wait = FIRST_WAIT

    def back_off(self, trouble: Trouble, now: float) -> None:
        longest = LONGEST_WAIT if trouble.cause is Cause.HQ_UNREACHABLE else SLOW_PROBE
        wait = min(self._wait, longest / 1.25) * self._random.uniform(1, 1.25)
        self.trouble = trouble
        self.due = now + max(wait, min(trouble.retry_after, _LONGEST_RETRY_AFTER))
        self._wait = min(self._wait * 2, LONGEST_WAIT)

    def recover(self) -> None:
        self.trouble, self._wait = None, FIRST_WAIT

    def shrink(self, refused_bytes: int) -> None:
        self.budget = refused_bytes // 2

    def grow(self) -> None:
        self.budget = min(FULL_BUDGET, self.budget + self.budget // 8 + 64)
