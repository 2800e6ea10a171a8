import pytest

from officer_operator.errors import OfficerError
from officer_operator.redact import Pattern, PatternError, Redactor, check_pattern
from tests.support.secrets import Draw


def redact(regex, text, name="ticket"):
    return Redactor(patterns=[Pattern(name, regex)]).redact(text)


def test_a_pattern_masks_its_matches():
    assert redact("TK-[0-9]+", "é TK-1, TK-22") == "é [redacted:ticket], [redacted:ticket]"


def test_a_pattern_cannot_spoil_a_built_in_rule_or_its_marker():
    assert redact("ghp|redacted", "ghp_" + Draw(1).chars(36)) == "[redacted:github-pat]"


def test_a_name_cannot_break_its_marker():
    assert redact("x", "x", name="a] b\n") == "[redacted:a-b-]"


def test_a_pattern_over_bytes_splits_no_character():
    assert redact(r"a\C", "aéb") == "[redacted:ticket]b"


def test_anchors_mean_each_text_of_a_batch():
    redactor = Redactor(patterns=[Pattern("n", r"^\d+$")])
    assert redactor.redact_all(["1", "a\n2", "3"]) == ["[redacted:n]", "a\n[redacted:n]", "[redacted:n]"]


def test_thousands_of_matches_of_any_length_and_spacing_are_all_masked():
    draw = Draw(2)
    gaps = [" " * draw.choice([1, 7, 1021, 2047, 5000]) for _ in range(1000)]
    text = "".join(f"{gap}TK-{'7' * draw.choice([1, 900, 6000])}" for gap in gaps)
    assert redact("TK-[0-9]+", text) == "".join(f"{gap}[redacted:ticket]" for gap in gaps)


def test_a_pattern_that_would_backtrack_for_ever_ends():
    assert redact("(a+)+b", "a" * 100_000) == "a" * 100_000


def test_a_pattern_that_never_settles_withholds_the_text():
    assert redact(r"x|\].", "x" + " y" * 50) == "[redacted:text]"


@pytest.mark.parametrize(
    ("regex", "cause"),
    [
        ("(", r"missing \)"),
        ("(?<=a)b", "look-around"),
        (r"(a)\1", "back-references"),
        ("", "empty text"),
        ("a*", "empty text"),
        (r"\pL{30}", "too large"),
    ],
)
def test_a_bad_pattern_is_refused_with_its_cause(regex, cause, capfd):
    with pytest.raises(PatternError, match=cause):
        check_pattern(regex)
    with pytest.raises(OfficerError, match=f"ticket: .*{cause}"):
        redact(regex, "")
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_patterns_anchors_are_a_lines_ends(end):
    redactor = Redactor(patterns=[Pattern("ticket", "^TK-[0-9]+$")])
    lines = ["TK-12", "see TK-13", "TK-14", ""]
    masked = ["[redacted:ticket]", "see TK-13", "[redacted:ticket]", ""]
    assert redactor.redact(end.join(lines)) == end.join(masked)
