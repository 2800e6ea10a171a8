"""Which conversation is primary, on a clock of our own."""

import pytest

from officer_operator.ccd.source import Conversation, Span
from officer_operator.ccd.succession import QUIET_SECONDS, Cli, Succession

STALE = 120


class Pod:
    def __init__(self, began=0):
        self.conversations, self.clis, self.born = {}, {}, {}
        self.succession = Succession(lambda one: Span(self.born[one.id], one.written), began, STALE)

    def write(self, session, at, observe=True):
        self.born.setdefault(session, at)
        self.conversations[session] = Conversation(session, (), at, size=int(at * 10))
        return self.at(at) if observe else None

    def launch(self, pid, session, at, started=None):
        self.clis[pid] = Cli(session, started or at, at, running=False)

    def at(self, now):
        self.succession.observe(self.conversations, self.clis.values(), now)
        return "".join(turn.session for turn in self.succession.turns)


@pytest.fixture
def pod():
    return Pod()


def test_without_records_a_newer_one_takes_over_once_the_old_is_quiet(pod):
    pod.write("a", 10)

    assert pod.write("b", 10.1) == "a"
    assert pod.succession.look_again == 10 + QUIET_SECONDS
    assert pod.at(10 + QUIET_SECONDS) == "ab"
    assert pod.write("a", 20) == "aba"
    assert pod.write("c", 30) == "abac"


@pytest.mark.parametrize(("pause", "turns"), [(0.2, "a"), (10, "aba")])
def test_two_live_ones_do_not_flap(pod, pause, turns):
    for step in range(100):
        served = pod.write("ab"[step % 2], 1 + step * pause)

    assert served == turns
    assert pod.at(10_000) == turns + "b"


def test_a_second_cli_that_the_first_has_outlived_is_never_served(pod):
    pod.launch(1, "a", 1)
    pod.launch(2, "b", 2)
    pod.write("b", 3)
    pod.write("a", 4)

    assert pod.write("b", 10_000) == "a"
    pod.clis.clear()
    assert pod.at(20_000) == "a"


@pytest.mark.parametrize("exits", [False, True])
def test_a_stale_record_delays_its_successor_and_loses_nothing(pod, exits):
    pod.launch(1, "a", 1)
    pod.write("a", 2)
    pod.launch(2, "b", 1000)
    pod.write("b", 1001)
    pod.launch(2, "c", 1010, started=1000)
    pod.write("c", 1011)
    if exits:
        del pod.clis[2]

    assert pod.at(999 + STALE) == "a"
    assert pod.at(1000 + STALE) == "abc"


def test_a_record_from_an_earlier_pod_delays_nothing():
    pod = Pod(began=1000)
    pod.launch(1, "a", 1)
    pod.write("a", 2, observe=False)
    pod.at(1000)
    pod.launch(2, "b", 1001)

    assert pod.write("b", 1002) == "ab"


def test_a_cli_that_resumes_a_conversation_replaces_its_record(pod):
    pod.launch(1, "a", 1)
    pod.write("a", 2)
    pod.launch(2, "a", 10)
    pod.write("a", 11)
    pod.launch(2, "b", 12, started=10)

    assert pod.write("b", 13) == "ab"


def test_what_ran_inside_another_before_we_started_was_a_second_cli(pod):
    for session, at in [("a", 1), ("b", 2), ("c", 3), ("c", 4), ("b", 5)]:
        pod.write(session, at, observe=False)

    assert pod.at(6) == "ab"


def test_a_return_that_must_wait_is_withheld_unless_both_are_live(pod):
    for session, at in [("a", 1), ("b", 10), ("a", 20), ("b", 30)]:
        pod.write(session, at)
    assert pod.succession.withholds(25_000, 35_000)
    assert not pod.succession.withholds(31_000, 35_000)

    pod.write("a", 40)

    assert pod.write("b", 50) == "aba"
    assert not pod.succession.withholds(25_000, 55_000)


def test_conversations_that_are_gone_are_forgotten(pod):
    pod.launch(1, "primary", 1)
    for number in range(1, 100):
        pod.launch(1, f"main {number}", 10 * number, started=1)
        pod.launch(2, f"second {number}", 10 * number + 1)
        pod.write(f"main {number}", 10 * number, observe=False)
        pod.write(f"second {number}", 10 * number + 2)
        pod.write(f"second {number}", 10 * number + 3)
        pod.write(f"main {number}", 10 * number + 4)
        pod.conversations.pop(f"main {number - 2}", None)
        pod.conversations.pop(f"second {number - 2}", None)

    succession = pod.succession
    assert len(succession.turns) == 99
    assert {*succession._concurrent, *succession._live_at, *succession._overtaken} <= {
        f"{kind} {number}" for kind in ("main", "second") for number in (97, 98, 99)
    }
