"""Prints pages and tables for `sessions` and `subagents`. Every text passes through the redactor."""

import sys
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import click
import msgspec

from officer_operator.cli import terminal
from officer_operator.forward.render import HQ_KINDS, moment, render
from officer_operator.redact import Redactor
from officer_operator.transcript.events import TOOL_CALL
from officer_operator.transcript.view.entries import Entry
from officer_operator.transcript.view.pages import Page


class Printer:
    def __init__(self, *, as_json: bool) -> None:
        self.as_json = as_json
        self._redactor = Redactor()

    def cells(self, texts: Sequence[str]) -> list[str]:
        """Names and labels, each on one line and without secrets."""
        return [terminal.harmless(text).replace("\n", " ") for text in self._redactor.redact_all(texts)]

    def json(self, value: object) -> None:
        sys.stdout.buffer.write(terminal.harmless_json(msgspec.json.encode(value)) + b"\n")
        sys.stdout.buffer.flush()

    def table(self, rows: Sequence[Sequence[str]]) -> None:
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        terminal.write("".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in rows))

    def page(self, page: Page, *, following: bool = False) -> None:
        events = [event for entry in page.entries for event in (entry.event, entry.result) if event]
        texts = iter(render(events, self._redactor))
        shown = [(entry, next(texts), next(texts) if entry.result else None) for entry in page.entries]
        if self.as_json:
            flags = {"reset": page.reset, "earlier": page.earlier, "more": page.more}
            entries = [_as_json(*one) for one in shown]
            self.json({"entries": entries, "removed": page.removed, "cursor": page.cursor} | flags)
            return
        if page.reset:
            terminal.warn("the file was replaced; this is the tail of the new one")
        if page.removed:
            terminal.warn(
                f"the session was rewound; entries no longer on its live branch: {len(page.removed)}"
            )
        colour = terminal.wants_colour()
        lines = []
        for entry, text, output in shown:
            if entry.id not in page.known:
                lines.append(terminal.format_event(_kind(entry), text, _time(entry.at), colour=colour))
            if output is not None:
                lines.append(
                    terminal.format_event("tool_result", output, _time(entry.result_at), colour=colour)
                )
        terminal.write("".join(f"{line}\n" for line in lines))
        if not following:
            _footer(page)


def local_time(at: int | None) -> str:
    return f"{moment(at).astimezone():%Y-%m-%d %H:%M:%S}" if at else "-"


def _footer(page: Page) -> None:
    if page.unfinished:
        terminal.warn("the last line has no newline yet, so it is not shown")
    note = "More follows. " if page.more else "Earlier entries are not shown. " if page.earlier else ""
    click.echo(f"{note}Cursor: {page.cursor}", err=True)


def _as_json(entry: Entry, text: str, output: str | None) -> dict[str, Any]:
    shown: dict[str, Any] = {"id": entry.id, "kind": _kind(entry), "text": text, "at": _time(entry.at)}
    if entry.result:
        shown |= {"status": "completed" if entry.result.ok else "failed", "output": output}
    elif entry.event.kind == TOOL_CALL:
        shown["status"] = "running"
    return shown


def _kind(entry: Entry) -> str:
    return HQ_KINDS.get(entry.event.kind, entry.event.kind)


def _time(at: int | None) -> datetime | None:
    return None if at is None else moment(at)
