"""officerctl read: a transcript file as HQ would get it."""

import gc
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Final

import click
import msgspec

from officer_operator.cli import terminal
from officer_operator.transcript.decoder import MAX_LINE_BYTES
from officer_operator.transcript.events import CORRUPT, TOO_LONG, Line

_LINES_PER_BATCH: Final = 700
_FAULTS: Final = {CORRUPT: "corrupt", TOO_LONG: f"over {MAX_LINE_BYTES >> 20} MiB"}


class Shown(msgspec.Struct, gc=False):
    kind: str
    text: str
    at: datetime | None


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, readable=False, path_type=Path))
@click.option(
    "--json", "as_json", is_flag=True, help="One {kind, text, at} a line, as it would be forwarded."
)
@click.option(
    "--session", metavar="ID", default="", help="One session of an OpenCode database, not all main ones."
)
def command(file: Path, as_json: bool, session: str) -> None:
    """Print a transcript, redacted.

    FILE is from Claude Code, Codex, Grok, Pi or OpenCode. The harness is recognised from its content.
    """
    from officer_operator.transcript.files import open_transcript

    faults: Counter[str] = Counter()
    colour = terminal.wants_colour()
    encoder = msgspec.json.Encoder()
    with open_transcript(file, session=session) as transcript:
        for events in _shown(transcript.batches, faults):
            if as_json:
                sys.stdout.buffer.write(terminal.harmless_json(encoder.encode_lines(events)))
            else:
                texts = [terminal.format_event(one.kind, one.text, one.at, colour=colour) for one in events]
                terminal.write("".join(f"{text}\n" for text in texts))
    sys.stdout.flush()
    for fault, count in faults.items():
        terminal.warn(f"passed over lines that are {_FAULTS[fault]}: {count}")
    if unknown := transcript.decoder.unknown:
        types = ", ".join(f"{name} ({count})" for name, count in unknown.most_common(10))
        terminal.warn(f"passed over records of unknown types: {types}")


def _shown(batches: Iterable[list[Line]], faults: Counter[str]) -> Iterator[list[Shown]]:
    from officer_operator.forward.render import HQ_KINDS, moment, render
    from officer_operator.redact import Redactor

    redactor = Redactor()
    gc.freeze()  # or every collection walks all that was imported
    gc.set_threshold(100_000)  # a batch is many lists, and no cycles
    for lines in _regrouped(batches):
        events, shown = [], []
        for line in lines:
            if line.fault:
                faults[line.fault] += 1
            for event in line.events or ():
                if kind := HQ_KINDS.get(event.kind):
                    events.append(event)
                    shown.append(Shown(kind, "", None if line.at is None else moment(line.at)))
        for one, text in zip(shown, render(events, redactor), strict=True):
            one.text = text
        yield shown


def _regrouped(batches: Iterable[list[Line]]) -> Iterator[list[Line]]:
    """The redactor is several times faster on many texts at once, while they fit the processor's cache."""
    lines: list[Line] = []
    for batch in batches:
        lines += batch
        if len(lines) >= _LINES_PER_BATCH:
            yield lines
            lines = []
    yield lines
