"""A tool call's target is one argument without its name, and redaction must not be the worse for it."""

import json

import pytest

from officer_operator.ccd import plain
from officer_operator.forward.render import render
from officer_operator.redact import Pattern, Redactor
from officer_operator.transcript import build
from officer_operator.transcript.events import Line
from tests.support.secrets import HEX, Draw

draw = Draw(3)


def from_a_file(tool, arguments):
    return build.call("id", tool, arguments, whole=False)


def from_a_plain_ccd(tool, arguments):
    [line] = plain.capped([Line(1, events=[build.call("id", tool, arguments, whole=True)])])
    return line.events[0]


def from_a_ccd_that_spaces_its_json(tool, arguments):
    event = from_a_plain_ccd(tool, arguments)
    event.input = json.dumps(arguments, indent=1)[:2048]
    return event


@pytest.fixture(params=[from_a_file, from_a_plain_ccd, from_a_ccd_that_spaces_its_json])
def sent(request):
    return lambda tool, arguments, **rules: render([request.param(tool, arguments)], Redactor(**rules))[0]


@pytest.mark.parametrize("tool", ["login", "Bash"])
@pytest.mark.parametrize(
    "arguments",
    [
        {"user": "bob", "password": "SwordFish"},
        {"password": 'plum  "tiger" \\ rivér\ncloud'},
        {"passphrase": "plum tiger " * 300},
        {"access_token": draw.chars(24), "repo": "a"},
        {"api_key": draw.chars(32, HEX), "all": True, "also": " "},
        {"token": draw.chars(600, HEX)},
        {"authorization": draw.chars(20)},
        {"password": "SwordFish", "rows": ["a long input is cut in the middle"] * 2000},
    ],
    ids=lambda arguments: "-".join(arguments),
)
def test_a_target_is_masked_by_its_arguments_name(sent, tool, arguments):
    before, _, after = sent(tool, arguments).partition("]")
    assert before.startswith(f"{tool}: [redacted:")
    assert not after or after.startswith("…")


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("Bash", {"command": "make  test\nmake", "password": "SwordFish"}, "Bash: make test"),
        ("login", {"password": "SwordFish", "url": "https://example.com"}, "login: https://example.com"),
        ("login", {"host": "db", "password": "SwordFish"}, "login: db"),
        ("weather", {"zone": "CET", "city": ' "Paris",  Île\nde France'}, 'weather: "Paris", Île'),
        ("get", {"key": "user-settings"}, "get: user-settings"),
        ("login", {"password": "$DB_PASSWORD"}, "login: $DB_PASSWORD"),
    ],
)
def test_a_harmless_target_stays(sent, tool, arguments, expected):
    assert sent(tool, arguments) == expected


def test_only_the_secret_in_a_named_target_is_masked(sent):
    assert sent("get", {"cookie": f"lang=en; sid={draw.chars(20)}"}) == "get: lang=en; sid=[redacted:cookie]"


def test_a_pattern_sees_the_arguments_name(sent):
    patterns = [Pattern("badge", r'"badge":"\d+"')]
    assert sent("enter", {"badge": "4711"}, patterns=patterns) == "enter: [redacted:badge]"


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("plum  tiger\triver  cloud", "Bash: unlock '[redacted:value]'"),
        ("plum  tiger\nriver cloud", "Bash: unlock '[redacted:value]"),
    ],
)
def test_a_known_value_is_masked_though_a_target_loses_its_blanks(sent, value, expected):
    assert sent("Bash", {"command": f"unlock '{value}'"}, credentials=[value]) == expected
