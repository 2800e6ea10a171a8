"""YAML and JSON as Kubernetes reads them, with each key's line.

PyYAML's own loaders differ from kubectl's on dates, `y` and `1:30`, and bound neither depth nor aliases.
"""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import yaml

MAX_DEPTH = 100
MAX_ALIASED = 1_000_000
"""How many values a file's aliases may stand for."""

_WORDS = {
    spelling: value
    for value, words in ((True, "true yes y on"), (False, "false no n off"), (None, "null ~ "))
    for word in words.split(" ")
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(
    r"[-+]?(?:(?P<octal>0[0-7]{1,30})|0|[1-9][0-9]{0,30}|0x[0-9a-fA-F]{1,30}|0o[0-7]{1,30})"
)
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_JSON_SPACE = re.compile(r"\s*")
_TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"


class Unreadable(Exception):
    """Its message quotes none of the text, which may be a Secret's."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


class Fields(dict[str, Any]):
    """A mapping without its nulls, which the API server drops too."""

    __slots__ = ("lines", "repeated")

    def __init__(self, pairs: Iterable[tuple[str, Any]] = ()) -> None:
        self.lines: dict[str, int | None] = {}
        self.repeated: tuple[str, ...] = ()
        for key, value in pairs:
            self.add(key, value, None)

    def add(self, key: str, value: Any, line: int | None) -> None:
        if key in self.lines and key not in self.repeated:
            self.repeated += (key,)
        self.lines[key] = line
        if value is None:
            self.pop(key, None)
        else:
            self[key] = value


def documents(text: str) -> Iterator[Any]:
    """Each document up to the first that raises Unreadable."""
    if text.lstrip().startswith(("{", "[")):
        try:
            return iter(list(_json_values(text)))
        except RecursionError:
            raise Unreadable(_TOO_DEEP) from None
        except ValueError:
            pass  # YAML in flow style, or broken as both
    return _YamlReader(text).documents()


def _json_values(text: str) -> Iterator[Any]:
    """One after another, as jq prints them."""
    decoder = json.JSONDecoder(object_pairs_hook=Fields, parse_float=_number)
    text, end = text.rstrip(), 0
    while end < len(text):
        space = _JSON_SPACE.match(text, end)
        value, end = decoder.raw_decode(text, space.end() if space else end)
        level = [value]
        for _ in range(MAX_DEPTH + 2):
            level = [child for found in level for child in _children(found)]
        if level:
            raise Unreadable(_TOO_DEEP)
        yield value


def _children(value: Any) -> Iterable[Any]:
    return value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()


class _YamlReader:
    def __init__(self, text: str) -> None:
        self._next = yaml.CBaseLoader(text).get_event
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        """Each one's value, how many values that holds, and how deep."""
        self._values = self._aliased = self._deepest = 0

    def documents(self) -> Iterator[Any]:
        try:
            while event := self._next():
                if type(event) is yaml.DocumentStartEvent:
                    yield self._value(self._next(), 0)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else None
            cause = " ".join(filter(None, (error.problem, error.context)))
            hint = ": indent with spaces, and quote text that starts with @, ` or %" * ("any token" in cause)
            raise Unreadable(cause + hint, line) from None
        except yaml.reader.ReaderError as error:
            raise Unreadable(error.reason) from None

    def _value(self, event: Any, depth: int) -> Any:
        kind, before, deepest_before = type(event), self._values, self._deepest
        self._values += 1
        self._deepest = depth
        value: Any
        if kind is yaml.ScalarEvent:
            value = _plain(event.value) if event.implicit[0] or _is_typed(event.tag) else event.value
        elif kind is yaml.AliasEvent:
            value = self._alias(event)
        elif depth > MAX_DEPTH:
            raise Unreadable(_TOO_DEEP, _line(event))
        elif kind is yaml.MappingStartEvent:
            value = self._mapping(depth + 1)
        else:
            value = []
            while type(item := self._next()) is not yaml.SequenceEndEvent:
                value.append(self._value(item, depth + 1))
        if event.anchor and kind is not yaml.AliasEvent:
            self._anchors[event.anchor] = value, self._values - before, self._deepest - depth
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _mapping(self, depth: int) -> Fields:
        fields, merged = Fields(), []
        while type(event := self._next()) is not yaml.MappingEndEvent:
            key, value = self._value(event, depth), self._value(self._next(), depth)
            if isinstance(key, dict | list):
                raise Unreadable("a key is not text: is this a template that needs rendering?", _line(event))
            if key != "<<":
                fields.add(key if type(key) is str else json.dumps(key), value, _line(event))
                continue
            merged += value if isinstance(value, list) else [value]
            if not all(isinstance(source, Fields) for source in merged):
                raise Unreadable("<< takes a mapping, or a list of them", _line(event))
        for source in merged:
            for key in source.keys() - fields.lines.keys():
                fields.add(key, source[key], source.lines[key])
        return fields

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise Unreadable("an alias has no anchor before it", _line(event))
        value, size, height = self._anchors[event.anchor]
        self._deepest += height
        if self._deepest > MAX_DEPTH:
            raise Unreadable(_TOO_DEEP, _line(event))
        self._values += size
        self._aliased += size
        if self._aliased > MAX_ALIASED:
            raise Unreadable(f"aliases stand for more than {MAX_ALIASED:,} values", _line(event))
        return value


def _plain(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789":
        return text
    digits = text.replace("_", "")
    if integer := _INTEGER.fullmatch(digits):
        return int(digits, 8 if integer["octal"] else 0)
    return _number(digits) if _FLOAT.fullmatch(digits) else text


def _number(digits: str) -> float:
    """kubectl sends 2.0 as 2."""
    return int(number) if (number := float(digits)).is_integer() else number


def _is_typed(tag: str | None) -> bool:
    return tag is not None and tag.removeprefix("tag:yaml.org,2002:") in ("int", "float", "bool", "null")


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
