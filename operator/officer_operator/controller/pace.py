"""Spreads a burst of work over time."""

import time


class Pace:
    def __init__(self, per_second: float) -> None:
        self._interval = 1 / per_second
        self._latest_turn = 0.0

    def take_turn(self) -> float:
        """Returns how many seconds off it is."""
        now = time.monotonic()
        self._latest_turn = max(self._latest_turn + self._interval, now)
        return self._latest_turn - now
