import pytest

from officer_operator.controller import pace


def test_a_burst_is_spread_and_a_lull_earns_no_credit(monkeypatch):
    monkeypatch.setattr(pace, "time", clock := type("Clock", (), {"monotonic": lambda: 50.0}))
    saves = pace.Pace(per_second=10)
    assert [saves.take_turn() for _ in range(3)] == pytest.approx([0, 0.1, 0.2])
    clock.monotonic = lambda: 90.0
    assert [saves.take_turn() for _ in range(2)] == pytest.approx([0, 0.1])
