"""Turns texts and what a person types into words for SQLite's full-text index."""

import re

from officer_operator.errors import OfficerError

MAX_QUERY_CHARACTERS = 500
LEAST_PREFIX = 3
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
"""Thai, kana and Han, which have no spaces between words: each character is indexed as one."""

COLOUR = re.compile(r"\x1b\[[0-9;:]{0,40}[mK]")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_TERM = re.compile(r'["“”]([^"“”]*)["“”]?|([^\s"“”]+)')
_WORD = re.compile(r"[^\W_]+")


def searchable(text: str) -> str:
    """What is indexed of a text. Removing an event needs the same words, so a change needs a migration."""
    return _UNSPACED.sub(r" \g<0> ", COLOUR.sub("", text))


class Query:
    """Every term must occur. A term is a word, a "quoted phrase", or a prefix*. Nothing else is syntax."""

    def __init__(self, typed: str) -> None:
        if len(typed) > MAX_QUERY_CHARACTERS:
            raise OfficerError(f"A search is at most {MAX_QUERY_CHARACTERS} characters.")
        phrases, patterns = [], []
        for quoted, bare in _TERM.findall(typed):
            term = searchable(quoted or bare)
            if not (words := _WORD.findall(term)):
                continue
            prefix = bare.endswith("*")
            if prefix and len(words[-1]) < LEAST_PREFIX:
                raise OfficerError(f"A * needs at least {LEAST_PREFIX} letters before it.")
            phrases.append('"{}"{}'.format(term.replace("\0", " "), "*" * prefix))
            edge = rf"[^\W_{UNSPACED}]"
            start = "" if _UNSPACED.match(words[0]) else f"(?<!{edge})"
            end = "" if prefix or _UNSPACED.match(words[-1]) else f"(?!{edge})"
            patterns.append(start + r"[\W_]{0,8}".join(words) + end)
        self.expression = " AND ".join(phrases)
        self.pattern = re.compile("|".join(patterns), re.IGNORECASE)
