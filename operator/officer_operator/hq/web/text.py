"""Transcript text, made ready to show. It is only ever escaped and wrapped: nothing in it becomes a link."""

import re
from typing import NamedTuple

from markupsafe import Markup, escape

from officer_operator.hq.store.summary import ERROR_PREFIXES, MARKS, marks_of
from officer_operator.hq.store.words import COLOUR
from officer_operator.transcript.controls import spelled_out
from officer_operator.wire.viewer import StoredEvent

_ONE_LINE = 80
_REDACTION = re.compile(r"\[redacted:[\w.:/ -]{1,100}\]")
_TYPEFACE = re.compile(
    r"(?P<samp>^```.*?(?:^```$|\Z)|^\|[^\n]*\|$)"  # a fenced block, or a table's row
    r"|(?P<code>(?<!`)`[^`\n]{1,200}`(?!`))"
    r"|(?P<strong>^#{1,4} [^\n]+|\*\*[^*\n]{1,200}\*\*)",
    re.MULTILINE | re.DOTALL,
)
_CALL = re.compile(r"([\w.-]{1,80})(?:: |\Z)")


class Shown(NamedTuple):
    """An event, taken apart as its row shows it."""

    label: str
    head: str
    rest: str
    folds: bool
    failed: bool
    redactions: int


def visible(text: str) -> str:
    """Without colour codes, and with control characters, which could hide or reorder text, spelled out."""
    return spelled_out(COLOUR.sub("", text.replace("\r\n", "\n")))


def take_apart(event: StoredEvent) -> Shown:
    text, label = visible(event.text), ""
    failed = bool(marks_of(event.kind, event.text) & MARKS["error"])
    redactions = text.count("[redacted:")
    if event.kind == "tool_use" and (call := _CALL.match(text)):
        label, text = call[1], text[call.end() :]
    elif event.kind == "tool_result" and failed:
        label, text = "error", text.removeprefix(ERROR_PREFIXES[event.kind])
    elif event.kind not in ("tool_use", "tool_result"):
        return Shown(label, text, "", False, failed, redactions)
    head, _, rest = text.strip("\n").partition("\n")
    return Shown(label, head, rest, bool(rest) or len(head) > _ONE_LINE, failed, redactions)


def marked(text: str) -> Markup:
    return Markup(_REDACTION.sub(r'<mark class="redacted">\g<0></mark>', str(escape(text))))


def prose(text: str) -> Markup:
    """Agents write Markdown. It chooses the typeface here, and every character stays."""
    return Markup(_TYPEFACE.sub(lambda it: f"<{it.lastgroup}>{it[0]}</{it.lastgroup}>", str(marked(text))))


def excerpt(text: str, pattern: re.Pattern[str], length: int = 280) -> Markup:
    """The part around the first match, with every match in it marked."""
    text = " ".join(visible(text).split())
    first = pattern.search(text)
    start = max(0, first.start() - length // 4) if first and len(text) > length else 0
    end, position = start + length, start
    pieces = ["…"] if start else []
    for found in pattern.finditer(text, start, end):
        pieces += marked(text[position : found.start()]), Markup("<mark>{}</mark>").format(found[0])
        position = found.end()
    return Markup().join([*pieces, marked(text[position:end]), "…" if end < len(text) else ""])


def as_plain_text(event: StoredEvent) -> str:
    body = visible(event.text).replace(
        "\n", "\n    "
    )  # indented, so that no line of it can pass for an event
    return f"{event.at.isoformat(timespec='seconds')} {event.kind}\n    {body}\n"
