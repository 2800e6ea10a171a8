"""Redacts JSON one literal at a time. Escapes hide nothing, and every other byte stays as it was.

A literal is judged decoded, first alone and then with what gives it meaning: its key, the flag before it,
or the other lines in its array. Nothing outside its own line counts, so a longer transcript gives a longer
result with the same start.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import Final

import msgspec

from officer_operator.transcript.decoder import parse

Clean = Callable[[list[str]], list[str]]

_MAX_NESTING: Final = 6
_LONGEST_PHRASE: Final = 256
_LITERAL: Final = re.compile(r'("[^"\\]*+(?>(?:\\.[^"\\]*+)*)"?|-?[0-9][0-9.eE+-]{3,})')
_HOLDS_JSON: Final = re.compile(r'\s*+[\[{][\s\[{]*+"')
_FLAG: Final = re.compile(r'"--?[\w-]+"')
_ID_KEY: Final = re.compile(r'"\w*(?:id|Id|ID)"')
_OPAQUE_MEMBER: Final = re.compile(
    r'(?:"\w*(?:id|Id|ID|[sS]ignature|encrypted_content)":"|"\w+":"(?:iVBORw0KGg|/9j/|R0lGOD|UklGR))[\w+/=|-]{32,}"'
)
"""A model's ids and sealed reasoning, and images. Alone, each would pass for a line of a private key,
so they are judged only with their label."""
_MARKER: Final = re.compile(r"\[redacted[:-]([\w.-]+)\]")
_STRING: Final = msgspec.json.Decoder(str)


class _Document:
    """`gaps[i]` is the punctuation before `literals[i]`."""

    def __init__(self, text: str) -> None:
        parts = _LITERAL.split(text)
        self.gaps, self.original = parts[::2], parts[1::2]
        self.literals = self.original

    def labelled(self) -> Iterator[tuple[str, str, str]]:
        """Each literal after its label and the gap. In `{"name": A, "value": B}`, B's label is A."""
        labels = ["", *self.literals]
        if '"value"' in labels:
            for i in range(3, len(labels)):
                if labels[i] == '"value"' and labels[i - 2] in ('"name"', '"key"'):
                    labels[i] = labels[i - 1]
        return zip(labels, self.gaps, self.literals, strict=False)

    def arrays(self) -> Iterator[range]:
        """Where the arrays of several literals are."""
        for start in [i for i, gap in enumerate(self.gaps) if "[" in gap and gap.rstrip().endswith("[")]:
            end = start + 1
            while end < len(self.literals) and self.gaps[end].strip() == ",":
                end += 1
            if end - start > 1:
                yield range(start, end)


class Rewriter:
    """For one transcript. It remembers what it found clean, so a second pass looks only at what changed."""

    def __init__(self, clean: Clean) -> None:
        self._clean = clean
        self._harmless: set[object] = set()
        self._aliases: dict[str, dict[str, int]] = defaultdict(dict)

    def rewrite(self, texts: list[str], nesting: int = 0) -> list[str]:
        if not nesting:
            texts = [self._manifests(text) if '"Secret"' in text else text for text in texts]
        documents = [_Document(text) for text in texts]
        self._alone(documents, nesting)
        self._with_labels(documents)
        self._as_lines(documents)
        return [
            text if document.literals == document.original else self._join(document)
            for text, document in zip(texts, documents, strict=True)
        ]

    def _manifests(self, text: str) -> str:
        """Only its `kind` tells that the values in a Kubernetes Secret are secret, so its line is judged whole."""
        lines = text.split("\n")
        places = [i for i, line in enumerate(lines) if '"Secret"' in line]
        for i, after in zip(places, self._clean([lines[i] for i in places]), strict=True):
            if parse(after) is not None:
                lines[i] = after
        return "\n".join(lines)

    def _alone(self, documents: list[_Document], nesting: int) -> None:
        harmless = self._harmless
        fresh = list(
            {item: 0 for document in documents for item in document.literals if item not in harmless}
        )
        decoded = [_decode(literal) for literal in fresh]
        texts = decoded.copy()
        nested = [i for i, text in enumerate(texts) if _HOLDS_JSON.match(text)]
        if nested and nesting < _MAX_NESTING:
            for i, text in zip(nested, self.rewrite([texts[i] for i in nested], nesting + 1), strict=True):
                texts[i] = text
        cleaned = zip(fresh, decoded, self._clean(texts), strict=True)
        changes = {literal: _encode(after) for literal, before, after in cleaned if after != before}
        harmless.update(literal for literal in fresh if literal not in changes)
        if changes:
            for document in documents:
                document.literals = [
                    changes[item] if item in changes and not _is_opaque(label, gap, item) else item
                    for label, gap, item in document.labelled()
                ]

    def _with_labels(self, documents: list[_Document]) -> None:
        seen = {triple for document in documents for triple in document.labelled()} - self._harmless
        asked = [(triple, opening) for triple in seen if (opening := _opening(*triple))]
        texts = [opening + triple[2] for triple, opening in asked]
        changes = {}
        for (triple, opening), before, after in zip(asked, texts, self._clean(texts), strict=True):
            if after != before and (literal := _literal_in(before, after, opening)) != triple[2]:
                changes[triple] = literal
        self._harmless |= seen - changes.keys()
        if changes:
            for document in documents:
                document.literals = list(map(changes.get, document.labelled(), document.literals))

    def _as_lines(self, documents: list[_Document]) -> None:
        """A patch is an array of lines, and a private key spans many."""
        asked = [
            (document, places, items)
            for document in documents
            for places in document.arrays()
            if (items := tuple(document.literals[places.start : places.stop])) not in self._harmless
        ]
        texts = ["\n".join(map(_decode, items)) for _, _, items in asked]
        for (document, places, items), before, after in zip(asked, texts, self._clean(texts), strict=True):
            if after == before:
                self._harmless.add((*items,))
                continue
            if document.literals is document.original:
                document.literals = document.original.copy()
            kept, marker = set(after.split("\n")), _encode(_new_marker(before, after))
            for place, item in zip(places, items, strict=True):
                if not kept.issuperset(_decode(item).split("\n")):
                    document.literals[place] = marker

    def _join(self, document: _Document) -> str:
        """Keys and ids that differed still differ, or readers would take records for repeats."""
        parts = [""] * (2 * len(document.literals) + 1)
        parts[::2], parts[1::2] = document.gaps, document.literals
        for i, (before, after) in enumerate(zip(document.original, document.literals, strict=True)):
            if before is not after and (
                document.gaps[i + 1].lstrip().startswith(":") or _ID_KEY.fullmatch(document.original[i - 1])
            ):
                known = self._aliases[after]
                if number := known.setdefault(before, len(known)):
                    parts[2 * i + 1] = f'{after[:-1]}#{number + 1}"'
        return "".join(parts)


def decoded(text: str, *, labels: bool, nesting: int = 0) -> Iterator[str]:
    """Every literal as plain text, those of JSON inside a string too."""
    for label, gap, literal in dict.fromkeys(_Document(text).labelled()):
        plain = _decode(literal)
        opening = labels and _opening(label, gap, literal)
        yield f"{opening} {plain}" if opening else plain
        if nesting < _MAX_NESTING and _HOLDS_JSON.match(plain):
            yield from decoded(plain, labels=labels, nesting=nesting + 1)


def new_kinds(before: str, after: str) -> list[str]:
    """The rules whose markers `after` has more of."""
    return list(Counter(_MARKER.findall(after)) - Counter(_MARKER.findall(before)))


def _new_marker(before: str, after: str) -> str:
    return f"[redacted:{next(iter(new_kinds(before, after)), 'secret')}]"


def _is_opaque(label: str, gap: str, literal: str) -> bool:
    return bool(_OPAQUE_MEMBER.fullmatch(label + gap.strip() + literal))


def _opening(label: str, gap: str, literal: str) -> str:
    """What stands before a literal when it is judged with its label. Empty if the label says nothing."""
    gap = gap.strip()
    if len(literal) > _LONGEST_PHRASE and " " in literal:
        return ""
    if gap == ":":
        return f"{label}:"
    return f"{label[1:-1]} " if gap == "," and _FLAG.fullmatch(label) else ""


def _literal_in(before: str, after: str, opening: str) -> str:
    """A rule that took more than the literal's content costs the whole literal."""
    literal = after.removeprefix(opening)
    intact = after.startswith(opening) and parse(literal, _STRING) is not None
    return literal if intact else _encode(_new_marker(before, after))


def _decode(literal: str) -> str:
    """A number, or a string that is cut short or badly escaped, is judged as far as it can be read."""
    if literal[0] != '"':
        return literal
    if "\\" not in literal:
        return literal[1:].removesuffix('"')
    text: str = parse(literal, _STRING) or parse(f'{literal}"', _STRING) or literal[1:].removesuffix('"')
    return text


def _encode(text: str) -> str:
    return msgspec.json.encode(text).decode()
