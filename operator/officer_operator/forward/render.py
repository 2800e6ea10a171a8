"""Turns transcript events into the kinds and texts that HQ gets: map, redact, then cut."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from officer_operator.redact import Redactor, cut
from officer_operator.transcript import events as kinds
from officer_operator.transcript.build import target_name
from officer_operator.transcript.decoder import parse
from officer_operator.transcript.events import Event
from officer_operator.wire.hq import MAX_TEXT_BYTES, Kind

HQ_KINDS: dict[str, Kind] = {
    kinds.PROMPT: "user",
    kinds.TEXT: "assistant",
    kinds.TOOL_CALL: "tool_use",
    kinds.TOOL_RESULT: "tool_result",
    kinds.ERROR: "system",
    kinds.NOTICE: "system",
}
"""Events of any other kind are not sent."""

_EPOCH = datetime.fromtimestamp(0, UTC)
_MILLISECOND = timedelta(milliseconds=1)
_SURELY_FITS = MAX_TEXT_BYTES // 4
"""Characters."""


def moment(at: int) -> datetime:
    return _EPOCH + _MILLISECOND * at


def render(events: Sequence[Event], redactor: Redactor) -> list[str]:
    """The text of each event, safe to send."""
    # Bodies are redacted without their prefixes, which would defeat rules that start at a line's start.
    bodies = [
        event.output
        if event.kind == kinds.TOOL_RESULT
        else (event.target or event.input)
        if event.kind == kinds.TOOL_CALL
        else event.text
        for event in events
    ]
    labels = list({event.tool or event.status for event in events})
    safe = redactor.redact_all(bodies + labels)
    safe_labels = dict(zip(labels, safe[len(bodies) :], strict=True))
    texts = []
    for event, body, text in zip(events, bodies, safe, strict=False):
        if not (event.kind == kinds.TEXT or (event.ok and event.kind == kinds.TOOL_RESULT)):
            if event.input and event.target and event.kind == kinds.TOOL_CALL:
                text = _masked_by_name(event, redactor) or text
            text = _frame(event, text, safe_labels[event.tool or event.status])
        if event.full_bytes:
            text = cut(text, MAX_TEXT_BYTES, max(0, event.full_bytes - len(body.removesuffix("…").encode())))
        elif len(text) > MAX_TEXT_BYTES or (len(text) > _SURELY_FITS and len(text.encode()) > MAX_TEXT_BYTES):
            text = cut(text, MAX_TEXT_BYTES)
        texts.append(text)
    return texts


def _masked_by_name(event: Event, redactor: Redactor) -> str | None:
    """A call's target, if it has something to mask under its argument's name, as in `{"password": …}`."""
    if not (name := target_name(event)):
        return None
    opening = f"{json.dumps(name, ensure_ascii=False)}:"
    member = opening + json.dumps(event.target, ensure_ascii=False)
    if (masked := redactor.redact(member)) == member:
        return None
    target = parse(masked.removeprefix(opening))
    return redactor.redact(target if isinstance(target, str) else masked)  # a pattern can take a quote


def _frame(event: Event, body: str, label: str) -> str:
    if event.kind == kinds.TOOL_CALL:
        detail = body if event.target else " ".join(body.split())
        return f"{label}: {detail}" if detail else label
    if event.kind == kinds.TOOL_RESULT:
        return f"[error] {body}"
    if event.kind == kinds.ERROR:
        return f"API error: {body}"
    if event.kind == kinds.NOTICE and label:
        return f"{body} ({label})"
    return body
