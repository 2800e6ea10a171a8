"""Finds HQ's last event in the transcript, when HQ is further on than the checkpoint.

That is so after a crash, and after status was lost or restored. If the event is not there, someone else
wrote it.
"""

from msgspec.structs import replace

from officer_operator.forward.checkpoint import Checkpoint
from officer_operator.forward.sequence import follows_closely, shift_naming
from officer_operator.forward.tail import Item, Mark, Tail


class Search:
    def __init__(self, start: Checkpoint, last_seq: int) -> None:
        self.last_seq = last_seq
        self.tail = Tail(start.place)
        self.found: Checkpoint | None = None
        """The checkpoint that HQ's last event stands for. Of several, the latest has the least shift."""
        self.certain = False
        self._start = self._walked = start
        self._passed = 0

    def walk(self, items: list[Item]) -> None:
        """Passes over the items as if HQ had taken them."""
        for item in items:
            if self.certain:
                return
            if isinstance(item, Mark):
                self._pass_mark(item)
                continue
            self._passed += 1
            shift = shift_naming(self.last_seq, item.position)
            if shift is not None and self._could_be(shift):
                in_segment = replace(self._walked, shift=shift, numbered=True)
                self.found = in_segment.settled(item.position, posted=self._passed)
                self.certain = shift == (self._start.shift or 0)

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
