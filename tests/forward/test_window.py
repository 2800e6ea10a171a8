import pytest

from officer_operator.forward.checkpoint import Place
from officer_operator.forward.tail import Entry, Tail
from officer_operator.forward.window import Tenure, Window, window_of
from officer_operator.transcript.events import Event, Line
from officer_operator.wire.ccd import Page

NOW = 100_000


def claim(at, **facts):
    return Tenure(f"claim at {at}", claimed=at, began=at, **facts)


@pytest.mark.parametrize(
    ("subject", "same_instance", "same_item", "expected"),
    [
        (claim(50_000), [], [], Window(45_000)),
        (claim(50_000), [claim(10_000, ended=47_000)], [], Window(47_000)),
        (claim(50_000), [claim(10_000, ended=20_000)], [], Window(45_000)),
        (claim(50_000), [claim(10_000)], [], Window(50_000)),
        (claim(50_000), [claim(10_000, saved=Window(5_000, 52_000))], [], Window(52_000)),
        (claim(50_000), [claim(30_000, ended=47_000), claim(10_000)], [], Window(47_000)),
        (claim(50_000), [], [claim(10_000)], Window(45_000)),
        (claim(50_000, ended=70_000), [claim(60_000)], [], Window(45_000, 60_000)),
        (claim(50_000), [], [claim(60_000)], Window(45_000, 60_000)),
        (claim(50_000, lease=60_000), [], [], Window(45_000, horizon=60_000)),
        (claim(50_000, lease=60_000, lapse_counts=True, ended=70_000), [], [], Window(45_000, 60_000)),
        (claim(50_000, ended=NOW + 1), [], [], Window(45_000, horizon=NOW + 1)),
        (claim(50_000, saved=Window(46_000, 55_000), lease=10**9), [], [], Window(46_000, 55_000)),
    ],
)
def test_window(subject, same_instance, same_item, expected):
    assert window_of(subject, same_instance, same_item, NOW) == expected


def read(tail, session, times, window):
    lines = [Line(10 * n, at, [Event("text", f"at {at}")]) for n, at in enumerate(times, 1)]
    after = tail.place.cursor.offset if tail.place.cursor.session == session else 0
    page = Page(session, lines[-1].end, [line for line in lines if line.end > after], "print")
    items = tail.receive(page, window, NOW, recheck=False)
    if tail.proving:
        items = tail.receive(Page(session, lines[-1].end, lines, "print"), window, NOW, recheck=False)
    return [item.at for item in items if isinstance(item, Entry)]


def test_lines_past_a_lease_wait_for_its_renewal():
    tail = Tail(Place())
    assert read(tail, "s", [10, 20, 30, 25], Window(1, horizon=30)) == [10, 20]
    assert read(tail, "s", [10, 20, 30, 25], Window(1, horizon=40)) == [30, 25]


def test_a_fork_repeats_nothing_of_the_conversation_that_it_copies():
    tail = Tail(Place())
    assert read(tail, "original", [10, 20, 20], Window(1)) == [10, 20, 20]
    assert read(tail, "fork", [10, 20, 20, 20, 30], Window(1)) == [20, 30]


def test_a_return_to_a_conversation_long_forgotten_repeats_nothing():
    tail = Tail(Place())
    for number in range(1, 50):
        assert read(tail, f"s{number}", [number * 10], Window(1)) == [number * 10]
    assert len(tail.place.earlier) == 32
    assert read(tail, "s1", [10, 600], Window(1)) == [600]
