"""What the operator holds for a claim."""

from e2e.soak.observed import Observed
from officer_operator.sandbox.control_plane import control_plane
from tests.support.cluster import Api, World
from tests.support.commands import eventually


def test_no_watch_event_lives_as_long_as_the_claim_that_it_started(tmp_path):
    with control_plane() as plane, (world := World(Api(plane), tmp_path)).cleanup:
        operator = Observed(plane, world)
        world.officer()
        for number in range(10):
            agent = world.agent(f"agent-{number}", ccd="plain")
            world.claim(number, agent)
            world.expect(number, agent.say("one"))

        assert operator.take_census()["types"]["Worker"] == 10
        eventually(lambda: operator.take_census()["types"].get("WatchingCause", 0) < 5, 30)
