import os

import pytest

from tests.forward.simulation import Simulation

SEEDS = int(os.environ.get("SIMULATION_SEEDS", 200))


@pytest.mark.parametrize("first", range(0, SEEDS, 50))
def test_every_event_of_the_window_arrives_once_and_in_order(first):
    for seed in range(first, first + 50):
        simulation = Simulation(seed)
        arrived = simulation.run()
        assert arrived == simulation.expected, f"seed {seed}"
        checkpoint = simulation.forwarder.checkpoint
        assert checkpoint.dropped == 0, f"seed {seed}"
        if simulation.ccd.ours:
            assert (checkpoint.posted, seed) == (len(arrived), seed)
