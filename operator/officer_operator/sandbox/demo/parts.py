"""What the demo's agents write: scripts of our own, or the user's transcript."""

import json
import secrets
import string
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from officer_operator.errors import OfficerError
from officer_operator.forward.render import HQ_KINDS, moment
from officer_operator.transcript.files import open_bytes, open_transcript

Record = dict[str, Any]
Turn = tuple[str, ...]
"""("prompt", text), ("reply", text), or ("run", command, output), with a fourth element if it failed."""

_PLACES = {
    "claude": "projects/demo/{id}.jsonl",
    "codex": "sessions/2027/01/02/rollout-2027-01-02T10-00-00-{id}.jsonl",
    "grok": "sessions/demo/{id}/updates.jsonl",
    "pi": "sessions/--demo--/2027-01-02T10-00-00-000Z_{id}.jsonl",
}


@dataclass
class Part:
    officer_id: str
    item: int
    harness: str
    events: int
    """How many should arrive."""
    play: Callable[[Path], Iterator[None]]
    """Writes to the file, a little at each step."""
    claimed_at: datetime = field(default_factory=lambda: datetime.now(UTC))

    @property
    def name(self) -> str:
        return self.officer_id.replace(":", "-")

    def place(self, home: Path) -> Path:
        return home / _PLACES[self.harness].format(id=uuid.uuid4())


@dataclass(frozen=True)
class Planted:
    """The secrets that the scripts leak: one known by its shape, one only by being in the pod's Secret."""

    token: str = field(default_factory=lambda: "ghp" + "_" + _random(36))
    phrase: str = field(default_factory=lambda: _random(24).lower())


def _random(length: int) -> str:
    return "".join(secrets.choice(string.ascii_letters + string.digits) for _ in range(length))


def scripted(planted: Planted) -> list[Part]:
    release = [
        ("prompt", "Release example-web 2.4.0. The changelog is ready."),
        ("reply", "I will run the tests first, then tag and publish."),
        ("run", "make test", "412 passed in 38.2s"),
        (
            "run",
            "git push origin v2.4.0",
            "remote: Invalid credentials\nfatal: Authentication failed",
            "failed",
        ),
        ("reply", "The push was refused. I will look at how this pod signs in."),
        ("run", "cat .netrc.new", f"# rotated this morning\nuse {planted.token} from now on"),
        ("run", "git push origin v2.4.0", " * [new tag]  v2.4.0 -> v2.4.0"),
        ("reply", "Version 2.4.0 is tagged and published."),
    ]
    triage = [
        ("prompt", "Checkout has been slow since noon. Find out why."),
        ("run", "kubectl top pods -l app=checkout", "checkout-0  940m  612Mi\ncheckout-1  955m  598Mi"),
        ("run", "deployctl whoami -v", f"signed in with {planted.phrase} as checkout"),
        ("reply", "Both pods sit at their CPU limit. Raising it from 1 to 2 cores should end the slowness."),
    ]
    docs = [
        ("prompt", "Fix the broken links in the handbook."),
        ("run", "linkcheck docs/", "docs/setup.md:14: install.md not found", "failed"),
        ("run", "sed -i s/install.md/installing.md/ docs/setup.md && linkcheck docs/", "88 links, all good"),
        ("reply", "One link pointed at a page that was renamed. It is fixed."),
    ]
    return [
        _part("release:example-web", 4711, "claude", release, _claude),
        _part("triage:checkout", 4712, "codex", triage, _codex),
        _part("docs:handbook", 4713, "pi", docs, _pi),
    ]


def _part(
    officer_id: str,
    item: int,
    harness: str,
    turns: Sequence[Turn],
    write: Callable[[Sequence[Turn]], Iterator[Record]],
) -> Part:
    def play(path: Path) -> Iterator[None]:
        for record in write(turns):
            stamp = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
            with path.open("a") as file:
                file.write(json.dumps(record | {"timestamp": stamp}) + "\n")
            yield

    return Part(officer_id, item, harness, sum(2 if turn[0] == "run" else 1 for turn in turns), play)


def _claude(turns: Sequence[Turn]) -> Iterator[Record]:
    def record(role: str, block: Record) -> Record:
        message = {"role": role, "content": [block]}
        return {"type": role, "uuid": str(uuid.uuid4()), "sessionId": "demo", "message": message}

    for index, (kind, text, *result) in enumerate(turns):
        if kind != "run":
            yield record("user" if kind == "prompt" else "assistant", {"type": "text", "text": text})
            continue
        yield record(
            "assistant", {"type": "tool_use", "id": f"c{index}", "name": "Bash", "input": {"command": text}}
        )
        outcome = {"content": result[0], "is_error": len(result) > 1}
        yield record("user", {"type": "tool_result", "tool_use_id": f"c{index}"} | outcome)


def _codex(turns: Sequence[Turn]) -> Iterator[Record]:
    def item(type_: str, **fields: object) -> Record:
        return {"type": "response_item", "payload": {"type": type_, **fields}}

    yield {"type": "session_meta", "payload": {"id": str(uuid.uuid4()), "cwd": "/work", "source": "cli"}}
    for index, (kind, text, *result) in enumerate(turns):
        if kind == "prompt":
            yield item("message", role="user", content=[{"type": "input_text", "text": text}])
            yield {"type": "event_msg", "payload": {"type": "user_message", "message": text}}
        elif kind == "reply":
            yield item("message", role="assistant", content=[{"type": "output_text", "text": text}])
        else:
            yield item(
                "function_call", name="shell", call_id=f"c{index}", arguments=json.dumps({"command": text})
            )
            yield item("function_call_output", call_id=f"c{index}", output=result[0])


def _pi(turns: Sequence[Turn]) -> Iterator[Record]:
    def message(role: str, block: Record, **fields: object) -> Record:
        return {
            "type": "message",
            "id": secrets.token_hex(4),
            "message": {"role": role, "content": [block], **fields},
        }

    yield {"type": "session", "version": 3, "id": str(uuid.uuid4()), "cwd": "/work"}
    for index, (kind, text, *result) in enumerate(turns):
        if kind != "run":
            yield message("user" if kind == "prompt" else "assistant", {"type": "text", "text": text})
            continue
        yield message(
            "assistant",
            {"type": "toolCall", "id": f"c{index}", "name": "bash", "arguments": {"command": text}},
        )
        yield message(
            "toolResult", {"type": "text", "text": result[0]}, toolCallId=f"c{index}", isError=len(result) > 1
        )


def from_file(source: Path) -> Part:
    """Plays a transcript as it is, under a claim that goes back to its first line."""
    with open_transcript(source) as transcript:
        harness = transcript.harness
        if harness.database:
            raise OfficerError(f"{source} is a database of many sessions: see them with `officerctl read`")
        if transcript.decoder.options.sidechains:
            raise OfficerError(f"{source} is a sub-agent's transcript, and only main ones are forwarded")
        lines = [
            (line.at, sum(event.kind in HQ_KINDS for event in line.events or ()))
            for batch in transcript.batches
            for line in batch
        ]
    timed = [index for index, (at, _) in enumerate(lines) if at is not None]
    if not timed:
        hint = ": play updates.jsonl beside it" if harness.name == "grok" else ""
        raise OfficerError(f"no line of {source} has a time, so none can fall within a claim{hint}")

    def play(path: Path) -> Iterator[None]:
        with open_bytes(source) as read, path.open("ab", buffering=0) as file:
            while chunk := read(max(4096, source.stat().st_size // 20)):
                file.write(chunk)
                yield
            file.write(b"\n")

    events = sum(count for _, count in lines[timed[0] : timed[-1] + 1])
    first = min(at for at, _ in lines if at is not None)
    return Part("demo:your-transcript", 1, harness.name, events, play, claimed_at=moment(first))
