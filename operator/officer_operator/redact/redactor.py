"""Runs the steps of redaction in order."""

import base64
import functools
import re
from collections.abc import Iterable, Sequence
from typing import Any

from officer_operator.redact.findings import Finding, Redaction, mask
from officer_operator.redact.patterns import Pattern, compile_pattern
from officer_operator.redact.text import encode

_TOKEN = rb"\b(?:gh[pousr]_|github_pat_|glpat-|sk-|AKIA|ASIA|xox[abprs]-)[\w-]{16,}"


@functools.cache
def _scanner() -> Any:
    from kingfisher_sdk import Scanner

    return Scanner()


def warm_up() -> None:
    """Loads the rules now rather than at the first text."""
    _scanner()


class Redactor:
    def __init__(
        self, values: Iterable[str] = (), patterns: Iterable[Pattern] = (), credentials: Iterable[str] = ()
    ) -> None:
        known = [value for value in values if len(value) >= 8] + list(credentials)
        plain = [encode(value.strip()) for value in known if value.strip()]
        self._values = plain + [base64.b64encode(value) for value in plain]
        self._patterns = [(name, compile_pattern(regex)) for name, regex in patterns]

    def redact(self, text: str) -> str:
        return self.inspect(text).text

    def redact_all(self, texts: Sequence[str]) -> list[str]:
        return [self.redact(text) for text in texts]

    def inspect(self, text: str) -> Redaction:
        """The redacted text, with the rule and place of each marker put into it."""
        data = encode(text)
        found = [Finding(*m.span(), "value") for v in self._values for m in re.finditer(re.escape(v), data)]
        found += [Finding(*m.span(), "token") for m in re.finditer(_TOKEN, data)]
        for hit in _scanner().scan(data):
            found.append(Finding(hit.location["start_offset"], hit.location["end_offset"], hit.rule_id))
        data, placed = mask(data, found)
        found = [Finding(*m.span(), name) for name, regex in self._patterns for m in regex.finditer(data)]
        data, placed = mask(data, found, placed)
        return Redaction(data.decode(errors="replace"), placed)
