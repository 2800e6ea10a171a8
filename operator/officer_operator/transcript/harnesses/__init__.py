"""The harnesses that we read. A new one is a file here and a name in HARNESSES."""

from collections.abc import Iterator
from typing import Final

from officer_operator.transcript.decoder import parse
from officer_operator.transcript.harness import Harness, Identity, Json
from officer_operator.transcript.harnesses import claude, codex, grok, opencode, pi

HARNESSES: Final = {module.HARNESS.name: module.HARNESS for module in (claude, codex, grok, pi, opencode)}


def objects(data: bytes) -> Iterator[Json]:
    """The lines that are JSON objects. A cut first or last line is passed over."""
    begin = 0
    while begin < len(data):
        end = data.find(b"\n", begin) + 1 or len(data)
        if isinstance(value := parse(memoryview(data)[begin:end]), dict):
            yield value
        begin = end


def detect(data: bytes) -> Harness | None:
    """The harness that wrote these lines, from any part of a file."""
    found = (
        harness for record in objects(data) for harness in HARNESSES.values() if harness.recognises(record)
    )
    return next(found, None)


def identify(harness: Harness, data: bytes, identity: Identity | None = None) -> Identity:
    """Whose transcript begins with these lines. Pass the answer back in with the lines that follow."""
    identity = identity or Identity()
    for record in objects(data):
        harness.identify(record, identity)
    return identity
