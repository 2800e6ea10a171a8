"""Kubernetes' times are whole seconds. A claim's edges must not cut the last second's lines off."""

import pytest

from officer_operator.api.pods import Pod
from officer_operator.controller.records import ClaimRecord
from tests.support.transcripts import iso

SECOND = 1_800_000_000_000


def record(now, before=None, **spec):
    metadata = {"name": "claim", "uid": "uid", "creationTimestamp": iso(SECOND - 60_000)}
    essentials = {"officerRef": {"name": "release"}, "itemID": 1, "instanceRef": {"name": "agent"}}
    return ClaimRecord.from_api({"metadata": metadata, "spec": essentials | spec}, now, before)


@pytest.mark.parametrize(
    ("given", "seen", "ended"),
    [(0, 700, 701), (0, 1400, 1000), (0, 60_000, 1), (250, 700, 251), (5000, 700, 5001)],
)
def test_an_end_in_whole_seconds_covers_what_came_before_it_was_seen(given, seen, ended):
    first = record(SECOND + seen, record(SECOND - 1), endedAt=iso(SECOND + given))
    assert first.ended == SECOND + ended
    assert record(SECOND + 90_000, first, endedAt=iso(SECOND + given)).ended == first.ended


@pytest.mark.parametrize(
    ("given", "seen", "taken_until", "began"),
    [(0, 700, 0, 450), (0, 700, 600, 601), (0, 100, 0, 0), (0, 60_000, 600, 0), (20, 700, 600, 20)],
)
def test_a_start_in_whole_seconds_leaves_the_claim_before_what_it_has_taken(given, seen, taken_until, began):
    claim = record(SECOND + seen, claimedAt=iso(SECOND + given))
    claim.refine_start(SECOND + seen, taken_until and SECOND + taken_until)
    assert claim.began == SECOND + began


@pytest.mark.parametrize(
    ("policy", "exit_codes", "stopping"),
    [
        ("Never", [1], True),
        ("OnFailure", [0, 0], True),
        ("OnFailure", [1], False),
        ("Always", [0], False),
        ("Never", [0, None], False),
        ("Never", [], False),
    ],
)
def test_a_pod_is_stopping_once_only_its_sidecars_are_left(policy, exit_codes, stopping):
    metadata = {"name": "job", "namespace": "team", "uid": "uid", "creationTimestamp": iso(SECOND)}
    states = [{"running": {}} if code is None else {"terminated": {"exitCode": code}} for code in exit_codes]
    status = {"phase": "Running", "containerStatuses": [{"state": state} for state in states]}
    pod = Pod.from_api({"metadata": metadata, "spec": {"restartPolicy": policy}, "status": status})
    assert pod.stopping == stopping
