"""What a reader gets that knows only the plain contract."""

import json
import os

import pytest

from tests.support.commands import eventually, officerctl
from tests.support.transcripts import START, Claude, append, jsonl

MIB = 1 << 20


def test_a_page_has_the_contract_s_fields_and_no_others(home, start):
    agent = Claude()
    records = [
        agent.prompt("hi"),
        agent.call("Bash", {"command": "make"}, tokens=5),
        agent.result("no", ok=False),
    ]
    path = agent.write(home, agent.bookkeeping(), *records, b"corrupt\n", b'{"unfinished":')
    ends = [len(jsonl(agent.bookkeeping(), *records[:count])) for count in (1, 2, 3)]
    call = {
        "kind": "tool_call",
        "toolId": "call-1",
        "tool": "Bash",
        "target": "make",
        "input": '{"command":"make"}',
    }
    result = {"kind": "tool_result", "toolId": "call-1", "output": "no"}

    assert start().get(wait="ignored").json() == {
        "session": agent.session,
        "next": path.stat().st_size - len(b'{"unfinished":'),
        "lines": [
            {"end": ends[0], "at": START, "events": [{"kind": "prompt", "text": "hi"}]},
            {"end": ends[1], "at": START + 1000, "events": [call]},
            {"end": ends[2], "at": START + 2000, "events": [result]},
        ],
    }


def test_errors(home, start):
    ccd = start()

    def failure(response):
        return response.status_code, response.json()["error"]["type"]

    for header in ("", "Bearer", "Bearer wrong", "Basic a-bearer-for-tests", "Bearer é".encode("latin-1")):
        assert failure(ccd.http.get("/v1/transcript", headers={"Authorization": header})) == (
            401,
            "unauthorized",
        )
    for params in ({"after": -2}, {"after": "1.0"}, {"after": "x"}, {"backfill": -1}, {"after": "9" * 5000}):
        assert failure(ccd.get(**params)) == (400, "bad_request")
    for params in ({"wait": "soon"}, {"wait": "nan"}, {"wait": -1}, {"since": "x"}, {"unsent": "maybe"}):
        assert failure(ccd.get(reader="r", **params)) == (400, "bad_request")
    assert failure(ccd.get()) == (503, "not_ready")
    assert ccd.http.post("/v1/transcript").status_code == 405
    assert ccd.http.post("/v1/responses").status_code == 404
    assert [ccd.http.get(path, headers={"Authorization": ""}).status_code for path in ("/", "/healthz")] == [
        200
    ] * 2


def test_bodies_are_cut_to_the_caps_on_character_boundaries(home, start):
    agent = Claude()
    arguments = {"content": "é" * 50_000, "file_path": "/" + "ü" * 200}
    agent.write(home, agent.reply("é" * 40_000), agent.call("Write", arguments), agent.result("€" * 5000))

    text, call, result = (line.events[0] for line in start().page().lines)

    assert text.text == "é" * 16_382 + "…"
    assert call.target == "/" + "ü" * 78 + "…"
    assert json.loads(call.input) == {"content": "é" * 126 + "…", "file_path": "/" + "ü" * 126 + "…"}
    assert result.output == "€" * 1364 + "…"
    assert not any(event.full_bytes for event in (text, call, result))


def test_a_read_consumes_at_most_a_mebibyte_and_skips_a_longer_line(home, start):
    agent = Claude()

    def sized(size):
        record = agent.reply("x")
        record["message"]["content"][0]["text"] *= size - len(jsonl(record)) + 1
        return record

    agent.write(home, sized(MIB // 2), sized(MIB // 2), sized(1000), sized(MIB + 1), sized(MIB))
    ccd = start()
    after, steps = 0, []
    while (page := ccd.page(after=after, session=agent.session)).next != after:
        steps.append((page.next - after, len(page.lines)))
        after = page.next

    assert steps == [(MIB, 2), (1000, 1), (MIB + 1, 0), (MIB, 1)]


def test_a_tail_starts_at_a_line_boundary_in_its_window(home, start):
    agent = Claude()
    last = agent.prompt("last")
    path = agent.write(home, agent.prompt("first"), last)
    end, size = path.stat().st_size, len(jsonl(last))
    append(path, b'{"cut')
    ccd = start()

    def tail(backfill):
        page = ccd.page(after=-1, backfill=backfill)
        assert page.next == end
        return [line.events[0].text for line in page.lines]

    assert [tail(backfill) for backfill in (0, 3, size + 4)] == [[], [], []]
    assert tail(size + 5) == ["last"]
    assert tail(10**12) == ["first", "last"]


def test_a_tail_keeps_the_newest_2000_events(home, start):
    agent = Claude()
    blocks = [{"type": "text", "text": str(number)} for number in range(2100)]
    agent.write(home, [agent.assistant(*blocks[index : index + 700]) for index in (0, 700, 1400)])

    lines = start().page(after=-1, backfill=MIB).lines

    assert [event.text for line in lines for event in line.events] == [str(n) for n in range(100, 2100)]


@pytest.mark.parametrize(
    "params", [{"session": "other", "after": 5}, {"session": "other", "after": -1}, {"after": MIB}]
)
def test_another_session_or_an_offset_past_the_end_restarts(home, start, params):
    agent = Claude()
    agent.write(home, agent.prompt("first"))

    answer = start().get(**params).json()

    assert answer.keys() == {"session", "next", "lines"}
    assert (answer["session"], answer["lines"][0]["events"][0]["text"]) == (agent.session, "first")


def test_a_root_that_does_not_exist_yet_is_served_once_it_does(home, start):
    ccd = start()
    agent = Claude()
    agent.write(home, agent.prompt("late"))

    assert eventually(ccd.page).session == agent.session


@pytest.mark.parametrize("bearer", [None, " \n"])
def test_it_will_not_start_without_a_bearer(home, bearer):
    env = {name: value for name, value in {**os.environ, "CCD_BEARER": bearer}.items() if value is not None}

    done = officerctl("ccd", "--listen", "127.0.0.1:0", "--root", home, env=env)

    assert (done.returncode, done.stderr.split(":")[:2]) == (1, ["Error", " CCD_BEARER is not set"])


def test_a_port_in_use_is_a_clear_error(home, start):
    listen = f"127.0.0.1:{start().port}"

    done = officerctl("ccd", "--listen", listen, "--root", home, env={**os.environ, "CCD_BEARER": "x"})

    assert done.returncode == 1
    assert done.stderr.startswith(f"Error: cannot listen on {listen}")
