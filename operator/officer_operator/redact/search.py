"""Finds secrets by value and by shape in a batch of texts, and under their encodings."""

from collections.abc import Iterator, Sequence

from officer_operator.redact import catalogue, views
from officer_operator.redact.findings import Finding
from officer_operator.redact.prefilter import Batch, Hit
from officer_operator.redact.rules import RULES
from officer_operator.redact.values import KnownValues

ENCODED = "encoded"
MAX_LAYERS = 4

_ESCAPED = catalogue.TRIGGERS.index(views.ESCAPED)
_BASE64_TEXT = catalogue.TRIGGERS.index(views.BASE64_TEXT)


def search(texts: Sequence[bytes], known: KnownValues, layers: int = MAX_LAYERS) -> dict[int, list[Finding]]:
    """The findings of each text that has any, under its index. They may overlap.

    A text with escapes or NULs has an entry even without findings.
    """
    batch = Batch(texts)
    found = known.find(batch) if known else {}
    escaped, encoded = [], []
    for index, hits in catalogue.shared().prefilter.scan(batch).items():
        data = texts[index]
        expressions = {expression for expression, _ in hits}
        if findings := [*_by_vendor(data, expressions), *_by_rule(data, hits)]:
            found.setdefault(index, []).extend(findings)
        if layers and _ESCAPED in expressions and (view := views.unescaped(data)).data != data:
            escaped.append((index, view))
            found.setdefault(index, [])
        if layers and _BASE64_TEXT in expressions:
            runs = (views.decoded_run(data, at) for expression, at in hits if expression == _BASE64_TEXT)
            encoded += [(index, *run) for run in runs if run]

    if inner := [view.data for _, view in escaped] + [text for _, _, text in encoded]:
        for position, findings in search(inner, known, layers - 1).items():
            if position < len(escaped):
                index, view = escaped[position]
                found.setdefault(index, []).extend(view.locate(findings))
            elif findings:
                index, span, _ = encoded[position - len(escaped)]
                found.setdefault(index, []).append(Finding(*span, ENCODED))
    return found


def _by_vendor(data: bytes, expressions: set[int]) -> Iterator[Finding]:
    for expression in sorted(expressions):
        if expression >= len(catalogue.TRIGGERS):
            shape = catalogue.shared().shapes[expression - len(catalogue.TRIGGERS)]
            yield from (Finding(*span, shape.name) for span in shape.find(data))


def _by_rule(data: bytes, hits: list[Hit]) -> Iterator[Finding]:
    current, reached = -1, 0
    for expression, at in sorted(hits):
        if expression >= len(RULES):
            return
        if expression == current and at <= reached:
            continue  # inside what this rule has masked
        rule = RULES[expression]
        current, reached = expression, len(data) if rule.once else 0
        for start, end in rule.read(data, at):
            reached = max(reached, end)
            yield Finding(start, end, rule.name)
