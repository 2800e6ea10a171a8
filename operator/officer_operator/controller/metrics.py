"""The operator's metrics. None has a label for an officer, pod or item, so their number is fixed."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]

RESULTS = (
    "posted",
    "skipped_by_hq",
    "skipped_resume",
    "dropped_buffer",
    "dropped_retries",
    "dropped_refused",
    "dropped_too_large",
    "dropped_superseded",
    "dropped_unsequenced",
)

EVENTS = Counter("muster_officer_transcript_events", "Transcript events, by what became of them.", ["result"])
UNREADABLE = Counter("muster_officer_transcript_unreadable_lines", "Lines that were corrupt or too long.")
INCOMPLETE = Counter("muster_officer_incomplete_claims", "Claims that were marked PossiblyIncomplete.")
REQUESTS = Counter("muster_officer_requests", "Requests to a ccd or HQ, by outcome.", ["peer", "outcome"])
STATUS_WRITES = Counter("muster_officer_status_writes", "Writes to a resource's status.")
DELIVERY = Histogram(
    "muster_officer_delivery_seconds",
    "From the time of a batch's oldest event to HQ's answer.",
    buckets=(0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 3600),
)
CLAIMS = Gauge("muster_officer_claims", "This replica's open claims.", ["phase", "reason"])
PENDING = Gauge("muster_officer_pending_events", "Events that were read and wait for HQ.")
WATCH_HEALTHY = Gauge("muster_officer_watch_healthy", "1 while the cache is current. At 0, new lines wait.")
LEADER = Gauge("muster_officer_leader", "1 on the replica that reconciles Officers.")
REPLICAS = Gauge("muster_officer_replicas", "The replicas that this one sees.")

EVENTS_BY_RESULT = {result: EVENTS.labels(result) for result in RESULTS}
REQUESTS_BY_OUTCOME = {
    (peer, ok): REQUESTS.labels(peer, "ok" if ok else "error")
    for peer in ("ccd", "hq")
    for ok in (True, False)
}
