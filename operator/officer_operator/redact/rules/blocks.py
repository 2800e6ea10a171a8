"""Secrets that take whole lines: PEM, base64, and the data of a Kubernetes Secret."""

import re
from collections.abc import Iterator
from itertools import pairwise

from officer_operator.redact.findings import Span
from officer_operator.redact.rules.literals import literal_at, run_before, run_end
from officer_operator.redact.rules.rule import Rule, following
from officer_operator.redact.views import decode_text
from officer_operator.redact.words import is_path, is_placeholder, looks_generated, looks_random

# What a listing, a diff or a quote puts in front of a line.
_MARGIN = rb"[ \t]*+(?:\d++(?:[\t:|]|\xe2\x86\x92))?(?:[-+>#][ \t]|-)?[ \t]*+"
_BREAK = rb"(?:\r?\n|(?:\\+r)?\\+n)"
_LINE_OVER = rb"(?=[ \t]*+(?:[\r\n\"']|\\+[rn]|\xe2\x80\xa6|\Z))"
_BASE64 = rb"[A-Za-z0-9+/=]"

_ARMOUR = re.compile(rb"----[- ](?:END|BEGIN) ")
_FIFTH_DASH = re.compile(rb"-")
_RUN = re.compile(_BASE64 + rb"{16,}+")
_BODY_LINES = re.compile(rb"(?>(?:%b++%b%b++%b)+)" % (_BREAK, _MARGIN, _BASE64, _LINE_OVER))
_LAST_LINE = re.compile(rb"%b%b%b++%b" % (_BREAK, _MARGIN, _BASE64, _LINE_OVER))
_CUT_LINE = re.compile(rb"[^\xe2]{0,80}(?:\xe2\x86\x92[^\xe2]{0,20})?(?=\xe2\x80\xa6)")
_PADDING = re.compile(rb"(?>(?:\s|\\+[rn])*)")
_PADDING_REVERSED = re.compile(rb"(?>(?:\s|[rn]\\+)*)")
_MAX_GAP = 200


def _pem_body(data: bytes, at: int) -> Iterator[Span]:
    """Through END, or as far as the key goes. Code that only names the armour has no body."""
    at = run_end(_FIFTH_DASH, data, at, at + 1)
    armour = _ARMOUR.search(data, at)
    stop = armour.start() if armour else len(data)
    start = run_end(_PADDING, data, at, stop)
    end = run_end(_BODY_LINES, data, at, stop)
    for run in _RUN.finditer(data, end, stop):
        if run.start() - end > _MAX_GAP:
            break
        if looks_random(run[0]) or (end > at and len(run[0]) >= 60):
            end = run.end()
    if end == at:
        return
    if armour and b"END" in armour[0] and stop - end <= _MAX_GAP:
        end = stop - len(run_before(_PADDING_REVERSED, data, stop, stop - end))
    elif rest := _LAST_LINE.match(data, end, stop) or _CUT_LINE.match(data, end, stop):
        end = rest.end()
    yield start, end


_BASE64_LINE = re.compile(rb"%b([\w+/-]{32,}+={0,2})(?:\r?$|\xe2\x80\xa6)" % _MARGIN, re.MULTILINE)
_FULL_LINE = re.compile(rb"\r?\n%b[A-Za-z0-9+/]{40,}+={0,2}%b" % (_MARGIN, _LINE_OVER))
_SHORT_LINE = re.compile(rb"\r?\n%b(%b++)%b" % (_MARGIN, _BASE64, _LINE_OVER))
_NO_KEY = re.compile(rb"(?i)(?:0x)?[0-9a-f-]+|sha\d+-.*|(?-i:[a-z]+_[A-Za-z0-9]{1,32})")


def _base64_lines(data: bytes, at: int) -> Iterator[Span]:
    """A line that is one random word, with the lines that it wraps onto."""
    line = _BASE64_LINE.match(data, data.rfind(b"\n", 0, at - 1) + 1)
    if not line:
        return
    word = line[1]
    if _NO_KEY.fullmatch(word) or _is_generated_name(word) or is_path(word) or not looks_random(word):
        return
    end = line.end(1)
    while not data.endswith(b"=", 0, end) and (more := _FULL_LINE.match(data, end)):
        end = more.end()
    last = None if data.endswith(b"=", 0, end) else _SHORT_LINE.match(data, end)
    if last and (last[1].endswith(b"=") or looks_random(last[1])):
        end = last.end()
    yield line.start(1), end


def _is_generated_name(word: bytes) -> bool:
    """Such as a pod's or a temporary folder's, which have little of one letter case."""
    return b"-" in word and 8 * min(len(re.findall(case, word)) for case in (rb"[a-z]", rb"[A-Z]")) < len(
        word
    )


_DOCUMENT = re.compile(rb"^---|^[ \t]*+- apiVersion:", re.MULTILINE)
_SECRET_KIND = re.compile(rb"""kind"?: ?["']?Secret\b""")
_YAML_DATA = re.compile(
    rb"^(?:[ ]*+\d++(?:\t|\xe2\x86\x92)|[-+])?([ ]*+)(?:data|stringData):[ \t]*+(?:&\w++[ \t]*+)?(?:#.*+)?\r?$",
    re.M,
)
_YAML_ENTRY = re.compile(
    rb"\r?\n(?:[ ]*+\d++(?:\t|\xe2\x86\x92)|[-+])?([ ]*+)((?:#[ ]*+)?[\"']?[\w.-]++[\"']?:[ ]++)?([^\r\n]*+)"
)
_JSON_DATA = re.compile(rb'(?<![\w.-])(?:data|stringData)"?: ?\{')
_JSON_ENTRY = re.compile(
    rb"""\s*+["']?[\w.-]++["']?: ?(?:"((?>(?:[^"\\]|\\.)*))"?|'([^']*+)'?|([\w+/=][^\s,}]*+)),?"""
)
"""Also of YAML in braces."""


def _secret_data(data: bytes, _at: int) -> Iterator[Span]:
    """Every value in the text's Secret manifests. kubectl prints `data` before `kind`."""
    edges = [0, *(match.start() for match in _DOCUMENT.finditer(data)), len(data)]
    for start, stop in pairwise(edges):
        if _SECRET_KIND.search(data, start, stop):
            spans = [*_yaml_values(data, start, stop), *_json_values(data, start, stop)]
            yield from (
                span for span in spans if span[1] - span[0] >= 4 and not is_placeholder(data[slice(*span)])
            )


_BEFORE_DATA = rb"""apiVersion"?: ?"?v1[\s\d",+\xe2\x86\x92-]{1,40}data"?:"""
_NEXT_OBJECT = re.compile(rb'(kind)"?:|apiVersion|\n---')
_WHOLE_BASE64 = re.compile(rb"(?>(?:[A-Za-z0-9+/]{4})*)(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")


def _data_without_kind(data: bytes, _at: int) -> Iterator[Span]:
    """A manifest that is cut before its `kind` may be a ConfigMap, so only base64 is masked."""
    for opening in re.finditer(_BEFORE_DATA, data):
        after = _NEXT_OBJECT.search(data, opening.end())
        if not (after and after[1]):
            at, stop = opening.start(), after.start() if after else len(data)
            spans = [*_yaml_values(data, at, stop), *_json_values(data, at, stop)]
            yield from (span for span in spans if _is_encoded(data[slice(*span)]))


def _is_encoded(value: bytes) -> bool:
    if not _WHOLE_BASE64.fullmatch(value):
        return False
    text = decode_text(value).decode().strip()
    return (
        value.endswith(b"=")
        or (bool(text) and text.replace("\n", "").isprintable())
        or looks_generated(value)
    )


def _yaml_values(data: bytes, at: int, stop: int) -> Iterator[Span]:
    while section := _YAML_DATA.search(data, at, stop):
        at = section.end()
        while entry := _YAML_ENTRY.match(data, at, stop):
            indent, key, text = entry[1], entry[2] or b"", entry[3]
            if len(indent) > len(section[1]) or key.startswith(b"#"):
                value = literal_at(data, entry.start(3))
                yield (
                    (value.start, entry.end() - text.endswith((b'"', b"'")))
                    if value.quoted
                    else entry.span(3)
                )
            elif key or text.strip()[:1] not in (b"", b"#"):  # a blank line or a comment ends nothing
                break
            at = entry.end()


def _json_values(data: bytes, at: int, stop: int) -> Iterator[Span]:
    while section := _JSON_DATA.search(data, at, stop):
        at = section.end()
        while entry := _JSON_ENTRY.match(data, at, stop):
            yield entry.span(entry.lastindex or 0)
            at = entry.end()


RULES = [
    Rule("pem", rb"----[- ]BEGIN [A-Z0-9 ]{1,60}----", _pem_body),
    following(
        "kubeconfig", rb"client-(?:key|certificate)-data", rb"""["']?[:=][ ]{0,9}+["']?([\w+/=]{8,512}+)"""
    ),
    Rule("kubernetes-secret", _SECRET_KIND.pattern, _secret_data, once=True),
    Rule("kubernetes-secret", _BEFORE_DATA, _data_without_kind, once=True),
    Rule("base64", rb"[\w+/=-]{31}[\w+/=\r-]\n", _base64_lines),
]
