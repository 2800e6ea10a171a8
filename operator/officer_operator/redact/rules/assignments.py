"""Values that their name gives away: `password: x`, `--token x`, `<secret>x</secret>`, `KEY=x`."""

import re
from collections.abc import Iterator

from officer_operator.redact.findings import Span
from officer_operator.redact.rules.literals import (
    Literal,
    literal_at,
    may_be_secret,
    run_before,
    whole_value_end,
)
from officer_operator.redact.rules.names import CREDENTIAL_WORD, QUALIFIER, Hint, hint
from officer_operator.redact.rules.rule import Rule
from officer_operator.redact.words import looks_generated, looks_random

_QUOTE = rb"""(?:\\{0,7}["'`])"""
_PARTS = {
    b"word": CREDENTIAL_WORD,
    b"name": CREDENTIAL_WORD + rb"(?:s|value|data)?(?:[_.0-9A-Z-][\w.-]{0,31})?",
    b"strong": rb"%b%b*" % (CREDENTIAL_WORD.replace(b"|key|", rb"|[\w.-]key|"), QUALIFIER),
    b"quote": _QUOTE,
    b"is": rb"\**%b?\]?[ \t]*(?:=>|[:?]?=|:)(?:\*\* )?[ \t]*" % _QUOTE,
    b"gap": rb"""[*`"']{0,2}(?: (?:is|was|to):?| *\|)?[ \t]+""",
    b"ink": rb"[^\s\xff]",
}
# Most mentions of a key or token assign nothing, so a trigger also asks for the start of a value.
_TRIGGERS = [
    rb"%(strong)b%(is)b(?:%(ink)b{6}|%(quote)b[^\n\xff]{6}|&?[sS]tr\w* ?=|[|>])",
    rb"%(name)b(?:%(is)b|%(gap)b)%(quote)b?[\w+/=.~-]{16}",
    rb"%(name)b%(quote)b?[\s,\d+\xe2\x86\x92]+%(quote)b?(?i:value|content)%(quote)b? ?[:=]",
    rb"%(name)b(?:>[^<\n\xff]{6}|(?:\(|%(quote)b, ?)%(quote)b%(ink)b{6})",
    rb"(?i:pass(?:word|wd|phrase|code)|pwd|secret)%(gap)b[^\s\d\xff]{0,16}[\d@!#$%%^+]",
    rb"--[\w-]*%(word)b(?:-[\w-]*)? +(?:%(ink)b{6}|%(quote)b)",
]
_TRIGGER = b"|".join(_TRIGGERS) % _PARTS
_LOOK_BACK = 160
_LAST_WORDS = 4
_LOOK_AHEAD = 24
"""How far into its value a trigger can end."""
_CREDENTIAL_WORD = re.compile(CREDENTIAL_WORD.replace(b"(?i:", b"(?:"))  # far faster on lowered text
_NAME = re.compile(rb"[\w.-]*+")
_LINK = re.compile(
    rb"""(?x) (?P<rest>[\w.-]{0,40}+)
    (?: %(quote)b? [\s,\d+\xe2\x86\x92]{1,60}+ %(quote)b? (?i:value|content) %(quote)b? [ ]?[:=][ ]?
      | (?P<assign> [*]{0,2} %(quote)b? \]? [ \t]{0,60}+
            (?: :[ ]?&?[sS]tr(?:ing)?[ ]?= | => | [:?]?=(?!=) | :(?!:) ) (?:\*\*[ ])?
            (?: [ ][|>][-+]?\r?\n[ \t]{1,40}+ | [ \t]{0,60}+ ) )
      | (?P<tag> > (?=[^<\n]{1,1024}+</) )
      | (?P<loose> (?: \( | %(quote)b,[ ]? ) (?=%(quote)b)
                 | [*`"']{0,2} (?:[ ](?:is|was|to):?|[ ]{0,60}+\|)? [ \t]{1,60}+ )
    )"""
    % _PARTS
)
_CODE = re.compile(
    rb"[&*!]*+(?>(?:[A-Za-z_]\w*+(?:\??\.|::|->))*)(?:[A-Za-z_]\w*+)?(?:!?[(\[<{]|$)|[-+]?[\d._,]++[kKmM]?$"
)
_PLAIN_KEY = re.compile(rb"[\w+/=.~-]{16,}+")
_LINE_END = re.compile(rb"[ \t]*+(?:\r?\n|\\n|\0|#|\Z)")
_ANOTHER_CREDENTIAL = re.compile(
    rb"[A-Za-z_.]*%b(?:s|_[a-z_]+)?|[\w.]*(?:Private|Public)Key\w*" % CREDENTIAL_WORD
)
# What follows "password:" in code and in prose: a variable's name, a type or a state.
_ABOUT_A_SECRET = re.compile(
    rb"[A-Z]+(?:_[A-Z]+)+"
    rb"|(?i:password|secret|string|number|boolean|object|unknown|required|optional|include|same-origin|enabled"
    rb"|disabled|default|missing|invalid|expired|hidden|present|provided|correct|incorrect|changed|updated"
    rb"|created|configured|bearer|inherit)"
)


def _named_values(data: bytes, at: int) -> Iterator[Span]:
    start = max(0, at - _LOOK_BACK)
    for word in list(_CREDENTIAL_WORD.finditer(data[start:at].lower()))[-_LAST_WORDS:]:
        if not (link := _LINK.match(data, start + word.end())) or link.end() + _LOOK_AHEAD < at:
            continue
        name = run_before(_NAME, data, link.end("rest"), 80)
        if hint(name) < Hint.WEAK:
            continue
        value = literal_at(data, link.end())
        if data.endswith((b"?", b"&"), 0, link.end("rest") - len(name)) and not value.quoted:
            value = value._replace(text=re.split(rb"[&#]", value.text, maxsplit=1)[0])
        if _is_secret(name, link, value):
            yield value.start, whole_value_end(data, value.start, value.end)


def _is_secret(name: bytes, link: re.Match[bytes], value: Literal) -> bool:
    kind, text, flag = hint(name), value.text, name.startswith(b"--")
    if (kind is Hint.WEAK and not _PLAIN_KEY.fullmatch(text)) or not may_be_secret(text):
        return False
    if _ABOUT_A_SECRET.fullmatch(text) or (kind is Hint.TOKEN and re.fullmatch(rb"[\d_,.]{1,11}", text)):
        return False
    if kind is Hint.WEAK:
        return looks_generated(text) and not _is_code(value)
    if link["loose"] and not flag:
        return name != b"pass" and b" " not in text and not _is_code(value) and _stands_out(text, kind)
    if value.quoted or link["tag"]:
        return _is_quoted_secret(text, kind)
    if flag and text.startswith(b"--"):
        return False
    setting = flag or link["assign"] == b"="
    if setting and not link["loose"] and not name.islower():  # as a shell sets a variable
        return not (_is_code(value) and re.search(rb"[(\[]|^[a-z_]+\.", text))
    if link["assign"] and link["assign"].startswith(b":") and re.fullmatch(rb"[A-Za-z]+_\w+", text):
        return bool(_LINE_END.match(link.string, value.end))  # YAML, where code would go on with a comma
    return _is_bare_secret(value, kind, setting or bool(_LINE_END.match(link.string, value.end)))


def _is_code(value: Literal) -> bool:
    """A name, call or number, unless it is too random to be one."""
    code = None if value.quoted else _CODE.match(value.text)
    if not code:
        return False
    if re.search(rb"[.(\[<{:]", code[0]):
        return not any(_is_scrambled(name) for name in re.findall(rb"\w+", code[0]))
    if re.fullmatch(rb"[a-z]*(?:_+[a-z]{1,12})+|[A-Z]+(?:_[A-Z]+\d*)+", value.text):
        return True
    return not (looks_random(value.text) or _has_digit_or_symbol(value.text))


def _is_scrambled(name: bytes) -> bool:
    """Short names in one letter case, such as `getcwd` and `sha256`, form no words either."""
    return looks_random(name) and (
        len(name) > 15 or (len(name) > 3 and not (name.islower() or name.isupper()))
    )


def _has_digit_or_symbol(text: bytes) -> bool:
    return bool(re.search(rb"[A-Za-z]", text) and re.search(rb"[\d@!#$%^+]", text))


def _stands_out(text: bytes, kind: Hint) -> bool:
    """In prose, only what is no word follows "password" as a password."""
    return (kind is Hint.PASSWORD and _has_digit_or_symbol(text)) or (len(text) >= 16 and looks_random(text))


def _is_quoted_secret(text: bytes, kind: Hint) -> bool:
    if b" " in text:  # a passphrase, unless it is a label or the code between two strings
        label = text[:1].isupper() and text[1:].islower()
        return kind is Hint.PASSWORD and text[:1].isalnum() and not label
    if re.fullmatch(rb"[a-z]+_(?:token|key)", text):  # a field's name
        return False
    return kind is Hint.PASSWORD or not text.isalpha() or len(text) >= 12 or looks_random(text)


def _is_bare_secret(value: Literal, kind: Hint, alone: bool) -> bool:
    """Without quotes a value may be code or prose. `alone` says that no sentence goes on after it."""
    text = value.text
    if _ANOTHER_CREDENTIAL.fullmatch(text):
        return False
    if not _is_code(value):
        return alone or _has_digit_or_symbol(text) or looks_random(text)
    plain_word = text.isalpha() and text.islower() and (kind is Hint.PASSWORD or len(text) >= 12)
    return alone and (text.isdigit() or plain_word)


def _variable(data: bytes, at: int) -> Iterator[Span]:
    """An environment variable whose name says nothing, but whose value is a key."""
    name = run_before(_NAME, data, at - 1, 80)
    if name.isupper() and hint(name) is not Hint.NOT_SECRET:
        value = literal_at(data, at)
        if (
            re.fullmatch(rb"[^\s:,;]{16,}", value.text)
            and may_be_secret(value.text)
            and looks_generated(value.text)
        ):
            yield value.start, whole_value_end(data, value.start, value.end)


_WORDS = re.compile(
    rb"""[ \t]{0,60}+([A-Za-z][\w.-]{0,80}+(?: [\w.-]{1,40}+){0,11})(?=%b|["']|\xe2\x80\xa6)"""
    % _LINE_END.pattern
)
_TYPE_OR_REFERENCE = re.compile(
    rb"\w*(?:Str|String|Bytes|Type|Field|Ref)|Password|Secret|Incomplete|Callable|ClassVar"
    rb"|(?:env|process|os|self|this|config|settings|secrets|vars?|args|opts|options)\..*"
    rb"|(?:[a-z]\w*(?=[A-Z])|[\w.]+\.)%b" % CREDENTIAL_WORD
)
_PROSE = re.compile(
    rb"(?i)(?<!\S)(?:an?|the|is|are|was|not?|of|to|for|from|in|if|or|and|with|your|see|set|used?|must|password"
    rb"|secret|required|optional|missing|string|variable|value)(?![^\s.])"
)


def _worded_password(data: bytes, at: int) -> Iterator[Span]:
    """`DB_PASSWORD: MyDogRex` sets a variable in YAML. Under a lower-case name, such words are mostly code."""
    name = run_before(_NAME, data, at - 2, 80)
    if not (name.isupper() and hint(name) is Hint.PASSWORD and (words := _WORDS.match(data, at))):
        return
    text = words[1]
    if may_be_secret(text) and not (
        _PROSE.search(text)
        or _ABOUT_A_SECRET.fullmatch(text.rstrip(b"."))
        or _TYPE_OR_REFERENCE.fullmatch(text)
    ):
        yield words.span(1)


RULES = [
    Rule("credential", _TRIGGER, _named_values),
    Rule("credential", rb"(?:PASS|PWD|_PW|SECRET)[A-Z0-9_]{0,16}:[ \t]", _worded_password),
    Rule("variable", rb"[A-Z][A-Z0-9_]=", _variable),
]
