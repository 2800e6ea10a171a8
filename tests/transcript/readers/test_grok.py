from tests.support.transcripts import Grok, append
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
