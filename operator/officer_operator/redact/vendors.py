"""Vendors' key formats: Kingfisher's catalogue, adapted from source files to transcripts.

Only its expressions are used. Its scanner wants a key to end at a quote or space, drops a key whose
partner is not nearby, and can report a whole JSON object as the secret.
"""

import functools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from officer_operator.redact.findings import Span, marker_name
from officer_operator.redact.patterns import compile_regex, matches
from officer_operator.redact.rules.literals import run_end
from officer_operator.redact.words import is_hash_or_uuid, is_placeholder, looks_random

_ENDINGS = (
    r"""(?:$|[\\'"\x60\s<),])""",
    r"""(?:\\?['"\x60]|[\s;]|\\[nr]|$)""",
    r"""(?:(?:\\?(?:["'`]))|(?:[\x09-\x0D\x20;])|(?:\\(?:[NRnr]))|\z)""",
    r"""(?:(?:\\?(?:["'`]))|(?:[\x09-\x0D\x20;])|(?:\\(?:[nr]))|\z)""",
)
_ANY_ENDING = r"(?:\W|$)"
# These match a secret together with its surroundings. Our own rules mask only the secret.
_SUPERSEDED = re.compile(
    r"curl-.*|private-key|kubernetes-secret-yaml|generic-credential-uri|hashicorp-tf-password"
    r"|gcp-(service-account|application-default-credentials)|(mongodb|azure-servicebus)-connection-string"
    r"|(bitbucket|codecatalyst|codecommit)credentials"
)
# Kingfisher needs these only to address a vendor's API. They are names, not secrets.
_ADDRESSES = re.compile(r".*((?<!key)-id|url|host|domain|name|address|public-key)\b.*")
# A shape without a fixed word costs Hyperscan a pass of its own, unless it can look for a short part of it.
_SHORT_PARTS = {r"(?i)\b(\d{15,16}(\||%)": r"\d{15}[|%]"}
_REST_OF_WORD = re.compile(rb"[\w-]*+")


class Shape(NamedTuple):
    name: str
    regex: str
    group: int
    """Which group holds the secret; 0 is the whole match."""
    vague: bool
    """Whether Kingfisher would trust it only beside a partner, as with `key = <40 characters>`."""

    @property
    def trigger(self) -> bytes:
        """Matches in every text in which the shape does."""
        parts = (part for start, part in _SHORT_PARTS.items() if self.regex.startswith(start))
        return next(parts, self.regex).encode()

    def find(self, data: bytes) -> Iterator[Span]:
        regex = _compiled(self.regex)
        reached = 0
        for match in matches(regex, data):
            start, end = match.span(self.group)
            if end > reached and self._is_secret(data[start:end]):
                reached = run_end(_REST_OF_WORD, data, end, len(data))
                yield start, reached

    def _is_secret(self, value: bytes) -> bool:
        if is_placeholder(value) or (self.vague and is_hash_or_uuid(value)):
            return False
        return looks_random(value[len(value) // 3 :]) or looks_random(value)


@functools.lru_cache(maxsize=64)
def _compiled(regex: str) -> Any:
    return compile_regex(regex, latin1=True)


def read_shapes() -> list[Shape]:
    """Takes seconds, as Kingfisher compiles its rules before it shows them."""
    from kingfisher_sdk import Rules

    rules = Rules()
    shapes = []
    for rule in (rules.detail(entry["id"]) for entry in rules.metadata()):
        name = marker_name(re.sub(r"^betterleaks\.|^veles\.secrets/|\.\d+$", "", rule["id"]))
        if _SUPERSEDED.fullmatch(name) or (not rule["visible"] and _is_address(name, rule["pattern"])):
            continue
        regex = rule["detection_regex"].removeprefix("(?x)")
        regex = re.sub(r",\d{4,}\}", ",}", regex)  # RE2 counts to 1,000 only
        for ending in _ENDINGS:
            regex = regex.replace(ending, _ANY_ENDING)
        partnered = any(not partner["optional"] for partner in rule["depends_on_rule"] or ())
        shapes.append(Shape(name, regex, _secret_group(rule, regex), partnered or not rule["visible"]))
    return shapes


def _is_address(name: str, pattern: str) -> bool:
    return bool(_ADDRESSES.fullmatch(name)) or pattern.startswith("(https?://")


def _secret_group(rule: dict[str, Any], regex: str) -> int:
    if rule["betterleaks_secret_group"]:
        return int(rule["betterleaks_secret_group"])
    # In a few rules the groups only serve a repeat or a choice, and the whole match is the secret.
    whole = rule["id"].endswith(("jwt-base64", "microsoft-teams-webhook"))
    return 0 if whole else min(1, int(_compiled(regex).groups))
