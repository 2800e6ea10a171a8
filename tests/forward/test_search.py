"""After status is lost, HQ's last seq may name an event in each of several conversations."""

import pytest

from officer_operator.forward.checkpoint import Checkpoint, Cursor, Place
from officer_operator.forward.search import Search
from officer_operator.forward.sequence import SHIFT_STEP, position
from officer_operator.forward.tail import Entry, Mark
from officer_operator.transcript.events import Event


def found_in_four_alike(steps):
    """HQ's last event is some conversation's second."""
    search = Search(Checkpoint(), steps * SHIFT_STEP + position(20))
    for session in "abcd":
        entries = [Entry(position(end), 1, 1, Event("text", "alike")) for end in (10, 20, 30)]
        search.walk([Mark(Place(Cursor(session)), restart=True), *entries])
    return search.found


@pytest.mark.parametrize(
    ("steps", "session", "posted"), [(0, "a", 2), (2, "b", 5), (4, "c", 8), (6, "d", 11)]
)
def test_the_shift_tells_which(steps, session, posted):
    found = found_in_four_alike(steps)
    assert (found.place.cursor.session, found.posted, found.doubt) == (session, posted, "")


def test_where_it_cannot_tell_nothing_is_repeated_and_the_doubt_shows():
    found = found_in_four_alike(steps=5)
    assert found.place.cursor.session == "c"
    assert "more than one conversation" in found.doubt
