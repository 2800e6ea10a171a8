"""The transcript route, against its contract."""

import json

import pytest

from tests.support.hq import AT, OFFICER, bearer, event, path_of


def test_events_come_back_as_they_were_posted(hq, item):
    texts = ["", "naïve 日本語 🙂", "a\0b", "two\r\nlines", "é" * 4096]
    sent = [event(seq, text, at="2027-01-02T12:00:00.123+02:00") for seq, text in enumerate(texts, 1)]
    assert hq.post(item, sent).json() == {"stored": 5, "last_seq": 5}
    assert hq.events(item) == [
        held | {"at": "2027-01-02T10:00:00.123000Z", "instance": "agent-0"} for held in sent
    ]


def test_a_probe_gives_the_last_seq(hq, item):
    assert hq.post(item, []).json() == {"stored": 0, "last_seq": 0}
    hq.post(item, [event(2**53 - 1)])
    assert hq.post(item, []).json() == {"stored": 0, "last_seq": 2**53 - 1}


def test_old_seqs_are_skipped_for_each_item_whatever_the_instance(hq, item):
    hq.post(item, [event(10), event(20)])
    again = [event(15), event(20, "changed"), event(30)]
    assert hq.post(item, again, instance="agent-1").json() == {"stored": 1, "last_seq": 30}
    assert hq.texts(item) == ["event 10", "event 20", "event 30"]
    assert hq.post(f"{item}-other", again).json()["stored"] == 3
    assert hq.post(item, again, officer="triage:docs").json()["stored"] == 3


def test_a_full_batch_of_escaped_text_fits(hq, item):
    assert hq.post(item, [event(seq, "\x01" * 8192) for seq in range(1, 101)]).json()["stored"] == 100


@pytest.mark.parametrize("name", ["a/b", "50%", "%2F", "a b+c", "{x}", "?q#f", "<b>日本</b>", "...", "0042"])
def test_ids_are_free_text(hq, name):
    hq.post(name, [event(1, name)], officer="odd/officer {1}")
    assert hq.texts(name, officer="odd/officer {1}") == [name]


def batch(*events, **fields):
    return json.dumps({"instance": "agent-0", "events": [event(1), *events]} | fields)


BAD = {
    "not json": (b"{", "truncated"),
    "not utf-8": (batch(event(2, "X")).encode().replace(b"X", b"\xff"), "UTF-8"),
    "deep": (b'{"instance": "a", "events": ' + b"[" * 100_000, "Expected `object`"),
    "unknown field": (batch(extra=1), "unknown field `extra`"),
    "null events": (batch(events=None), "$.events"),
    "no instance": (batch(instance=""), "instance"),
    "too many": (batch(*map(event, range(2, 102))), "limit is 100"),
    "too long": (batch(event(2, "é" * 4096 + "a")), "events[1].text"),
    "repeated seq": (batch(event(1)), "events[1].seq"),
    "huge seq": (batch(event(2**53)), "events[1].seq"),
    "huger seq": (batch(event(2**70)), "events[1].seq"),
    "unknown kind": (batch(event(2, kind="private words")), "Invalid enum value - at `$.events[1].kind`"),
    "no zone": (batch(event(2, at=AT.removesuffix("Z"))), "events[1].at"),
    "before all time": (batch(event(2, at="0001-01-01T00:00:00+05:00")), "events[1].at"),
}


@pytest.mark.parametrize("case", BAD)
def test_a_bad_batch_is_refused_whole_with_its_cause(hq, item, case):
    body, cause = BAD[case]
    answer = hq.http.post(f"/api/v1{path_of(item)}/transcript", content=body, headers=bearer(hq.token()))
    assert answer.status_code == 400
    assert cause in answer.json()["error"]
    assert hq.events(item) == []


def test_an_oversized_body_gets_413(hq, item):
    assert hq.post(item, [event(1, "a" * 6_000_000)]).status_code == 413


def test_only_the_officers_own_token_writes(hq, item):
    bad = [event(0)]  # the credential is checked before the body
    assert hq.http.post(f"/api/v1{path_of(item)}/transcript", json={}).status_code == 401
    assert hq.post(item, bad, token="guess").status_code == 401
    assert hq.post(item, bad, token=hq.password).status_code == 401
    assert hq.post(item, bad, token=hq.token("triage:docs")).status_code == 403
    assert hq.post(item, bad).status_code == 400


def test_metrics_hold_counts_and_no_names(hq, item):
    hq.post(item, [event(1)])
    metrics = hq.http.get("/metrics").text
    assert 'muster_officer_hq_posts_total{code="200"}' in metrics
    assert all(line.startswith(("#", "muster_officer_")) for line in metrics.splitlines())
    assert item not in metrics
    assert OFFICER not in metrics
