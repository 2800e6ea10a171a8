"""Which span of a transcript belongs to a claim. Times are Unix milliseconds."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Final, NamedTuple

SLACK: Final = 5_000
"""The agent's clock may be behind that of whoever made the claim."""


class Window(NamedTuple):
    opens: int
    closes: int | None = None
    """Exclusive. Set only once it has passed, and then for good."""
    horizon: int | None = None
    """Where it may close, such as at a lease's end. Later lines wait for the decision."""


class Tenure(NamedTuple):
    """What is known about when a claim began and ended."""

    key: str
    claimed: int
    began: int
    """`claimed`, refined where that was rounded down to a second."""
    ended: int | None = None
    """Exclusive."""
    lease: int | None = None
    lapse_counts: bool = False
    """A read made after the lease's end found it unrenewed."""
    saved: Window | None = None

    @property
    def order(self) -> tuple[int, bool, str]:
        return self.began, self.ended is None, self.key

    @property
    def boundary(self) -> int:
        """Where it cuts an earlier claim short."""
        return max(self.began, self.saved.opens) if self.saved else self.began


def window_of(
    claim: Tenure, same_instance: Iterable[Tenure], same_item: Iterable[Tenure], now: int
) -> Window:
    """An instance works on one item at a time, and an item has one holder at a time."""
    same_instance = list(same_instance)
    if claim.saved:
        opens = claim.saved.opens
    else:
        earlier = sorted(
            (other for other in same_instance if other.order < claim.order), key=lambda x: x.order
        )
        ends = (_end(other, [following]) or 0 for other, following in pairwise([*earlier, claim]))
        opens = max([claim.claimed - SLACK, *ends])
    later = [other for other in (*same_instance, *same_item) if other.order > claim.order]
    end = _end(claim, later)
    if end is not None and (end <= now or (claim.saved and claim.saved.closes)):
        return Window(opens, closes=end)
    return Window(opens, horizon=_earliest(end, claim.lease))


def _end(claim: Tenure, later: list[Tenure]) -> int | None:
    if claim.saved and claim.saved.closes:
        return claim.saved.closes
    lapse = claim.lease if claim.lapse_counts else None
    return _earliest(claim.ended, lapse, *(other.boundary for other in later))


def _earliest(*times: int | None) -> int | None:
    return min((time for time in times if time is not None), default=None)
