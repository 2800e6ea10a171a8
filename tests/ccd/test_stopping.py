from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.commands import eventually
from tests.support.transcripts import START, UNSEEN, Claude

FOREVER = ("--grace-seconds", "600")


@pytest.fixture
def agent(home):
    agent = Claude()
    agent.write(home, agent.prompt("first"))
    return agent


def test_without_a_reader_it_exits_at_once(agent, start):
    ccd = start(*FOREVER)
    reader = ccd.reader()
    reader.catch_up()
    reader.read(leaving=True)
    ccd.http.get("/healthz")

    ccd.terminate()

    assert ccd.process.wait(60) == 0


def test_a_new_ccd_can_wait_for_its_first_reader(agent, start):
    ccd = start(*FOREVER, "--first-reader-seconds", "600")
    ccd.terminate()

    reader = ccd.reader()
    assert reader.read().lines
    eventually(lambda: reader.read(wait=5).final)
    assert ccd.process.wait(60) == 0


@pytest.mark.parametrize("seconds", ["0", "1"])
def test_it_does_not_wait_for_ever_for_a_first_reader(agent, start, seconds):
    ccd = start(*FOREVER, "--first-reader-seconds", seconds)
    ccd.terminate()
    assert ccd.process.wait(60) == 0


def test_it_stays_until_every_reader_has_sent_the_tail(agent, home, start):
    ccd = start(*FOREVER)
    quick, slow, plain = ccd.reader("quick"), ccd.reader("slow"), ccd.reader("")
    assert quick.catch_up() == slow.catch_up() == plain.catch_up()

    with ThreadPoolExecutor() as pool:
        held = pool.submit(quick.read, wait=60)
        ccd.terminate()
        assert held.result(timeout=50).final
    agent.write(home, agent.reply("late"))

    assert not slow.read(wait=60).final
    assert slow.read(wait=60, unsent=True).final
    assert plain.catch_up() == slow.bodies == ["first", "late"]
    assert slow.read(wait=60).final
    assert ccd.process.wait(60) == 0


def test_a_plain_reader_counts(agent, home, start):
    ccd = start(*FOREVER)
    plain, named = ccd.reader(""), ccd.reader()
    plain.catch_up()
    named.catch_up()
    agent.write(home, agent.reply("late"))
    ccd.terminate()
    named.read()
    assert named.read(wait=60).final

    assert plain.catch_up() == ["first", "late"]
    assert ccd.process.wait(60) == 0


def test_it_exits_when_the_grace_period_ends(agent, start):
    ccd = start("--grace-seconds", "0.2")
    ccd.reader().read()

    ccd.terminate()

    assert ccd.process.wait(60) == 0


def test_the_successor_of_a_killed_cli_is_served_before_the_end(agent, home, start):
    agent.mark_live(home, UNSEEN)
    ccd = start(*FOREVER)
    reader = ccd.reader()
    successor = Claude()
    successor.mark_live(home, UNSEEN + 1, started=START + 1)
    reader.catch_up()
    successor.write(home, successor.prompt("second"))
    assert reader.catch_up() == ["first"]

    ccd.terminate()

    eventually(lambda: reader.read(wait=60).final)
    assert reader.bodies == ["first", "second"]
