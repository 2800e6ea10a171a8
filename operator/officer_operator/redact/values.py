"""Known secrets, found by value in the forms that tools print them in."""

import base64
import functools
import json
import re
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import unquote_to_bytes

from officer_operator.redact.findings import Finding
from officer_operator.redact.prefilter import Batch, Literals
from officer_operator.redact.rules.cuts import CUT, MARK
from officer_operator.redact.rules.literals import may_be_secret, run_end
from officer_operator.redact.rules.names import Hint, hint
from officer_operator.redact.text import encode
from officer_operator.redact.views import decode_text, unescaped, unwrapped
from officer_operator.redact.words import is_path, looks_generated, looks_random

VALUE = "value"
_HEAD = 8
_MAX_DEPTH = 3
_MAX_ENCODED_PARTS = 16
"""Of a file with more parts, only the whole is also sought in encoded form."""

_FIELD = re.compile(
    rb"""(?<![\w.-])([\w.-]++)["']?(?:[ \t]*+[:=][ \t]*+|(?<=password)[ ]|>)"""
    rb"""(?:"((?>(?:[^"\\\n]|\\.)*))"|'([^'\n]*+)'|(?=([^\r\n<]{0,1024}+)))"""
)
_URL_PASSWORD = re.compile(rb"://[^\s/:]{0,256}+:(\S{1,512})@")
_CERTIFICATE = re.compile(rb"(?<=BEGIN CERTIFICATE-----)[\w+/=\s]++")
_WORD = re.compile(rb"[\w+/.~-]{16,}+={0,2}")
_SETTING = re.compile(rb"[A-Za-z]+(?:[-_. ][A-Za-z]+)*(?:[-_.]\d)?|[\d.]{1,5}|v?\d+(?:\.\d+){1,3}")
_BASE64_END = re.compile(rb"[\w+/-]={1,2}(?![\w=])")
_SCHEME = re.compile(rb"(?:[a-z][a-z0-9+]{1,20}://)?")
_STOCK_WORD = re.compile(
    rb"(?i)true|false|null|none|enabled|disabled|required|default|example|test|local|admin|root|user|guest"
    rb"|pass|password|secret|token|basic|bearer|postgres(?:ql)?|mysql|mariadb|redis|mongo(?:db)?|rabbitmq"
    rb"|minio|elastic|grafana"
)


def _is_trivial(value: bytes) -> bool:
    """Whether it is no secret even as a password, and stands all over a transcript: `a`, `true`, `postgres`."""
    return len(value) < 4 or bool(_STOCK_WORD.fullmatch(value))


def _is_ordinary(value: bytes) -> bool:
    """Whether it reads as a setting, if no name says otherwise: `5432`, `us-east-1`, but not `SwordFish`."""
    if len(value) < 6:
        return True
    return (
        len(value) <= 12
        and (value.isupper() or value[1:] == value[1:].lower())
        and bool(_SETTING.fullmatch(value))
        and not (re.search(rb"[A-Za-z]{2}", value) and looks_random(value))
    )


def _parts(value: bytes, depth: int = 0) -> Iterator[tuple[bytes, bool]]:
    """The secrets inside a file, URL or connection string, which a program may print on their own.

    With each, whether its place says that it is a password.
    """
    for match in _URL_PASSWORD.finditer(value):
        yield from ((match[1], True), (unquote_to_bytes(match[1]), True))
    for match in _FIELD.finditer(value):
        if (kind := hint(match[1])) >= Hint.TOKEN:
            field = match[match.lastindex or 0].strip()
            first = re.split(rb"[;&\s]", field)[0] if match[4] else field
            for part in filter(may_be_secret, (field, first, unescaped(field).data)):
                yield part, kind is Hint.PASSWORD
    for word in _WORD.findall(value):
        if (
            looks_random(word)
            and not is_path(word)
            and (b"." not in word or looks_generated(max(word.split(b"."), key=len)))
        ):
            yield word, False
        if (
            depth < _MAX_DEPTH
            and re.fullmatch(rb"[A-Za-z0-9+/]+=*", word)
            and (text := decode_text(word).strip())
        ):
            yield from ((text, False), *_parts(text, depth + 1))
    for line in map(bytes.strip, value.splitlines()):
        if login := re.fullmatch(rb"(?:[^\s:]++:){1,4}(?!//)([^\s:]++)", line):  # user:password, or .pgpass
            if may_be_secret(login[1]):
                yield login[1], line.count(b":") == 4
        elif not re.search(rb"""[:={}<>\[\]"]|^[#-]""", line) and not is_path(line):
            yield line, False


def _forms(secret: bytes) -> Iterator[bytes]:
    """Other escapes are taken off the text instead, as each tool has its own."""
    yield secret
    yield _collapsed(secret)
    yield secret.replace(b" ", b"+")
    yield encode(json.dumps(secret.decode(errors="replace"), ensure_ascii=False)[1:-1])
    yield secret.replace(b"<", b"&lt;").replace(b">", b"&gt;")
    if len(secret) < 6:
        return
    yield secret.hex().encode()
    for offset in range(3):
        # Only the characters that no neighbouring byte has a share in.
        first, last = -(-offset * 4 // 3), (offset + len(secret)) * 4 // 3
        for encoder in (base64.b64encode, base64.urlsafe_b64encode):
            yield encoder(bytes(offset) + secret)[first:last]


def _collapsed(secret: bytes) -> bytes:
    """As it stands in a tool call's target, or after an unquoted `echo`."""
    return encode(" ".join(secret.decode(errors="replace").split()))


def _forms_of_value(value: bytes, is_harmless: Callable[[bytes], bool]) -> set[bytes]:
    parts = {
        part
        for part, is_password in _parts(_CERTIFICATE.sub(b"", value))
        if not (_is_trivial if is_password else is_harmless)(part)
    }
    encodable = parts if len(parts) <= _MAX_ENCODED_PARTS else set()
    whole = () if is_harmless(value) else (value,)
    forms = parts.union(map(_collapsed, parts), *map(_forms, [*whole, *encodable]))
    return {form for form in forms if not _is_trivial(form)}  # collapsing can leave next to nothing


class KnownValues:
    def __init__(self, values: Iterable[str], credentials: Iterable[str]) -> None:
        self._values, self._credentials = list(values), list(credentials)

    def __bool__(self) -> bool:
        return bool(self._values or self._credentials)

    @functools.cached_property
    def _index(self) -> tuple[Literals, list[list[bytes]]] | None:
        """A filter of short anchors, and the forms that each anchor belongs to. Built at the first text."""
        values, credentials = (
            [encode(text).replace(b"\0", b"").removeprefix(b"\xef\xbb\xbf").strip() for text in texts]
            for texts in (self._values, self._credentials)
        )
        forms = {form for value in credentials for form in _forms_of_value(value, _is_trivial)}
        forms.update(form for value in values for form in _forms_of_value(value, _is_ordinary))
        anchored: dict[bytes, list[bytes]] = {}
        for form in forms:
            # A line wrap may break one of the two, but not both.
            start = len(_head(form)) - _HEAD if len(form) >= len(_head(form)) + _HEAD else 0
            size = min(_HEAD, len(form) // 2) if len(form) >= 8 else len(form)
            for anchor in {form[start : start + size], form[start + size : start + 2 * size]} - {b""}:
                anchored.setdefault(anchor, []).append(form)
        return (Literals(list(anchored)), list(anchored.values())) if anchored else None

    def find(self, batch: Batch) -> dict[int, list[Finding]]:
        if not self._index:
            return {}
        anchors, anchored = self._index
        found = {}
        for index, hits in anchors.scan(batch).items():
            data = batch.texts[index]
            forms = sorted({form for anchor in {anchor for anchor, _ in hits} for form in anchored[anchor]})
            found[index] = list(_occurrences(data, forms))
            if b"\n" in data:
                view = unwrapped(data)
                found[index] += view.locate(list(_occurrences(view.data, forms)))
        return found


def _head(form: bytes) -> bytes:
    return form[: run_end(_SCHEME, form, 0, len(form)) + _HEAD]


def _occurrences(data: bytes, forms: list[bytes]) -> Iterator[Finding]:
    for form in forms:
        start = data.find(form)
        while start >= 0:
            end = run_end(_BASE64_END, data, start + len(form), len(data))
            yield Finding(start, end, VALUE)
            start = data.find(form, end)
        if b"\n" not in form:
            yield from _cut_heads(data, form)


def _cut_heads(data: bytes, form: bytes) -> Iterator[Finding]:
    """From a secret's first bytes to a cut that comes before its end.

    What lies between is not compared. If it were, a reader could guess the secret byte by byte.
    """
    head = _head(form)
    start = data.find(head)
    while start >= 0 and (cut := data.find(MARK, start + len(head))) >= 0:
        start = data.find(head, max(start, cut - len(form) + 1), cut)
        if start >= 0:
            yield Finding(start, cut, CUT)
        start = data.find(head, cut)
