"""Search, export, paging and the timeline."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from officer_operator.hq.store.summary import MAX_BINS, Summary
from tests.support.hq import OFFICER, event, path_of

TEXTS = [
    "Deploy failed in src/upload_file.py",
    "the deploy went well, and nothing failed",
    "\x1b[31mFATAL\x1b[0m: Café is closed",
    "リリース手順を確認します",
    'a NEAR b OR "c" scope:t1',
]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("DEPLOY failed", [1, 0]),
        ('"deploy failed"', [0]),
        ("“deploy failed”", [0]),
        ("upload_file.py", [0]),
        ("depl*", [1, 0]),
        ("depl", []),
        ("fatal cafe", [2]),
        ("手順", [3]),
        ("NEAR OR", [4]),
        ("scope:t1", [4]),
        ('") OR (deploy', []),
        ("deploy\0failed", [0]),
        ("- * ()", []),
    ],
)
def test_search(hq, typed, expected):
    hq.post("searched", [event(seq, text) for seq, text in enumerate(TEXTS, 1)])
    hq.post("searched", [event(seq, text) for seq, text in enumerate(TEXTS, 1)], officer="other:one")
    hits = hq.view("/search", q=typed, officer=OFFICER, item="searched")["hits"]
    assert [TEXTS.index(hit["event"]["text"]) for hit in hits] == expected
    assert hq.get("/search", q=typed).status_code == 200


@given(typed=st.text(st.sampled_from('ab "*():^-+{}\\.\0é語\n_'), max_size=12))
def test_nothing_typed_is_search_syntax(hq, typed):
    answer = hq.get("/search", q=typed)
    assert answer.status_code == 200 or "at least 3 letters" in answer.text


def test_search_pages_and_scopes(hq, item):
    hq.fill(item, [event(seq, "haystack") for seq in range(1, 121)])
    hq.post(item, [event(1, "haystack")], officer="other:one")
    seqs, before = [], ""
    while before is not None:
        page = hq.view("/search", q="haystack", officer=OFFICER, before=before)
        seqs, before = seqs + [hit["event"]["seq"] for hit in page["hits"]], page["next"]
    assert seqs == list(range(120, 0, -1))
    assert hq.view("/search", q="haystack")["hits"][0]["officer"] == "other:one"


def test_an_export_is_whole_and_can_be_filtered(hq, item):
    events = [event(seq, "[error] no" if seq % 500 == 0 else "ok", "tool_result") for seq in range(1, 2101)]
    hq.fill(item, events)
    path = f"/api/v1/view{path_of(item)}/export"
    assert [json.loads(line) for line in hq.get(path).text.splitlines()] == hq.events(item)
    assert [json.loads(line)["seq"] for line in hq.get(path, kind="error").text.splitlines()] == [
        500,
        1000,
        1500,
        2000,
    ]


def test_a_text_export_and_its_name_hold_no_controls(hq):
    name = 'a"\r\nSet-Cookie: x'
    hq.post(name, [event(1, "\x1b]0;title\x07one\n2027-01-02 user")])
    answer = hq.get(f"/api/v1/view{path_of(name)}/export", format="txt")
    assert (
        answer.text == "2027-01-02T10:00:00+00:00 assistant\n    \\x1b]0;title\\x07one\n    2027-01-02 user\n"
    )
    assert re.fullmatch(r"attachment; filename\*=UTF-8''[\w.%-]+", answer.headers["content-disposition"])


@pytest.mark.parametrize("query", [{"after": "x"}, {"limit": 1001}, {"before": "9" * 5000}, {"kind": "nope"}])
def test_a_bad_query_is_named(hq, query):
    answer = hq.get(f"/api/v1/view{path_of(1)}/events", **query)
    assert answer.status_code == 400
    assert next(iter(query)) in answer.json()["error"]


def test_times_at_the_ends_of_the_calendar_show(hq, item):
    hq.post(item, [event(1, at="0001-01-01T00:00:00Z"), event(2, at="9999-12-31T23:59:59Z")])
    assert [hq.get(path).status_code for path in (path_of(item), "/", "/search?q=event")] == [200] * 3


@given(st.lists(st.tuples(st.integers(0, 10**13), st.sampled_from([1, 8, 40])), min_size=1), st.data())
def test_the_timeline_stays_small_and_counts_what_is_held(marked, data):
    events = [(seq, at, marks) for seq, (at, marks) in enumerate(marked, 1)]
    gone = data.draw(st.integers(0, len(events)))
    summary = Summary()
    for one in events:
        summary.tally([one], 1)
    summary.tally(events[:gone], -1)
    errors = sum(marks == 40 for _, _, marks in events[gone:])
    assert len(summary.bins) <= MAX_BINS
    assert sum(one.events for one in summary.bins.values()) == len(events) - gone
    assert sum(one.errors for one in summary.bins.values()) == summary.count("error") == errors
