"""A place in a session, as text that a caller keeps between pages."""

import hashlib
import re
from typing import Final, NamedTuple, Self

from officer_operator.errors import OfficerError

CONTEXT_BYTES: Final = 256 << 10

_FORMAT: Final = re.compile(r"v1\.([0-9a-f]{16})\.(\d{1,18})\.(\d{1,6})\.([0-9a-f]{16})", re.ASCII)


class Cursor(NamedTuple):
    session: str
    """A hash of the session's name."""
    offset: int
    span: int
    """How many bytes before the offset `content` is a hash of."""
    content: str

    def __str__(self) -> str:
        return f"v1.{self.session}.{self.offset}.{self.span}.{self.content}"

    @classmethod
    def at(cls, session: str, offset: int, before: bytes) -> Self:
        return cls(_digest(session.encode(errors="surrogateescape")), offset, len(before), _digest(before))

    @classmethod
    def parse(cls, text: str, session: str) -> Self:
        found = _FORMAT.fullmatch(text.strip())
        if not found or int(found[3]) > CONTEXT_BYTES:
            raise OfficerError("that is not a cursor: take one from the output of `show` or `page`")
        if found[1] != cls.at(session, 0, b"").session:
            raise OfficerError("that cursor belongs to another session")
        return cls(found[1], int(found[2]), int(found[3]), found[4])

    def shares_session(self, text: str) -> bool:
        """Whether `text` is a cursor in the same session."""
        found = _FORMAT.fullmatch(text.strip())
        return found is not None and found[1] == self.session

    def follows(self, data: bytes) -> bool:
        """Whether these are still the bytes before the offset."""
        return _digest(data[len(data) - self.span :]) == self.content


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
