"""Indexing and retention. Both work in short slices, between which posts get their commits."""

import asyncio
import logging
import sqlite3
import time

from officer_operator.hq import metrics
from officer_operator.hq.news import ANYTHING, News, hear
from officer_operator.hq.settings import Settings
from officer_operator.hq.store import retention, search
from officer_operator.hq.store.access import Store
from officer_operator.hq.viewers import Viewers

log = logging.getLogger(__name__)


async def run(store: Store, news: News, viewers: Viewers, settings: Settings) -> None:
    with news.listen(ANYTHING) as listener:
        while True:
            try:
                behind = await catch_up(store, seconds=5)
                await _retain(store, settings)
                await viewers.save()
            except sqlite3.Error as error:
                log.error("Upkeep failed, and will be tried again", extra={"cause": str(error)})
                behind = False
            if not behind:
                await hear(listener, min(settings.retain_age or 60, 60))
                await asyncio.sleep(0.5)  # one slice for many posts is far cheaper than one for each


async def catch_up(store: Store, seconds: float) -> bool:
    """Indexes what has arrived, for about that long at most. Returns whether time ran out."""
    deadline = time.monotonic() + seconds
    more = bool(await store.read(search.unindexed))
    while more and time.monotonic() < deadline:
        more = await store.write(search.index_slice)
    return more


async def _retain(store: Store, settings: Settings) -> None:
    cutoff = int((time.time() - settings.retain_age) * 1000) if settings.retain_age else 0
    if 0 < await store.read(retention.oldest_arrival) < cutoff:
        await _remove(store, "age", cutoff, 0)
    if settings.retain_size and await store.read(retention.excess_weight, settings.retain_size):
        await _compact(store)  # which may be enough
        if weight := await store.read(retention.excess_weight, settings.retain_size):
            await _remove(store, "size", 0, weight)
            await _compact(store)


async def _remove(store: Store, limit: str, cutoff: int, weight: int) -> None:
    total, count = 0, retention.SLICE
    while count == retention.SLICE:
        count, freed = await store.write(retention.remove_slice, cutoff, weight)
        total, weight = total + count, weight - freed
        metrics.EXPIRED.inc(count)
    log.info("Removed the oldest events", extra={"events": total, "limit": limit})


async def _compact(store: Store) -> None:
    first = True
    while await store.write(search.merge_slice, first=first):
        first = False
    while await store.write(retention.shrink_slice):
        pass
