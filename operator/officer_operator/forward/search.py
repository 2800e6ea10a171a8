"""Finds HQ's last event in the transcript, when HQ is further on than the checkpoint.

That is so after a crash, and after status was lost or restored. If the event is not there, someone else
wrote it.
"""

from typing import Final

from msgspec.structs import replace

from officer_operator.forward.checkpoint import Checkpoint
from officer_operator.forward.sequence import follows_closely, next_shift, shift_naming
from officer_operator.forward.tail import Item, Mark, Tail

_AMBIGUOUS: Final = "status was lost, and HQ's last event fits more than one conversation"


class Search:
    def __init__(self, start: Checkpoint, last_seq: int) -> None:
        self.last_seq = last_seq
        self.tail = Tail(start.place)
        self.found: Checkpoint | None = None
        """The checkpoint that HQ's last event stands for. Of several, the latest has the least shift."""
        self.certain = False
        self._start = self._walked = start
        self._passed = 0
        self._usual_shift, self._usual_seq, self._numbered = start.shift, start.last_seq, start.numbered
        """How the walk so far would have been numbered with no other writer. A real shift is no lower."""

    def walk(self, items: list[Item]) -> None:
        """Passes over the items as if HQ had taken them."""
        for item in items:
            if self.certain:
                return
            if isinstance(item, Mark):
                self._pass_mark(item)
                continue
            self._passed += 1
            if not self._numbered:
                self._usual_shift, self._numbered = next_shift(self._usual_seq, self._usual_shift), True
            self._usual_seq = item.position + (self._usual_shift or 0)
            shift = shift_naming(self.last_seq, item.position)
            if shift is not None and self._could_be(shift):
                self._consider(shift, item.position)

    def _consider(self, shift: int, position: int) -> None:
        """Conversations that begin alike have events at the same positions."""
        if self.found and shift < (self._usual_shift or 0):
            return
        self.certain = shift in (self._usual_shift, self._start.shift or 0)
        ambiguous = self.found and self.found.shift == shift and not self.certain
        doubt = _AMBIGUOUS if ambiguous else self._walked.doubt
        in_segment = replace(self._walked, shift=shift, numbered=True, doubt=doubt)
        self.found = in_segment.settled(position, posted=self._passed)

    def _could_be(self, shift: int) -> bool:
        """Shifts only rise, and another file has another."""
        previous = self._start.shift
        return previous is None or shift > previous or (shift == previous and self._walked.numbered)

    def _pass_mark(self, mark: Mark) -> None:
        walked = self._walked
        if (
            mark.restart
            and mark.doubt
            and walked.numbered
            and follows_closely(self.last_seq, walked.last_seq)
        ):
            # The event is ours, in a part of the file that is now out of reach.
            self.found = walked.settled(self.last_seq - (walked.shift or 0), posted=self._passed)
            self.certain = True
        self._walked = mark.applied_to(walked)
        self._numbered &= not mark.restart
