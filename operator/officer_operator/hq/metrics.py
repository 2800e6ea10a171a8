"""HQ's metrics. Anyone may read them, so they are counts alone: no label names an officer or an item."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

REGISTRY = CollectorRegistry()
_PREFIX = "muster_officer_hq"

POSTS = Counter(f"{_PREFIX}_posts", "Posts of events, by HTTP status.", ["code"], registry=REGISTRY)
EVENTS = Counter(f"{_PREFIX}_events", "Events stored, skipped and expired.", ["result"], registry=REGISTRY)
POST_SECONDS = Histogram(
    f"{_PREFIX}_post_seconds",
    "Time from a valid post to its commit.",
    buckets=(0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10),
    registry=REGISTRY,
)
DATABASE_BYTES = Gauge(f"{_PREFIX}_database_bytes", "Bytes in use in the database.", registry=REGISTRY)
DISK_BYTES = Gauge(f"{_PREFIX}_disk_bytes", "Size of the database's file system.", registry=REGISTRY)
DISK_FREE_BYTES = Gauge(f"{_PREFIX}_disk_free_bytes", "Bytes that HQ may still write.", registry=REGISTRY)
UNINDEXED = Gauge(f"{_PREFIX}_unindexed_events", "Events that search does not see yet.", registry=REGISTRY)
LIVE_PAGES = Gauge(f"{_PREFIX}_live_pages", "Open pages that follow a transcript.", registry=REGISTRY)

STORED, SKIPPED, EXPIRED = (EVENTS.labels(result) for result in ("stored", "skipped", "expired"))
