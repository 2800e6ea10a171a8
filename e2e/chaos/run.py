"""One seed: agents work while faults strike, then all is left to settle and is checked.

The seed fixes which faults strike, when, and what each agent means to do. The scheduler does the rest.
"""

import asyncio
import json
from random import Random

from e2e.chaos.checker import Checker
from e2e.chaos.faults import FAULTS, long_api_outage
from e2e.chaos.parts import until
from officer_operator.kube.resources import CLAIMED_ITEMS, EVENTS, OFFICERS

STORM_SECONDS = 35
FAULTS_A_SEED = 9
SEED_OF_THE_LONG_OUTAGE = 1


def schedule(seed):
    random = Random(f"faults {seed}")
    chosen = random.sample(FAULTS, FAULTS_A_SEED) + [long_api_outage] * (seed == SEED_OF_THE_LONG_OUTAGE)
    return [(fault, random.uniform(5, STORM_SECONDS), Random(random.random())) for fault in chosen]


async def run(stage, faults):
    async def strike(fault, delay, random):
        await asyncio.sleep(delay)
        stage.note(f"{fault.__name__} begins")
        await fault(stage, random)
        stage.note(f"{fault.__name__} is over")

    async with asyncio.TaskGroup() as background:
        async with asyncio.TaskGroup() as work:
            await stage.set_up(work)
            kubelets = [background.create_task(replica.keep_running()) for replica in stage.replicas]
            stage.note("the agents are at work")
            await asyncio.gather(*(work.create_task(strike(*planned)) for planned in faults))
            await asyncio.sleep(3)
            stage.over = True
            await asyncio.gather(*(_retire(agent) for agent in stage.agents))
        statuses = await until(lambda: _final_statuses(stage), "every claim to be final")
        for replica in stage.replicas:
            await replica.ready()
            await replica.scrape()
        for kubelet in kubelets:
            kubelet.cancel()
    stage.note("all has settled")
    objects = [stage.get(kind.path(stage.namespace)) for kind in (OFFICERS, CLAIMED_ITEMS, EVENTS)]
    metrics = [replica.get("/metrics").text for replica in stage.replicas]
    return Checker(stage, statuses, json.dumps([objects, metrics]))


async def _retire(agent):
    await agent.life
    await asyncio.sleep(abs(agent.skew) / 1000)
    for claim in agent.claims:
        if claim.ended is None:
            await agent.complete(claim)


def _final_statuses(stage):
    items = stage.get(CLAIMED_ITEMS.path(stage.namespace))["items"]
    statuses = {item["metadata"]["name"]: item["status"] for item in items}
    return all(status.get("phase") in ("Finished", "Stopped") for status in statuses.values()) and statuses
