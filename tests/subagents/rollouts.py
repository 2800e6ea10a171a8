"""The Codex records that concern sub-agents."""

import json
import os

from tests.support.transcripts import START, append, iso

PARENT = "00000000-0000-7000-8000-000000000000"


def thread(number):
    return f"00000000-0000-7000-8000-{number:012d}"


def record(type, at, /, **payload):
    return {"timestamp": at and iso(at), "type": type, "payload": payload}


def header(id, parent=None, name="scan", at=START, **fields):
    spawn = {"parent_thread_id": parent, "agent_path": f"/root/{name}", "agent_nickname": "Scout"}
    source = {"subagent": {"thread_spawn": spawn}} if parent else "cli"
    return record("session_meta", at, id=id, cwd="/work/app", source=source, **fields)


def rollout(home, id, *records, day="2027/01/15", written=START):
    name = f"rollout-{day.replace('/', '-')}T08-00-00-{id}.jsonl"
    path = append(home / "sessions" / day / name, *records)
    os.utime(path, ns=(written * 10**6,) * 2)
    return path


def tool(name, arguments, output, at=START + 1000, **fields):
    output = output if isinstance(output, str) else json.dumps(output)
    call = {"name": name, "arguments": json.dumps(arguments), "call_id": f"call-{at}", **fields}
    return [
        record("response_item", at, type="function_call", **call),
        record("response_item", at, type="function_call_output", call_id=f"call-{at}", output=output),
    ]


def envelope(kind="FINAL_ANSWER", author="/root/scan", at=START + 1000):
    content = [{"type": "input_text", "text": f"Message Type: {kind}\nPayload:\nPRIVATE ANSWER"}]
    return record(
        "response_item", at, type="agent_message", author=author, recipient="/root", content=content
    )


def message(role, text, at=START):
    kind = "input_text" if role == "user" else "output_text"
    return record("response_item", at, type="message", role=role, content=[{"type": kind, "text": text}])


def task_started(at):
    return record("event_msg", at, type="task_started")
