import pytest

from officer_operator.transcript.files import identify_file
from tests.support.transcripts import START, Codex, append
from tests.transcript.readers.decoding import decode, read, said, tokens


@pytest.mark.parametrize("paginated", [False, True])
def test_each_message_is_read_once_even_if_it_is_said_twice(paginated):
    agent = Codex(paginated=paginated)
    records = [
        agent.prompt("go"),
        agent.prompt("go"),
        agent.reply("ok"),
        agent.reply("ok"),
        agent.event("user", "alone"),
    ]

    assert [body for _, body in said(decode(agent, records))] == ["go", "go", "ok", "ok", "alone"]


def test_context_is_no_prompt_but_a_prompt_that_looks_like_it_is():
    agent = Codex()
    context = [
        agent.item("developer", "rules"),
        agent.item("user", "<environment_context>x</environment_context>"),
    ]
    context.append(agent.item("user", "# AGENTS.md instructions for /work"))

    events = said(decode(agent, context, agent.prompt("<p>why?</p>")))

    assert [event for event in events if event[0] != "injected"] == [("prompt", "<p>why?</p>")]


def test_a_fork_keeps_its_identity_and_leaves_out_what_it_copied(tmp_path):
    parent = Codex()
    fork = Codex(start=START + 60_000, forked_from_id=parent.session)
    copied = [parent.header(), fork.turn(START + 1), fork.prompt("old"), fork.reply("old", tokens=100)]
    path = fork.write(
        tmp_path, copied, fork.turn(START + 60_001), fork.prompt("new"), fork.reply("new", tokens=3)
    )

    assert (said(read(path)), tokens(read(path))) == ([("prompt", "new"), ("text", "new")], 3)
    assert identify_file(path)[1].session_ids == [fork.session]


def test_a_child_s_history_starts_at_its_ordinal():
    agent = Codex(subagent_history_start_ordinal=2)
    records = [
        agent.event("user", text) | {"ordinal": ordinal} for ordinal, text in ((1, "copied"), (2, "own"))
    ]

    assert said(decode(agent, agent.header(), records)) == [("prompt", "own")]


@pytest.mark.parametrize(
    ("output", "ok"),
    [
        ("Process exited with code 0\nOutput:\nExit code: 1", True),
        ("Wall time: 1\nProcess exited with code 127\nOutput:\n", False),
        ([{"type": "input_text", "text": "Script failed\nOutput:\n"}], False),
    ],
)
def test_a_failure_is_read_from_the_exit_code(output, ok):
    agent = Codex()

    (line,) = decode(agent, agent.record("response_item", type="custom_tool_call_output", output=output))

    assert line.events[0].ok is ok


def test_the_oldest_files_have_no_envelope(tmp_path):
    agent = Codex()
    items = [agent.item("user", "hi"), agent.call("shell", {"command": ["bash", "-lc", "ls -l"]})]
    header = {"id": "s", "timestamp": "2025-05-01T00:00:00Z", "instructions": None}
    path = append(tmp_path / "t", header, {"record_type": "state"}, [item["payload"] for item in items])

    assert said(read(path)) == [("prompt", "hi"), ("tool_call", "ls -l")]
