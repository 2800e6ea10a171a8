"""Two-stage redaction of a transcript and its metadata: mask, then look again and refuse what survives."""

import io
import re
from collections.abc import Callable, Iterator
from typing import Final, NamedTuple

import msgspec

from officer_operator.errors import OfficerError
from officer_operator.history import gitleaks
from officer_operator.history.config import Config
from officer_operator.history.literals import Rewriter, decoded, new_kinds
from officer_operator.history.personal import OTHER_HOME, OWN_HOME, Person, PersonalRules
from officer_operator.redact import Finding, Pattern, Redactor
from officer_operator.redact.findings import mask
from officer_operator.transcript.decoder import parse
from officer_operator.transcript.files import BLOCK_BYTES

_MASKING_PASSES: Final = 3
"""A marker can uncover a match that its neighbour hid, so masking is repeated before a text is refused."""
_VALIDATOR: Final = msgspec.json.Decoder(msgspec.Raw)


class Survivors(OfficerError):
    def __init__(self, kinds: list[str]) -> None:
        super().__init__(f"not stored, because redaction could not remove: {', '.join(sorted(set(kinds)))}")


class Scrubbed(NamedTuple):
    body: bytes
    values: list[str]
    secrets: int
    home_paths: int
    unfinished_bytes: int
    """The size of a last line that its writer has not finished. It is left for the next run."""


class Scrubber:
    def __init__(self, config: Config, person: Person) -> None:
        self._redactor = Redactor(patterns=[Pattern(*pattern) for pattern in config.patterns])
        self._personal = PersonalRules(person)
        self._gitleaks = config.gitleaks

    def scrub(self, source: bytes, values: list[str]) -> Scrubbed:
        tail = source[source.rfind(b"\n") + 1 :]
        unfinished = len(tail) if tail.strip() and parse(tail, _VALIDATOR) is None else 0
        # Each value is a line of its own, so that none is read as another's label.
        metadata = "".join(f"{msgspec.json.encode(value).decode()}\n" for value in values)
        blocks = [metadata, *_json_lines(source, unfinished)]
        secrets_before, homes_before = _count(blocks, "[redacted:"), _count(blocks, OWN_HOME, OTHER_HOME)
        _until_clean(blocks, Rewriter(self._clean))
        if self._gitleaks:
            self._second_opinion(blocks)
        secrets = max(_count(blocks, "[redacted:") - secrets_before, 0)
        home_paths = max(_count(blocks, OWN_HOME, OTHER_HOME) - homes_before, 0)
        cleaned = [msgspec.json.decode(line) for line in blocks[0].split("\n")[:-1]]
        body = b"".join(block.encode() for block in blocks[1:])
        return Scrubbed(body, cleaned, secrets, home_paths, unfinished)

    def _clean(self, texts: list[str]) -> list[str]:
        return self._personal.redact_all(self._redactor.redact_all(texts)) if texts else []

    def _second_opinion(self, blocks: list[str]) -> None:
        def plain() -> str:
            return "\n".join(text for block in blocks for text in decoded(block, labels=True))

        before = plain()
        leaks = {leak.secret or leak.match: _kind(leak) for leak in gitleaks.scan(self._gitleaks, before)}
        if not leaks:
            return
        if unplaced := [kind for secret, kind in leaks.items() if not secret or secret not in before]:
            raise Survivors(unplaced)
        _until_clean(blocks, Rewriter(_masker(leaks)))
        after = plain()
        if left := [kind for secret, kind in leaks.items() if secret in after]:
            raise Survivors(left)


def _until_clean(blocks: list[str], rewriter: Rewriter) -> None:
    """A block passes only when a whole pass over it finds nothing."""
    for index in range(len(blocks)):
        for passes_left in range(_MASKING_PASSES, -1, -1):
            [after] = rewriter.rewrite([blocks[index]])
            if after == blocks[index]:
                break
            if not passes_left:
                raise Survivors(new_kinds(blocks[index], after) or ["a match that masking does not end"])
            blocks[index] = after


def _json_lines(source: bytes, unfinished: int) -> Iterator[str]:
    """Blocks of valid JSON lines. A line that is not JSON is kept as a JSON string."""
    stream = io.BytesIO(source)
    while lines := stream.readlines(BLOCK_BYTES):
        if unfinished and stream.tell() == len(source):
            lines.pop()
        texts = (line.decode(errors="replace").strip("\ufeff\0 \t\r\n") for line in lines)
        yield "".join(
            f"{text if parse(text, _VALIDATOR) is not None else msgspec.json.encode(text).decode()}\n"
            for text in texts
            if text
        )


def _masker(leaks: dict[str, str]) -> Callable[[list[str]], list[str]]:
    def one(text: str) -> str:
        data = text.encode()
        found = [
            Finding(*match.span(), kind)
            for secret, kind in leaks.items()
            if secret in text
            for match in re.finditer(re.escape(secret.encode()), data)
        ]
        return mask(data, found).decode() if found else text

    return lambda texts: [one(text) for text in texts]


def _kind(leak: gitleaks.Leak) -> str:
    return "gitleaks." + re.sub(r"[^A-Za-z0-9_.-]", "-", leak.rule or "finding")[:60]


def _count(blocks: list[str], *texts: str) -> int:
    return sum(block.count(text) for block in blocks for text in texts)
