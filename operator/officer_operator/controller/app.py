"""Puts the operator together. If any of its loops ends, so does the process."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any, Final

from officer_operator.controller import access, health
from officer_operator.controller.cache import Cache
from officer_operator.controller.claims.fleet import Fleet
from officer_operator.controller.context import Context
from officer_operator.controller.events import Events
from officer_operator.controller.freshness import Freshness
from officer_operator.controller.officers.leader import Leader
from officer_operator.controller.secrets import Secrets
from officer_operator.controller.settings import Settings
from officer_operator.controller.sharding import Replicas
from officer_operator.controller.watches import Watches, streams
from officer_operator.errors import OfficerError
from officer_operator.forward.http import Pools
from officer_operator.kube.cluster import Cluster, KubeError, connect
from officer_operator.redact import warm_up

log = logging.getLogger(__name__)

_SWEEP_SECONDS: Final = 300


async def run(settings: Settings, kubeconfig: str | None, kube_context: str | None) -> None:
    async with connect(kubeconfig, kube_context) as cluster:
        freshness = Freshness(streams(settings.namespaces))
        context = Context(
            settings,
            cluster,
            Cache(),
            freshness,
            Replicas(cluster, freshness, settings),
            Secrets(cluster),
            Events(cluster),
            ccd_pools=Pools(),
            hq_pools=Pools(),
        )
        fleet, leader = Fleet(context), Leader(context)
        try:
            async with health.serving(context, fleet.measure):
                await asyncio.gather(asyncio.to_thread(warm_up), _check_access(cluster, settings))
                await _serve(context, fleet, leader)
        finally:
            await context.ccd_pools.close()
            await context.hq_pools.close()


async def _check_access(cluster: Cluster, settings: Settings) -> None:
    """kopf would wait in silence for a CRD that is missing, or a right that is."""
    while True:
        try:
            for resource, namespace in streams(settings.namespaces):
                await cluster.request("GET", f"{resource.path(namespace)}?limit=1")
            return
        except KubeError as error:
            if error.status in (401, 403):
                raise
            remedy = " Install the CRDs: officerctl crds | kubectl apply -f -" if error.status == 404 else ""
            log.warning(f"waiting for the cluster.{remedy}", extra={"cause": str(error)})
            await asyncio.sleep(2)


async def _serve(context: Context, fleet: Fleet, leader: Leader) -> None:
    async def drain() -> None:
        log.info("draining")
        loops["replicas"].cancel()
        leader.stop()
        await fleet.drain()
        await context.replicas.resign()
        for loop in loops.values():
            loop.cancel()

    def start(name: str, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work, name=name)
        task.add_done_callback(lambda _: stop.set())
        return task

    stop = asyncio.Event()
    loops = {
        name: start(name, work)
        for name, work in {
            "replicas": context.replicas.run(),
            "events": context.events.run(),
            "finished claims": leader.clear_finished_claims(),
            "sweep": _sweep(context),
        }.items()
    }
    log.info("starting", extra={"namespaces": context.settings.namespaces or "all"})
    watches = Watches(context.cluster, context.cache, context.freshness, context.settings.namespaces)
    await watches.run(stop, drain)
    for name, loop in loops.items():
        if loop.done() and not loop.cancelled():
            log.error(f"the {name} loop failed", exc_info=loop.exception())
            raise OfficerError(f"the {name} loop failed")


async def _sweep(context: Context) -> None:
    """Lets go of the Secrets and the connections to HQs that nothing uses any more."""
    while True:
        await asyncio.sleep(_SWEEP_SECONDS)
        cache = context.cache
        in_use = {key for pod in cache.pods.rows.values() for key in access.pod_secrets(pod)}
        for officer in cache.officers.rows.values():
            in_use.update(access.hq_secrets(officer.key[0], officer.spec) if officer.spec else ())
        context.secrets.forget_all_but(in_use)
        await context.hq_pools.close_unused()
