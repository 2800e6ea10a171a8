"""Turns transcript events into the kinds and texts that HQ gets: map, redact, then cut."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from officer_operator.redact import Redactor, cut
from officer_operator.transcript import events as kinds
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


def moment(at: int) -> datetime:
    return _EPOCH + timedelta(milliseconds=at)


def render(events: Sequence[Event], redactor: Redactor) -> list[str]:
    """The text of each event, safe to send."""
    # Bodies are redacted without their prefixes, which would defeat rules that start at a line's start.
    bodies = [_body(event) for event in events]
    labels = list({event.tool or event.status for event in events})
    safe = redactor.redact_all(bodies + labels)
    safe_labels = dict(zip(labels, safe[len(bodies) :], strict=True))
    return [
        cut(
            _frame(event, safe_body, safe_labels[event.tool or event.status]),
            MAX_TEXT_BYTES,
            missing=event.full_bytes and max(0, event.full_bytes - len(body.removesuffix("…").encode())),
        )
        for event, body, safe_body in zip(events, bodies, safe, strict=False)
    ]


def _body(event: Event) -> str:
    if event.kind == kinds.TOOL_RESULT:
        return event.output
    if event.kind == kinds.TOOL_CALL:
        return event.target or event.input
    return event.text


def _frame(event: Event, body: str, label: str) -> str:
    if event.kind == kinds.TOOL_RESULT:
        return body if event.ok else f"[error] {body}"
    if event.kind == kinds.TOOL_CALL:
        detail = body if event.target else " ".join(body.split())
        return f"{label}: {detail}" if detail else label
    if event.kind == kinds.ERROR:
        return f"API error: {body}"
    if event.kind == kinds.NOTICE and label:
        return f"{body} ({label})"
    return body
