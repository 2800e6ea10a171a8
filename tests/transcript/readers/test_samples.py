"""Real transcripts, against counts made straight from their JSON."""

import json
import re
from collections import Counter

import pytest

from tests.support.commands import SAMPLES
from tests.support.transcripts import OpenCode
from tests.transcript.readers.decoding import read, said

KINDS = ("prompt", "text", "tool_call", "tool_result")
NOT_TYPED = re.compile(r"\s*<(local-command|task-notification|system-reminder|bash-)")


def claude(records):
    own_file = next(record for record in records if "message" in record).get("isSidechain")
    for record in {record.get("uuid", index): record for index, record in enumerate(records)}.values():
        if (record.get("isSidechain") and not own_file) or record.get("isCompactSummary"):
            continue
        if record.get("attachment", {}).get("commandMode") == "prompt":
            yield "prompt"
        content = record.get("message", {}).get("content", [])
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if block["type"] != "text":
                yield block["type"].replace("tool_use", "tool_call")
            elif block["text"].strip() and not (
                NOT_TYPED.match(block["text"]) or record.get("isMeta") or record.get("isApiErrorMessage")
            ):
                yield "prompt" if record["type"] == "user" else "text"


def codex(records):
    for payload in (record["payload"] for record in records):
        kind = payload.get("type", "")
        if kind == "user_message" or payload.get("item", {}).get("type") == "UserMessage":
            yield "prompt"
        elif payload.get("role") == "assistant":
            yield "text"
        elif kind.endswith(("_call", "_call_output")):
            yield "tool_call" if kind.endswith("_call") else "tool_result"


def pi(records):
    for message in (record["message"] for record in records if "message" in record):
        yield {"user": "prompt", "toolResult": "tool_result"}.get(message["role"])
        for block in message["content"] if message["role"] == "assistant" else ():
            yield (
                "tool_call"
                if block["type"] == "toolCall"
                else "text"
                if block.get("text", "").strip()
                else None
            )


def grok(records):
    for row in records:
        kind = row.get("type") or row["role"]
        if kind == "user" and row.get("synthetic_reason", "interjection") == "interjection":
            yield "prompt"
        yield "text" if kind == "assistant" and row["content"] else None
        yield from ["tool_call"] * (len(row.get("tool_calls", ())) + (kind == "backend_tool_call"))
        yield "tool_result" if "tool_call_id" in row else None


def opencode(records):
    for part in records:
        if part["type"] == "text" and part["text"].strip() and not part.get("synthetic"):
            yield "prompt" if part["_role"] == "user" else "text"
        elif part["type"] == "tool":
            yield from [
                "tool_call",
                "tool_result" if part["state"]["status"] in ("completed", "error") else None,
            ]


def load(home, parts):
    agent = OpenCode(home)
    for part in parts:
        agent.part(
            agent.message(part["_role"]), **{key: part[key] for key in part if not key.startswith("_")}
        )
    return agent


@pytest.mark.skipif(not SAMPLES.exists(), reason="no real transcripts at hand")
@pytest.mark.parametrize("count", [claude, codex, grok, pi, opencode])
def test_counts_agree(count, tmp_path):
    paths = [path for path in (SAMPLES / count.__name__).rglob("*.jsonl") if path.name != "journal.jsonl"]
    # Codex's synthetic files leave out half of each pair of records, which this count relies on.
    paths = [path for path in paths if count is not codex or "synthetic" not in str(path)]
    assert paths
    for path in paths:
        records = [json.loads(line) for line in path.read_bytes().split(b"\n") if line]
        agent = load(tmp_path / path.name, records) if count is opencode else None
        events = said(read(agent.path if agent else path))

        assert Counter(kind for kind, _ in events if kind in (*KINDS, "fault")) == Counter(
            kind for kind in count(records) if kind in KINDS
        ), path
