"""`claims: HQ`: asks HQ what is claimed, at intervals and whenever an idle instance stirs."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Final

from msgspec.structs import replace

from officer_operator.api.pods import Pod
from officer_operator.controller import access
from officer_operator.controller.alarm import Alarm
from officer_operator.controller.claims import explain, target
from officer_operator.controller.claims.bearers import PodCcd
from officer_operator.controller.context import Context
from officer_operator.controller.officers.instances import pods_of
from officer_operator.controller.officers.mirror_plan import mirror
from officer_operator.controller.officers.refusals import try_each
from officer_operator.controller.reasons import Verdict
from officer_operator.controller.records import ClaimRecord, Key, OfficerRecord
from officer_operator.forward.hq_client import HqClient
from officer_operator.forward.reader import LONG_POLL, TICK
from officer_operator.forward.steps import Cause, Trouble
from officer_operator.kube.cluster import KubeError
from officer_operator.kube.resources import CLAIMED_ITEMS
from officer_operator.wire.ccd import Page, Query
from officer_operator.wire.hq import Item

_MAX_PAGES: Final = 100
_LEAST_GAP: Final = 1.0


class Mirror:
    def __init__(self, context: Context, key: Key, verdict_changed: Callable[[], None]) -> None:
        self.verdict: Verdict | None = None
        self.alarm = Alarm()
        self._context, self._key, self._verdict_changed = context, key, verdict_changed
        self._unlisted: set[str] = set()
        self._lookouts: dict[tuple[str, access.CcdAccess], asyncio.Task[None]] = {}
        self._quiet_until = 0.0

    async def run(self) -> None:
        async with asyncio.TaskGroup() as lookouts:
            while True:
                await self._context.freshness.until_current()
                officer = self._context.cache.officer(self._key)
                if officer and not target.switched_off(officer):
                    with suppress(KubeError):
                        pods = pods_of(self._context, officer)
                        await self._post_lookouts(officer, pods, lookouts)
                        if (verdict := await self._pass(officer, pods)) != self.verdict:
                            self.verdict = verdict
                            self._verdict_changed()
                await asyncio.sleep(max(_LEAST_GAP, self._quiet_until - time.monotonic()))
                await self.alarm.wait(max(0, self._context.settings.hq_poll_seconds - _LEAST_GAP))

    @property
    def _claims(self) -> list[ClaimRecord]:
        return self._context.cache.claims_of_officer[self._key]

    async def _pass(self, officer: OfficerRecord, pods: list[Pod]) -> Verdict | None:
        context, spec = self._context, officer.resource.spec
        await context.secrets.refresh(access.hq_secrets(self._key[0], spec))
        granted = access.hq_access(self._key[0], spec, context.secrets)
        if isinstance(granted, Verdict):
            return granted
        listed_at = datetime.now(UTC)
        listing = await _list_claimed(HqClient(context.hq_pools, *granted))
        if isinstance(listing, Trouble):  # no claim ends because HQ is away
            self._quiet_until = time.monotonic() + min(listing.retry_after, 3600)
            if listing.cause is Cause.HQ_REFUSED:
                return Verdict("HQRefused", explain.hq_refusal(listing, spec, "to list its claimed items"))
            return Verdict("HQUnreachable", f"HQ lists no claims ({listing.detail}). Check that it is up.")

        items, pages = listing
        changes = mirror(
            officer, items, listed_at, pods, self._claims, None if pages == 1 else self._unlisted
        )
        self._unlisted = changes.unlisted
        create = partial(context.cluster.create_if_absent, CLAIMED_ITEMS)
        patch = partial(context.cluster.patch, CLAIMED_ITEMS, self._key[0])
        return await try_each(
            [
                *(partial(create, body) for body in changes.create),
                *(partial(patch, claim.metadata.name, change) for claim, change in changes.patch),
            ]
        )

    async def _post_lookouts(self, officer: OfficerRecord, pods: list[Pod], tasks: asyncio.TaskGroup) -> None:
        spec, secrets = officer.resource.spec, self._context.secrets
        busy = {claim.instance for claim in self._claims if claim.ended is None and not claim.status.is_final}
        wanted = set()
        for pod in pods:
            name = officer.instance_name(pod)
            if (
                name
                and (pod.namespace, name) not in busy
                and not (pod.finished or target.unreadable(spec, pod))
            ):
                await secrets.refresh(access.pod_secrets(pod), max_age=60)
                if not isinstance(granted := access.ccd_access(spec, pod, name, secrets), Verdict):
                    wanted.add((pod.uid, granted))
        for key in self._lookouts.keys() - wanted:
            self._lookouts.pop(key).cancel()
        for key in wanted - self._lookouts.keys():
            self._lookouts[key] = tasks.create_task(self._look_out(*key), name=f"lookout {key[0]}")

    async def _look_out(self, pod_uid: str, granted: access.CcdAccess) -> None:
        """Watches where an idle instance's transcript ends. Its lines are not kept."""
        context = self._context
        ccd = PodCcd(context, pod_uid, granted)
        ask, end = Query(after=-1, reader="lookout", leaving=True), None
        while True:
            await context.freshness.until_current()
            if not (pod := context.cache.pods.rows.get(pod_uid)) or pod.finished:
                return
            page = await ccd.read(ask)
            if isinstance(page, Page):
                if (page.session, page.next) != end:
                    self.alarm.ring()
                end = page.session, page.next
            await asyncio.sleep(_LEAST_GAP if isinstance(page, Page) and page.fingerprint else TICK)
            if isinstance(page, Page) and page.fingerprint:
                await ccd.read(replace(ask, after=page.next, session=page.session, wait=LONG_POLL))


async def _list_claimed(client: HqClient) -> tuple[list[Item], int] | Trouble:
    items: list[Item] = []
    cursor = None
    for pages in range(1, _MAX_PAGES + 1):
        page = await client.claimed_items(cursor)
        if isinstance(page, Trouble):
            return page
        items += page.items or ()
        if (cursor := page.next) in (None, ""):
            return items, pages
    return Trouble(Cause.HQ_UNREACHABLE, f"more than {_MAX_PAGES} pages of them")
