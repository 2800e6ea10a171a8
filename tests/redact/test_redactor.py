"""What holds for any text."""

import re
from concurrent.futures import ThreadPoolExecutor

from hypothesis import given, settings
from hypothesis import strategies as st

from officer_operator.redact import Pattern, Redactor, cut
from tests.support.secrets import Draw, leaks, planted

VALUE = "plum-orchard-lantern"
TOKEN = "ghp_" + Draw(5).chars(36)
redactor = Redactor([VALUE], [Pattern("ticket", "TK-[0-9]+")])

_PIECES = [
    *(piece for plant in planted() for piece in plant.text.partition(plant.secret)),
    *"\n\0\ud800…\"'\\=: é",
    *[VALUE, VALUE[:9], "TK-1", "[redacted:value]", "[redacted:", "\\n", "%3D", "\\u00e9", "\x1b[0m"],
]
texts = st.lists(st.sampled_from(_PIECES) | st.text(max_size=4), max_size=8).map("".join)


@settings(max_examples=400, deadline=None)
@given(st.lists(texts, max_size=5))
def test_a_text_does_not_depend_on_its_neighbours(batch):
    assert redactor.redact_all(batch) == [redactor.redact(text) for text in batch]


@settings(max_examples=400, deadline=None)
@given(texts)
def test_redacted_text_is_storable_and_has_nothing_more_to_mask(text):
    result = redactor.redact(text)
    assert b"\0" not in result.encode() and VALUE not in result
    assert redactor.redact(result) == result


def test_each_marker_names_its_rule():
    result = redactor.redact(f"[redacted:value] \0{TOKEN} TK-1 {VALUE}")
    assert result == "[redacted:value] [redacted:github-pat] [redacted:ticket] [redacted:value]"


def test_nuls_hide_nothing_whether_they_part_words_or_letters():
    assert not leaks(TOKEN, redactor.redact("\0".join(TOKEN)))
    assert redactor.redact("A=b\0PASSWORD=hunter22\0") == "A=bPASSWORD=[redacted:credential]"


def test_a_lone_surrogate_is_replaced():
    assert redactor.redact_all(["a\ud800b", "é"]) == ["a?b", "é"]


def test_threads_can_share_a_redactor():
    batch = [plant.text + "filler " * 2000 for plant in planted()]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(redactor.redact_all, [batch] * 8))
    assert results == [redactor.redact_all(batch)] * 8


@given(st.text(max_size=80), st.integers(40, 120), st.sampled_from([0, 1, 99_990]))
def test_a_cut_fits_and_counts_every_byte(text, limit, missing):
    text = text.replace("\0", "").removesuffix("…")
    result = cut(text, limit, missing)
    assert len(result.encode()) <= limit
    if missing or len(text.encode()) > limit:
        kept, count = re.fullmatch(r"(.*)… \[truncated (\d+) bytes\]", result, re.DOTALL).groups()
        assert text.startswith(kept)
        assert len(kept.encode()) + int(count) == len(text.encode()) + missing
    else:
        assert result == text


def test_a_cut_has_one_ellipsis_and_storable_text():
    assert cut("abc…", missing=5) == "abc… [truncated 5 bytes]"
    assert cut("a\0\ud800") == "a?"
    assert cut("x" * 8192) == "x" * 8192 != cut("x" * 8193)[:8192]
