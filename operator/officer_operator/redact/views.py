"""A text as it reads without colours, escapes or line wraps, with a way back to the original's places."""

import base64
import functools
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable

from officer_operator.redact.findings import Finding, Span

_INVISIBLE = rb"\xef\xbb\xbf|\xe2\x80[\x8b-\x8d]|\xe2\x81\xa0"
# Only escapes that could hide something from the rules are worth a second look.
ESCAPED = b"|".join(
    [
        rb"[\x00\x1b]|\\(?:x1[bB]|033|e)\[|" + _INVISIBLE,
        rb"\\[nrt](?:[\w+/=.~-]{16}|\+ )",
        rb"""(?:\\["'][:=] ?|[:=] ?\\+["'])[\w+/=.~-]{14}|\\\\\\"|\\"kind\\":""",
        rb'apiVersion(?:: v1\\n|\\":)',
        rb"[\w:]\\/|\\u[0-9a-fA-F]{4}|%[02-7C-Fc-f][0-9A-Fa-f]|&(?:amp|quot|#34|#39);",
    ]
)
# Base64 of ASCII: three characters in each four come from half of the alphabet.
BASE64_TEXT = (
    rb"[^A-Za-z0-9+/](?:[CDI-Za-f][A-HQ-Xg-nw-z0-3][ABEFIJMNQRUVYZcdghklopstwx014589][A-Za-z0-9+/]){3}"
)
_BASE64_TEXT_BYTES = 12
ENCODINGS = (ESCAPED, BASE64_TEXT)

_ESCAPE = re.compile(
    rb"\x1b(?:\[[0-?]{0,64}[ -/]{0,4}[@-~]|\([B0])|\0\0*|"
    + _INVISIBLE
    + rb"|\\(?:x1[bB]|033|e)\[[\d;]{0,64}[mK]"
    rb"""|\\[nrt"'/\\]|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[0-9a-fA-F]{4}|\\u[0-9a-fA-F]{4}|%[0-9A-Fa-f]{2}"""
    rb"|&(?:amp|quot|lt|gt|#34|#39);"
)
_NAMED = {
    rb"\n": b"\n",
    rb"\r": b"\r",
    rb"\t": b"\t",
    b"&amp;": b"&",
    b"&quot;": b'"',
    b"&#34;": b'"',
    b"&#39;": b"'",
    b"&lt;": b"<",
    b"&gt;": b">",
}
_WRAP = re.compile(rb"\r?\n[ \t]*+(?:\d++(?:\t|\xe2\x86\x92)[ \t]*+)?")
_BASE64_RUN = re.compile(rb"[A-Za-z0-9+/]{20,}+={0,2}")


class View:
    """The text with each match of `regex` rewritten."""

    def __init__(self, source: bytes, regex: re.Pattern[bytes], rewrite: Callable[[bytes], bytes]) -> None:
        self._source, self._regex, self._rewrite = source, regex, rewrite
        self.data = regex.sub(lambda match: rewrite(match[0]), source)

    def locate(self, found: list[Finding]) -> list[Finding]:
        """The same findings in the source."""
        if not found:
            return []
        # For each rewrite: where it starts and ends in this view, and how far ahead the source is after it.
        starts, ends, shifts = [], [], [0]
        for match in self._regex.finditer(self._source):
            starts.append(match.start() - shifts[-1])
            ends.append(starts[-1] + len(self._rewrite(match[0])))
            shifts.append(match.end() - ends[-1])
        return [
            Finding(start + shifts[bisect_right(ends, start)], end + shifts[bisect_left(starts, end)], rule)
            for start, end, rule in found
        ]


def unescaped(data: bytes) -> View:
    """Takes off one layer of JSON, URL or HTML escapes, and drops colours, NULs and invisible characters."""
    return View(data, _ESCAPE, _unescape)


@functools.lru_cache(maxsize=512)
def _unescape(escape: bytes) -> bytes:
    if escape in _NAMED:
        return _NAMED[escape]
    if escape.startswith(b"%"):
        return bytes([int(escape[1:], 16)])
    if escape.startswith(rb"\u"):
        return bytes.fromhex(escape.replace(rb"\u", b"").decode()).decode("utf-16-be", "replace").encode()
    return escape[1:] if escape.startswith(b"\\") and len(escape) == 2 else b""


def unwrapped(data: bytes) -> View:
    """Joins the lines, without their indents and line numbers."""
    return View(data, _WRAP, lambda _: b"")


def decoded_run(data: bytes, at: int) -> tuple[Span, bytes] | None:
    """The place and the text of the run of base64 in which BASE64_TEXT has matched."""
    run = _BASE64_RUN.match(data, at - _BASE64_TEXT_BYTES)
    return (run.span(), text) if run and (text := decode_text(run[0])) else None


def decode_text(run: bytes) -> bytes:
    """What a run of base64 characters holds, if that is ASCII."""
    digits = run.rstrip(b"=")
    text = base64.b64decode(digits[: len(digits) - (len(digits) % 4 == 1)] + b"==")
    return text if text.isascii() and b"\0" not in text else b""
