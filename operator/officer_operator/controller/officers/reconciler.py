"""One Officer's loop: its config, its generated claims, its status."""

import asyncio
import logging
from datetime import UTC, datetime
from functools import partial
from typing import Final

from officer_operator.api.officer import OfficerStatus
from officer_operator.api.pods import Pod
from officer_operator.controller import access, metrics
from officer_operator.controller.alarm import Alarm
from officer_operator.controller.claims.target import switched_off
from officer_operator.controller.config import ConfigOutcome, reconcile_config
from officer_operator.controller.context import Context
from officer_operator.controller.officers import generated, summary
from officer_operator.controller.officers.instances import pods_of
from officer_operator.controller.officers.mirror import Mirror
from officer_operator.controller.officers.refusals import refusal, try_each
from officer_operator.controller.reasons import Outlook, Verdict, stamped
from officer_operator.controller.records import OfficerRecord
from officer_operator.kube.cluster import KubeError
from officer_operator.kube.resources import CLAIMED_ITEMS, OFFICERS
from officer_operator.rollout import config_map_name

log = logging.getLogger(__name__)

_RESYNC: Final = 60.0
_RETRY: Final = 2.0
_LEAST_GAP: Final = 0.25


class Reconciler:
    def __init__(self, context: Context, uid: str) -> None:
        self.alarm = Alarm()
        self.mirror: Mirror | None = None
        self._context, self._uid = context, uid
        self._mirroring: asyncio.Task[None] | None = None
        self._config: tuple[object, float, ConfigOutcome] | None = None

    async def run(self) -> None:
        try:
            while officer := self._context.cache.officers.rows.get(self._uid):
                again = _RETRY
                try:
                    if self._context.freshness.current:
                        again = await self._reconcile(officer)
                except KubeError as error:
                    level = logging.DEBUG if error.status in (404, 409) else logging.WARNING
                    log.log(
                        level,
                        "cannot reconcile an Officer",
                        extra={"officer": officer.key, "cause": str(error)},
                    )
                except Exception:
                    log.exception("reconciling an Officer failed", extra={"officer": officer.key})
                await asyncio.sleep(_LEAST_GAP)
                await self.alarm.wait(again)
        finally:
            if self._mirroring:
                self._mirroring.cancel()

    async def _reconcile(self, officer: OfficerRecord) -> float:
        context, spec, now = self._context, officer.spec, datetime.now(UTC)
        forwards = not switched_off(officer)
        self._keep_mirror(officer, wanted=forwards and spec is not None and spec.claims == "HQ")
        pods, claims = pods_of(context, officer), context.cache.claims_of_officer[officer.key]
        config = refused = None
        try:
            config = await self._reconcile_config(officer, now) if spec and not spec.suspend else None
        except KubeError as error:
            refused = refusal(error)
        secrets = await self._check_secrets(officer) if forwards else None
        obstacle = secrets or (self.mirror.verdict if self.mirror else None)
        if forwards and spec and spec.claims == "PerPod":
            missing, fault = generated.per_pod(officer, pods, claims)
            create = partial(context.cluster.create_if_absent, CLAIMED_ITEMS)
            obstacle = await try_each(partial(create, body) for body in missing) or obstacle or fault

        running = [pod for pod in pods if not pod.finished]
        open_claims = [claim for claim in claims if not (claim.status.is_final or claim.deleted_at)]
        verdict = summary.readiness(officer, refused or secrets, config)
        conditions = [*verdict.kstatus(), summary.forwarding(officer, obstacle, running, open_claims)]
        generation = officer.metadata.generation
        conditions += [config.condition] if config and config.condition else []
        conditions = stamped(conditions, officer.status.conditions, generation, now)
        if not config and (earlier := officer.status.condition("ConfigApplied")):
            conditions.append(earlier)  # it still speaks of the generation that it was about
        update = {
            "observed_generation": generation,
            "conditions": conditions,
            "instances": len(running),
            "claims": len(open_claims),
        }
        await self._write(
            officer, officer.status.model_copy(update=update | (config.status if config else {})), verdict
        )
        config_due = (
            self._config[1] - asyncio.get_running_loop().time() if config and self._config else _RESYNC
        )
        return min(config_due, _RETRY if refused or obstacle else _RESYNC)

    async def _reconcile_config(self, officer: OfficerRecord, now: datetime) -> ConfigOutcome:
        """Its API calls are made only when something that it depends on has changed, or its time has come."""
        context, resource = self._context, officer.resource
        name = config_map_name(officer.key[1])
        consumers: list[Pod] = [
            pod for pod in context.cache.pods_in[officer.key[0]] if name in pod.config_maps
        ]
        unrelated = {"conditions": [], "instances": 0, "claims": 0}
        inputs = officer.metadata.generation, officer.status.model_copy(update=unrelated), consumers
        clock = asyncio.get_running_loop().time()
        if not self._config or self._config[0] != inputs or clock >= self._config[1]:
            outcome = await reconcile_config(
                context.cluster, resource, consumers, now, context.settings.fence_seconds
            )
            after = _RESYNC if outcome.recheck_after is None else min(outcome.recheck_after, _RESYNC)
            self._config = inputs, clock + after, outcome
        return self._config[2]

    async def _check_secrets(self, officer: OfficerRecord) -> Verdict | None:
        namespace, spec, secrets = officer.key[0], officer.resource.spec, self._context.secrets
        await secrets.refresh(access.hq_secrets(namespace, spec))
        granted = access.hq_access(namespace, spec, secrets)
        return granted if isinstance(granted, Verdict) else None

    def _keep_mirror(self, officer: OfficerRecord, wanted: bool) -> None:
        if self._mirroring and (self._mirroring.done() or not wanted):
            if self._mirroring.done():
                log.error("mirroring HQ's claims failed", exc_info=self._mirroring.exception())
            self._mirroring.cancel()
            self.mirror = self._mirroring = None
        if wanted and not self._mirroring:
            self.mirror = Mirror(self._context, officer.key, self.alarm.ring)
            self._mirroring = asyncio.create_task(self.mirror.run(), name=f"mirror {officer.key}")

    async def _write(self, officer: OfficerRecord, status: OfficerStatus, verdict: Verdict) -> None:
        if status.to_api() == officer.status.to_api():
            return
        version = officer.metadata.resource_version
        await self._context.cluster.replace_status(OFFICERS, *officer.key, version, status.to_api())
        metrics.STATUS_WRITES.inc()
        ready = officer.status.condition("Ready")
        if not ready or ready.reason != verdict.reason:
            warning = verdict.outlook is not Outlook.WELL and verdict.reason != "Fencing"
            self._context.events.announce(
                OFFICERS, officer.metadata, verdict.reason, verdict.message, warning
            )
