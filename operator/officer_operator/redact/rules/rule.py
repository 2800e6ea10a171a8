"""What a rule is: a trigger, which Hyperscan looks for, and a reader, which starts where a trigger ends.

A reader does a bounded amount of work, or else masks what it read, so the whole stays linear. A trigger
never matches the byte 0xff, which parts the texts of a batch. Readers repeat a group as `(?>(?:…)*)`,
since Python before 3.11.5 gets `(?:…)*+` wrong.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from officer_operator.redact.findings import Span
from officer_operator.redact.rules.literals import whole_value_end
from officer_operator.redact.words import is_placeholder

Reader = Callable[[bytes, int], Iterator[Span]]
Accept = Callable[[bytes], bool]


class Rule(NamedTuple):
    name: str
    trigger: bytes
    read: Reader
    once: bool = False
    """Whether the reader goes through the whole text, so that one trigger is enough."""


def following(name: str, trigger: bytes, regex: bytes, accept: Accept = bool) -> Rule:
    """Masks the first group of an expression that starts where the trigger ends."""
    compiled = re.compile(regex)

    def read(data: bytes, at: int) -> Iterator[Span]:
        if (match := compiled.match(data, at)) and not is_placeholder(match[1]) and accept(match[1]):
            yield match.start(1), whole_value_end(data, *match.span(1))

    return Rule(name, trigger, read)


def anywhere(name: str, trigger: bytes, regex: bytes, accept: Accept = bool) -> Rule:
    """Masks each match in a text that holds the trigger."""
    compiled = re.compile(regex)

    def read(data: bytes, _at: int) -> Iterator[Span]:
        return (match.span() for match in compiled.finditer(data) if accept(match[0]))

    return Rule(name, trigger, read, once=True)
