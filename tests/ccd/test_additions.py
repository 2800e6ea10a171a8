"""What a named reader gets."""

import asyncio
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
import zstandard
from aiohttp.test_utils import TestClient, TestServer

from officer_operator.ccd.app import create_app
from officer_operator.transcript.decoder import LOOK_BACK, MAX_LINE_BYTES
from officer_operator.transcript.events import MAX_TEXT_BYTES
from officer_operator.wire.ccd import MAX_REPLY_BYTES, ROUTE
from tests.support.commands import eventually
from tests.support.transcripts import FILE_BUILDERS, START, Claude, Codex, append, exchange, jsonl


@pytest.mark.parametrize("builder", FILE_BUILDERS)
def test_a_read_from_any_line_gives_what_a_read_from_the_start_does(home, start, builder):
    agent = builder()
    first = exchange(agent)
    content = agent.write(home, first, exchange(agent), first).read_bytes()
    ccd = start(harness=agent.harness)
    whole = ccd.page(reader="r")
    boundaries = [index + 1 for index, byte in enumerate(content) if byte == ord("\n")]

    assert (whole.session, whole.lines[0].events[0].text) == (agent.session, "build it")
    for after in reversed(boundaries):
        assert ccd.page(reader="r", after=after).lines == [line for line in whole.lines if line.end > after]


def test_a_restarted_ccd_remembers_as_far_back_as_one_that_read_everything(home, start):
    agent = Claude()
    forgotten, remembered = agent.prompt("forgotten"), agent.prompt("remembered")
    after = (
        agent.write(home, agent.bookkeeping(), forgotten, remembered, b"\n" * (LOOK_BACK - 1)).stat().st_size
    )
    agent.write(home, remembered, forgotten)

    assert start().reader().catch_up() == ["forgotten", "remembered", "forgotten"]
    assert start().reader(after=after).catch_up() == ["forgotten"]


def test_long_bodies_faults_and_tokens(home, start):
    agent = Claude()
    records = [
        agent.result("x" * 2_000_000),
        agent.call("Bash", {"command": "y" * 500}),
        agent.assistant(tokens=4),
    ]
    agent.write(home, records, b"torn\n", b"z" * MAX_LINE_BYTES + b"\n")

    result, call, usage, corrupt, long = start().page(reader="r").lines

    assert result.events[0].output == "x" * (MAX_TEXT_BYTES - 3) + "…"
    assert result.events[0].full_bytes == 2_000_000
    assert (call.events[0].target, call.events[0].input) == ("y" * 500, "")
    assert (usage.tokens, corrupt.fault, long.fault) == (4, "corrupt", "too_long")


def test_a_line_that_outgrows_a_reply_keeps_all_its_events(home, start):
    agent = Claude()
    agent.write(home, agent.prompt("before"), agent.assistant(*["x" * 30_000] * 600))
    ccd = start()
    first = ccd.page(reader="r")

    response = ccd.get(reader="r", after=first.next, fingerprint=first.fingerprint)

    (line,) = response.json()["lines"]
    assert first.more and len(response.content) < MAX_REPLY_BYTES
    assert [event["fullBytes"] for event in line["events"]] == [30_000] * 600


def test_a_held_read_is_answered_by_the_end_of_a_line_written_in_two_parts(home, start):
    agent = Claude()
    path = agent.write(home, agent.prompt("first"))
    reader = start().reader()
    reader.catch_up()
    line = jsonl(agent.reply("second"))
    append(path, line[:40])

    assert reader.read(wait=0.05).lines == []
    with ThreadPoolExecutor() as pool:
        held = pool.submit(reader.read, wait=60)
        append(path, line[40:])
        held.result(timeout=50)
    assert reader.bodies == ["first", "second"]


def test_without_a_conversation_a_read_is_held_and_then_refused(home, start):
    agent = Claude()
    append(agent.path(home), b'{"unfinished"')
    ccd = start()

    assert ccd.get(reader="r", wait=0.1).status_code == 503
    with ThreadPoolExecutor() as pool:
        held = pool.submit(ccd.page, reader="r", wait=60)
        append(agent.path(home), b":1}\n")
        assert held.result(timeout=50).session == agent.session


@pytest.mark.parametrize("texts", [["new"], ["one", "2wo"], ["1ne", "two", "three"]])
def test_a_replaced_file_restarts_the_read(home, start, texts):
    agent = Claude("s")
    path = agent.write(home, agent.prompt("one"), agent.prompt("two"))
    reader = start().reader()
    reader.catch_up()
    again = Claude("s")
    path.write_bytes(jsonl([again.prompt(text) for text in texts]))

    page = reader.read(wait=60)

    assert page.restarted and reader.bodies[2:] == texts


def test_a_cursor_holds_on_a_copy_of_the_volume(home, start, tmp_path):
    agent = Claude()
    agent.write(home, agent.prompt("one"))
    reader = start().reader()
    reader.catch_up()
    copy = shutil.copytree(home, tmp_path / "copy")
    agent.write(copy, agent.prompt("two"))
    reader.ccd = start(root=copy)

    assert not reader.read().restarted and reader.bodies == ["one", "two"]


def test_a_cursor_holds_when_codex_compresses_the_file(home, start):
    agent = Codex()
    path = agent.write(home, agent.prompt("one"))
    reader = start(harness="codex").reader()
    reader.catch_up()
    agent.write(home, [agent.reply(f"{number} {'x' * 3000}") for number in range(1000)])
    append(path.with_suffix(".jsonl.zst"), zstandard.compress(path.read_bytes()))
    path.unlink()

    assert [body.split()[0] for body in reader.catch_up()] == ["one", *map(str, range(1000))]


def test_only_leading_lines_older_than_since_are_left_out(home, start):
    agent = Claude()
    old = [agent.reply("old " * 500, at=START) for _ in range(3000)]
    agent.write(home, old, agent.prompt("new", at=START + 10), agent.prompt("old again", at=START))
    reader = start().reader(since=START + 5)

    reader.read()

    assert reader.bodies == ["new", "old again"]


def test_the_page_at_the_end_counts_running_sub_agents(home, start):
    agent = Claude()
    agent.write(home, agent.call("Agent", {"description": "look"}))
    reader = start().reader()

    assert reader.read().subagents == 1
    agent.write(home, agent.result("found"))
    assert reader.read().subagents == 0


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_no_symlink_is_followed(home, start, tmp_path, depth):
    agent = Claude()
    agent.write(home, agent.prompt("inside"))
    reader = start().reader()
    reader.catch_up()
    agent.write(tmp_path / "outside", agent.prompt("outside"))
    place = os.path.join(*agent.path(home).relative_to(home).parts[:depth])
    (home / place).rename(tmp_path / "moved")
    (home / place).symlink_to(tmp_path / "outside" / place)

    assert reader.ccd.get(**reader.params).status_code == 503
    assert start().get().status_code == 503


def test_a_fifo_blocks_nothing(home, start):
    agent = Claude()
    path = agent.write(home, agent.prompt("real"))
    (home / "sessions").mkdir()
    for fifo in (path.with_name("pipe.jsonl"), home / "sessions/1.json", home / "projects/pipe"):
        os.mkfifo(fifo)
    ccd = start()

    assert ccd.page().session == agent.session
    path.with_name("pipe.jsonl").replace(path)
    assert eventually(lambda: ccd.get().status_code == 503)


def test_more_roots_than_inotify_has_instances_share_a_process(tmp_path):
    async def serve_all():
        clients = [TestClient(TestServer(create_app("claude", tmp_path / str(n), "b"))) for n in range(130)]
        sessions = []
        for number, client in enumerate(clients):
            (tmp_path / str(number)).mkdir()
            await client.start_server()
            agent = Claude(f"s{number}")
            agent.write(tmp_path / str(number), agent.prompt("hi"))
            response = await client.get(
                ROUTE, params={"reader": "r", "wait": 60}, headers={"Authorization": "Bearer b"}
            )
            sessions.append((await response.json())["session"])
        await asyncio.gather(*(client.close() for client in clients))
        return sessions

    assert asyncio.run(serve_all()) == [f"s{number}" for number in range(130)]


def test_a_reader_may_ask_for_smaller_pages(home, start):
    agent = Claude()
    size = agent.write(home, [agent.reply(f"{number} {'x' * 2000}") for number in range(500)]).stat().st_size
    ccd = start()
    whole, small = ccd.page(reader="r"), ccd.page(reader="r", limit=1)

    assert whole.next == size and 0 < small.next < size / 5 and small.more
    assert small.lines + ccd.page(reader="r", after=small.next).lines == whole.lines
