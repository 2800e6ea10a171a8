"""An HQ that allows nothing that the contract does not. It shares no code with the product."""

import itertools
import json
import re
import secrets
import threading
import time
from collections import defaultdict
from datetime import datetime

from tests.support.servers import JsonServer, Reply
from tests.support.transcripts import iso

KINDS = {"user", "assistant", "tool_use", "tool_result", "system"}
BODY_CAP = 128 * 1024
ROUTE = re.compile(r"/api/v1/officers/(?P<officer>[^/]+)/items(/(?P<item>[^/]+)/transcript)?")
RFC_3339 = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z")


def refusal(status, code):
    return Reply(status, {"error": code.replace("_", " "), "code": code})


class StrictHq(JsonServer):
    def __init__(self, officer="release:example-web", tls=None):
        self.officer, self.token = officer, secrets.token_urlsafe(24)
        self.items, self.events = {}, defaultdict(list)
        self.takes_empty_probe, self.page_size = True, 100
        self.intercept = lambda batch, store: store()
        """Called with each transcript post's body. It returns the reply, and may call `store` for the usual one."""
        self.violations = []
        self._lock = threading.Lock()
        super().__init__(tls=tls)

    @property
    def url(self):
        return f"{'https' if self.tls else 'http'}://127.0.0.1:{self.port}/api/v1"

    def claim(self, item, instance, lease_seconds=3600, **fields):
        now = int(time.time() * 1000)
        self.items[str(item)] = {
            "id": item,
            "kind": "task",
            "status": "claimed",
            "claimed_by": instance,
            "claimed_at": iso(now),
            "lease_expires_at": iso(now + lease_seconds * 1000),
        } | fields

    def complete(self, item):
        self.items[str(item)] = {"id": item, "kind": "task", "status": "done"}

    def texts(self, item):
        return [event["text"] for event in self.events[str(item)]]

    def answer(self, request):
        route = ROUTE.fullmatch(request.path)
        if request.authorization != f"Bearer {self.token}":
            return refusal(401, "unauthorized")
        if not route:
            return refusal(404, "not_found")
        if route["officer"] != self.officer:
            return refusal(403, "forbidden")
        if not route["item"]:
            return self._list(request.query)
        if len(request.body) > BODY_CAP:
            return self._violation(413, "too_large")
        batch = json.loads(request.body.decode())
        return self.intercept(batch, lambda: self._store(route["item"], batch))

    def _list(self, query):
        found = [
            item
            for item in list(self.items.values())
            if item["status"] == query.get("status", item["status"])
        ]
        start = int(query.get("cursor", 0))
        end = start + min(int(query.get("limit", 50)), self.page_size)
        return Reply(200, {"items": found[start:end], "next": str(end) if end < len(found) else None})

    def _store(self, item, batch):
        with self._lock:
            held = self.items.get(item)
            if not held:
                return refusal(404, "not_found")
            if set(batch) != {"instance", "events"}:
                return self._violation(400, "bad_request")
            live = (
                "lease_expires_at" in held
                and datetime.fromisoformat(held["lease_expires_at"]).timestamp() > time.time()
            )
            if held.get("claimed_by") != batch["instance"] or not live:
                return refusal(409, "not_claimed")
            if batch["events"] == [] and not self.takes_empty_probe:
                return refusal(400, "invalid")
            if not within_limits(batch["events"]):
                return self._violation(400, "limits")
            stored = self.events[item]
            new = [event for event in batch["events"] if not stored or event["seq"] > stored[-1]["seq"]]
            stored += new
            return Reply(200, {"stored": len(new), "last_seq": stored[-1]["seq"] if stored else 0})

    def _violation(self, status, code):
        self.violations.append(code)
        return refusal(status, code)


def within_limits(events):
    return (
        isinstance(events, list)
        and len(events) <= 100
        and all(
            set(event) == {"seq", "at", "kind", "text"}
            and type(event["seq"]) is int
            and 0 < event["seq"] < 2**53
            and RFC_3339.fullmatch(event["at"])
            and event["kind"] in KINDS
            and len(event["text"].encode()) <= 8192
            and "\0" not in event["text"]
            for event in events
        )
        and all(first["seq"] < second["seq"] for first, second in itertools.pairwise(events))
    )
