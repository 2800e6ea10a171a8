"""Makes events from what a harness recorded: cuts bodies, picks a call's target, reads times."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any, Final

import msgspec

from officer_operator.transcript.decoder import parse
from officer_operator.transcript.events import INJECTED, MAX_TEXT_BYTES, NOTICE, TOOL_CALL, TOOL_RESULT, Event

MAX_LABEL_BYTES: Final = 256
IMAGE: Final = "[image]"
INTERRUPTED: Final = "Interrupted"
FAILED: Final = "the request failed"

_ELLIPSIS: Final = "…"
# So many characters fit whatever they are, and nearly everything is that short.
_SURELY_FITS: Final = MAX_TEXT_BYTES // 4
_SHORT_LABEL: Final = MAX_LABEL_BYTES // 4
_YEAR_10000: Final = 253_402_300_800_000.0
_NAIVE_EPOCH: Final = datetime(1970, 1, 1)
_EPOCH: Final = _NAIVE_EPOCH.replace(tzinfo=UTC)
_from_iso: Final = datetime.fromisoformat
_OPENING_TAG: Final = re.compile(r"\s*<([\w-]+)[ >]")
_TARGET_KEY: Final = {
    "Bash": "command",
    "Read": "file_path",
    "Write": "file_path",
    "Edit": "file_path",
    "MultiEdit": "file_path",
    "NotebookEdit": "notebook_path",
    "Grep": "pattern",
    "Glob": "pattern",
    "WebFetch": "url",
    "WebSearch": "query",
    "Task": "description",
    "Agent": "description",
    "Skill": "skill",
}
_FALLBACK_KEYS: Final = (
    *("command", "file_path", "path", "pattern", "url"),
    *("query", "description", "name", "title", "skill"),
)
_JSON_STRING: Final = re.compile(r'("(?>(?:[^"\\]++|\\u\w{4}|\\[^u])*))"?(\s*+:\s*+)?')
_UNCUT_CHARACTERS: Final = 32
"""So much of a target is also in the input, after a plain ccd has cut both."""


def clip(text: str, limit: int = MAX_TEXT_BYTES) -> tuple[str, int]:
    """The text within `limit` bytes, and the size that it had if it was cut."""
    if len(text) * 4 <= limit or (len(text) <= limit and text.isascii()):
        return text, 0
    size = len(text) if text.isascii() else _size(text)
    if size <= limit:
        return text, 0
    head = text[:limit].encode()[: limit - len(_ELLIPSIS.encode())]
    return head.decode(errors="ignore") + _ELLIPSIS, size


def label(text: str | None) -> str:
    """A name, id or status, which no record may use to swell a reply."""
    return clip(text or "", MAX_LABEL_BYTES)[0]


def said(kind: str, text: str | None) -> list[Event]:
    """A prompt, reply or error. Blank text makes no event."""
    if not text or text.isspace():
        return []
    if len(text) <= _SURELY_FITS:
        return [Event(kind, text)]
    text, full_bytes = clip(text)
    return [Event(kind, text, full_bytes=full_bytes)]


def injected(text: str, *, whole: bool) -> Event:
    return Event(INJECTED, clip(text)[0] if whole else "")


def notice(text: str, *, about: str = "", status: str = "") -> Event:
    text, full_bytes = clip(text)
    return Event(NOTICE, text, notice=about, status=label(status), full_bytes=full_bytes)


def shell_escape(command: str, output: str) -> Event:
    """A command that the user ran, not the agent."""
    return notice(f"!{command}\n{output}".rstrip(), about="command-output")


def call(tool_id: str | None, tool: str | None, arguments: Any, *, whole: bool, key: str = "") -> Event:
    """A tool call. `key` names the argument that says most, where the tool's name does not tell."""
    if not tool or len(tool) > _SHORT_LABEL or not tool_id or len(tool_id) > _SHORT_LABEL:
        tool, tool_id = label(tool), label(tool_id)
    target = _usual_target(arguments, key or _TARGET_KEY.get(tool, ""))
    named = None if target else _first_string(arguments)
    if named:
        [target] = named.values()
        if not whole:
            arguments = named  # only its name can tell the redactor that it is a secret
    event = Event(TOOL_CALL, "", tool_id, tool, target)
    if len(target) > _SURELY_FITS:
        event.target, event.full_bytes = clip(target)
    if arguments is not None and (whole or named or not target):
        event.input, input_bytes = clip(_json(arguments))
        if not target:
            event.full_bytes = input_bytes
        elif input_bytes:
            event.input = clip(abridge(arguments, MAX_TEXT_BYTES // 16))[0]
    return event


def target_name(event: Event) -> str:
    """The argument that a call's target came from, unless that is its tool's usual one. The input may be cut."""
    if (usual := _TARGET_KEY.get(event.tool)) and f'"{usual}":' in event.input:
        return ""
    head = event.target[:_UNCUT_CHARACTERS]
    names = (
        parse(f'{name[1]}"') or ""
        for name, value in pairwise(_JSON_STRING.finditer(event.input))
        if name[2]
        and name.end() == value.start()
        and _first_line(parse(f'{value[1]}"'))[:_UNCUT_CHARACTERS] == head
    )
    return min(names, default="")


def abridge(value: Any, limit: int) -> str:
    """JSON text in which every string is cut to `limit` bytes, so that no field crowds out the others."""

    def shorten(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: shorten(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [shorten(inner) for inner in value]
        return clip(value, limit)[0] if isinstance(value, str) else value

    with suppress(RecursionError):
        value = shorten(value)
    return _json(value)


def result(tool_id: str | None, output: str, *, ok: bool) -> Event:
    if not tool_id or len(tool_id) > _SHORT_LABEL:
        tool_id = label(tool_id)
    event = Event(TOOL_RESULT, "", tool_id, "", "", "", ok, output)
    if len(output) > _SURELY_FITS:
        event.output, event.full_bytes = clip(output)
    return event


def text_of(content: Any) -> str:
    """The text of a string, or of a list of text and image parts."""
    if isinstance(content, str):
        return content
    if not isinstance(content, list):
        return "" if content is None else _json(content)
    return "\n".join(filter(None, map(_text_of_part, content)))


def dig(value: Any, *keys: str) -> Any:
    """What lies under these keys of nested objects, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def from_json(arguments: Any) -> Any:
    """Arguments that are recorded as JSON text. What is no JSON stays text."""
    value = parse(arguments) if isinstance(arguments, str) else None
    return arguments if value is None else value


def between(text: str, tag: str) -> str:
    """What the first `<tag>` holds, trimmed."""
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def split_context(text: str, tags: tuple[str, ...]) -> tuple[str, str]:
    """The elements with these tags that a harness put before a prompt, and the prompt."""
    end = 0
    while (opening := _OPENING_TAG.match(text, end)) and opening[1] in tags:
        closing = text.find(f"</{opening[1]}>", end)
        end = len(text) if closing < 0 else closing + len(opening[1]) + 3
    return (text[:end], text[end:].lstrip()) if end else ("", text)


def millis(stamp: Any) -> int | None:
    """An ISO 8601 time or a Unix time, in Unix milliseconds. None if it is neither."""
    if type(stamp) is str:
        try:
            moment = _from_iso(stamp)
        except ValueError:
            return None
        since = moment - (_EPOCH if moment.tzinfo else _NAIVE_EPOCH)
        stamp = since.total_seconds() * 1000.0 + 0.0005  # a float can fall just short of its millisecond
    elif type(stamp) not in (int, float):
        return None
    elif stamp < 1e11:  # 1973 in milliseconds, the year 5138 in seconds
        stamp *= 1000
    return int(stamp) if 0.0 < stamp < _YEAR_10000 else None


def count(*numbers: Any) -> int:
    """The sum of the token counts that are whole and positive."""
    total = 0
    for number in numbers:
        if type(number) is int and number > 0:
            total += number
    return total


def _size(text: str) -> int:
    """In UTF-8, without a copy of all of it."""
    return sum(len(text[at : at + MAX_TEXT_BYTES].encode()) for at in range(0, len(text), MAX_TEXT_BYTES))


def _json(value: Any) -> str:
    try:
        return msgspec.json.encode(value).decode()
    except RecursionError:  # it only just parsed
        return _ELLIPSIS


def _usual_target(arguments: Any, key: str) -> str:
    if not isinstance(arguments, dict):
        return _first_line(arguments)
    if key in arguments and (target := _first_line(arguments[key])):
        return target
    for fallback in _FALLBACK_KEYS:
        if fallback in arguments and (target := _first_line(arguments[fallback])):
            return target
    return ""


def _first_string(arguments: Any) -> dict[str, str] | None:
    """The last resort for a target, under its name."""
    for name in sorted(arguments) if isinstance(arguments, dict) else ():
        if target := _first_line(arguments[name]):
            return {name: target}
    return None


def _first_line(value: Any) -> str:
    if type(value) is not str:
        return ""
    if "\n" in value:
        value = value.lstrip().partition("\n")[0]
    return " ".join(value.split())


def _text_of_part(part: Any) -> str:
    if not isinstance(part, dict):
        return part if isinstance(part, str) else ""
    if isinstance(text := part.get("text"), str):
        return text
    return IMAGE if part.get("type") in ("image", "input_image", "image_url") else ""
