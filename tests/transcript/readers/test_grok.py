import hashlib
import json
import re
import subprocess

import pytest

from officer_operator.transcript.decoder import LOOK_BACK
from officer_operator.transcript.events import MAX_TEXT_BYTES
from tests.support.commands import OFFICERCTL
from tests.support.transcripts import START, Grok, append, jsonl
from tests.transcript.readers.decoding import decode, read, said


def test_chat_rows_get_no_invented_times(tmp_path):
    path = append(
        tmp_path / "chat_history.jsonl",
        {"type": "system", "content": "You are"},
        {"type": "user", "content": [{"text": "rules"}], "synthetic_reason": "project_instructions"},
        {"type": "user", "content": [{"text": "<user_info>x</user_info>\n<user_query>\nhi\n</user_query>"}]},
        {"type": "assistant", "content": "", "tool_calls": [{"name": "sh", "arguments": '{"command":"ls"}'}]},
        {"type": "tool_result", "content": "a b"},
        {"type": "user", "content": [{"text": "stop"}], "synthetic_reason": "interjection"},
    )

    lines = read(path)

    assert [event for event in said(lines) if event[0] != "injected"] == [
        ("prompt", "hi"),
        ("tool_call", "ls"),
        ("tool_result", "a b"),
        ("prompt", "stop"),
    ]
    assert {line.at for line in lines} == {None}


def test_a_hidden_turn_is_no_prompt():
    agent = Grok()
    record = agent.update("user_message_chunk", content={"text": "go on"}, _meta={"hideFromScrollback": True})

    assert said(decode(agent, record)) == [("injected", "")]


def test_output_that_is_recorded_as_byte_values_becomes_text():
    agent = Grok()
    record = agent.update("tool_call_update", status="completed", rawOutput={"output": list("é!".encode())})

    assert said(decode(agent, record)) == [("tool_result", "é!")]


def chunk(agent, text, at=None, **fields):
    return agent.update("agent_message_chunk", at, content={"type": "text", "text": text}, **fields)


def cancel(agent):
    return agent.update("turn_completed", stop_reason="cancelled")


@pytest.mark.parametrize("between", ["tool_call_update", "agent_thought_chunk", "response_completed"])
def test_a_reply_is_one_event_whatever_comes_between_its_chunks(between):
    agent = Grok()
    pieces = [[chunk(agent, text), agent.update(between)] for text in ("It", " ", "wor")]

    assert said(decode(agent, pieces)) == []
    assert said(decode(agent, pieces, agent.reply("ks."))) == [("text", "It works.")]


def test_a_secret_that_is_split_between_chunks_is_masked(tmp_path):
    agent, token = Grok(), "ghp_" + hashlib.sha256(b"split").hexdigest()[:36]
    path = agent.write(tmp_path, agent.prompt("go"), chunk(agent, f"Use {token[:9]}"), agent.reply(token[9:]))

    printed = subprocess.run([*OFFICERCTL, "read", "--json", path], capture_output=True, check=True).stdout

    _, reply = map(json.loads, printed.splitlines())
    assert re.fullmatch(r"Use \[redacted:[^]]+\]", reply["text"])


def test_a_call_or_a_prompt_ends_a_reply_and_neither_waits():
    agent = Grok()
    records = chunk(agent, "a"), agent.call("sh", {"command": "ls"}), chunk(agent, "b"), agent.prompt("stop")

    assert said(decode(agent, *records)) == [
        ("text", "a"),
        ("tool_call", "ls"),
        ("text", "b"),
        ("prompt", "stop"),
    ]


def test_a_chunk_that_is_written_after_its_cancelled_turn_does_not_wait_or_stand_alone():
    agent = Grok()

    assert said(decode(agent, cancel(agent), chunk(agent, "late")))[1:] == [("text", "late")]
    assert said(decode(agent, chunk(agent, "a"), cancel(agent), chunk(agent, "b")))[-1] == ("text", "ab")
    assert said(decode(agent, chunk(agent, "a"), cancel(agent), agent.prompt("p")))[2:] == [("prompt", "p")]


def test_a_slash_commands_output_does_not_wait():
    agent = Grok()

    assert said(decode(agent, chunk(agent, "ok", _meta={"hostTurn": True}))) == [("text", "ok")]


def test_what_a_killed_cli_left_keeps_its_time(tmp_path):
    agent, later = Grok(), START + 3_600_000
    path = agent.write(tmp_path, chunk(agent, "half", START))
    assert [(line.at, *said([line])) for line in read(path)] == [(START, ("text", "half"))]

    expected = [(START, ("text", "half")), (later, ("prompt", "next"))]
    for record in agent.prompt("next", later), agent.update("agent_thought_chunk", later):
        assert [(line.at, *said([line])) for line in read(append(path, record))] == expected


def test_a_long_reply_is_cut_and_keeps_its_size():
    agent = Grok()

    (line,) = decode(agent, [chunk(agent, "é" * 10_000)] * 9, agent.reply("."))

    assert line.events[0].full_bytes == 180_001
    assert len(line.events[0].text.encode()) <= MAX_TEXT_BYTES


@pytest.mark.parametrize("filler", ["agent_message_chunk", "agent_thought_chunk"])
def test_the_end_of_an_endless_reply_is_the_same_from_any_start(filler):
    agent = Grok()
    first, last = chunk(agent, "a"), agent.reply("z")
    middle = jsonl(agent.update(filler, content={"text": "b"})) * LOOK_BACK

    assert said(decode(agent, first, middle, last))[-1] == said(decode(agent, middle, last))[-1]
