"""Prints transcript text for people. Nothing that an agent wrote can control the terminal."""

import os
import re
import sys
from datetime import datetime
from typing import Final

import click

from officer_operator.transcript.controls import spelled_out

_ESCAPE_SEQUENCE: Final = re.compile(
    r"\x1b\[[0-?]{0,64}[ -/]{0,8}[@-~]"  # colours and cursor movement
    r"|\x1b\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)"  # titles, links and the clipboard
)
_RAW_CONTROL: Final = re.compile(rb"\xc2[\x80-\x9f]")
_LINE_BREAK: Final = re.compile("\r\n?|[\u2028\u2029]")
_COLOURS: Final = {
    "user": "green",
    "assistant": "cyan",
    "tool_use": "yellow",
    "tool_result": "bright_black",
    "system": "magenta",
}
_TIME_WIDTH: Final = len("2000-01-01 00:00:00")
_KIND_WIDTH: Final = max(map(len, _COLOURS))
_INDENT: Final = "\n" + " " * (_TIME_WIDTH + _KIND_WIDTH + 2)


def harmless(text: str) -> str:
    """Drops colour codes and spells out any other control character. Newlines and tabs stay."""
    return spelled_out(_LINE_BREAK.sub("\n", _ESCAPE_SEQUENCE.sub("", text)))


def harmless_json(data: bytes) -> bytes:
    """The same JSON. Its encoder escapes ESC, but not the 8-bit controls that some terminals obey."""
    lead = data.find(0xC2)  # far faster than the pattern
    while lead >= 0 and data[lead + 1] >= 0xA0:
        lead = data.find(0xC2, lead + 1)
    return data if lead < 0 else _RAW_CONTROL.sub(lambda found: b"\\u00%02x" % found[0][1], data)


def one_line(text: str) -> str:
    """Harmless text for a table's cell."""
    return " ".join(harmless(text).split())


def wants_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def format_event(kind: str, text: str, at: datetime | None, *, colour: bool) -> str:
    """Local time, kind and text. Later lines are indented, so that no text can pose as another event."""
    time = _local_time(at).ljust(_TIME_WIDTH)
    name = one_line(kind).ljust(_KIND_WIDTH)
    if colour:
        time, name = click.style(time, dim=True), click.style(name, fg=_COLOURS.get(kind))
    return f"{time} {name} {harmless(text).rstrip()}".replace("\n", _INDENT)


def print_event(kind: str, text: str, at: datetime | None) -> None:
    write(format_event(kind, text, at, colour=wants_colour()) + "\n")


def write(text: str) -> None:
    """To standard output, whatever its encoding."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode(sys.stdout.encoding, "replace"))
    sys.stdout.buffer.flush()


def warn(message: str) -> None:
    click.echo(f"Warning: {one_line(message)}", err=True)


def _local_time(at: datetime | None) -> str:
    try:
        return f"{at.astimezone():%Y-%m-%d %H:%M:%S}" if at else ""
    except (OverflowError, ValueError):  # the first and last days of the calendar
        return ""
