"""All that a forwarder must remember. It is stored in the ClaimedItem's status."""

from typing import Any, Final, Self

import msgspec
from msgspec import Struct
from msgspec.structs import replace

VERSION: Final = 1


class _Stored(Struct, frozen=True, omit_defaults=True, rename="camel", gc=False):
    pass


class Anchor(_Stored, frozen=True):
    """The last line with events. Finding it unchanged shows that the file was not replaced."""

    read_from: int
    end: int
    at: int | None = None


class Cursor(_Stored, frozen=True):
    session: str = ""
    offset: int = 0
    fingerprint: str = ""
    anchor: Anchor | None = None


class Newest(_Stored, frozen=True, order=True):
    """The latest time among some lines, and how many of them have it."""

    at: int = 0
    lines: int = 0


class Conversation(_Stored, frozen=True):
    """One that was left, and may be returned to."""

    session: str
    newest: Newest = Newest()
    opening: int = 0
    through: int = 0


class Place(_Stored, frozen=True):
    """Where reading stands."""

    cursor: Cursor = Cursor()
    through: int = 0
    """Events up to this position are settled, even if they lie past the cursor."""
    inside_at: int | None = None
    """The time of the last timed line, if that was inside the window."""
    newest: Newest = Newest()
    """Among the lines taken from this conversation."""
    skip: Newest = Newest()
    """What an earlier segment has delivered of it, and is still to be passed over."""
    opening: int = 0
    """A checksum of its first line in the window, which a fork shares."""
    earlier: tuple[Conversation, ...] = ()
    forgotten_at: int = 0
    """The newest time among the conversations that no longer fit in `earlier`."""


class Checkpoint(_Stored, frozen=True):
    place: Place = Place()
    shift: int | None = None
    """Of the latest segment."""
    numbered: bool = False
    """Whether `place` lies in that segment. If not, the next event opens a new one."""
    last_seq: int = 0
    """The highest that was posted or given up."""
    posted: int = 0
    dropped: int = 0
    unreadable: int = 0
    tokens: int = 0
    doubt: str = ""
    """Why events may be missing that could not be counted."""

    def settled(self, through: int, posted: int = 0, dropped: int = 0) -> Self:
        return replace(
            self,
            place=replace(self.place, through=through),
            last_seq=through + (self.shift or 0) if self.numbered else self.last_seq,
            posted=self.posted + posted,
            dropped=self.dropped + dropped,
        )

    def to_status(self) -> dict[str, Any]:
        stored: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self))
        return {"version": VERSION} | stored

    @classmethod
    def from_status(cls, stored: dict[str, Any] | None) -> Self:
        """A damaged checkpoint is a lost one."""
        try:
            return msgspec.convert(stored or {}, cls)
        except msgspec.ValidationError:
            return cls()
