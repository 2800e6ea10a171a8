"""Fills a real HQ with a million events, then times what viewers and seats do with it.

Run: python -m e2e.bench.hq [EVENTS]. The last figure needs Chromium.
"""

import http.client
import itertools
import json
import os
import random
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlencode

import msgspec
from playwright.sync_api import sync_playwright

from e2e.browser.chromium import launch, sign_in
from tests.support.commands import eventually, officerctl
from tests.support.hq import OFFICER, BundledHQ, bearer, event, path_of
from tests.support.transcripts import Claude

TURN = [("tool_use", 6), ("tool_result", 110), ("tool_use", 6), ("tool_result", 30), ("assistant", 40)]
"""Kinds, and their mean lengths in words."""


def make_words():
    """50,000 made-up words, the commonest first."""
    rng = random.Random(1)
    words = ("".join(rng.choices("etaoinshrdlucmfwypvbg", k=rng.randint(3, 9))) for _ in range(80_000))
    return list(dict.fromkeys(words))[:50_000]


def make_texts(words, count=20_000):
    """Word frequencies follow Zipf's law, as they do in prose and code."""
    rng = random.Random(2)
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    return [
        (kind, " ".join(rng.choices(words, cum_weights=weights, k=1 + int(rng.expovariate(1 / mean)))))
        for kind, mean in itertools.islice(itertools.cycle(TURN), count)
    ]


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def median_ms(act, runs=21):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        act()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1000


class Connection:
    """Lighter than httpx, whose own time would hide HQ's."""

    def __init__(self, hq):
        self.hq, self.http = hq, http.client.HTTPConnection("127.0.0.1", hq.port)

    def ask(self, method, path, credential, body=None):
        self.http.request(method, path, body, bearer(credential))
        answer = self.http.getresponse()
        content = answer.read()
        assert answer.status == 200, content

    def get(self, path, **query):
        self.ask("GET", f"{path}?{urlencode(query)}", self.hq.password)

    def post(self, item, events):
        body = msgspec.json.encode({"instance": "bench", "events": events})
        self.ask("POST", f"/api/v1{path_of(item)}/transcript", self.hq.token(), body)


def fill(hq, texts, total):
    def send(item, count):
        connection, offset = Connection(hq), random.Random(item).randrange(len(texts))
        for first in range(0, count, 100):
            batch = []
            for seq in range(first + 1, first + 101):
                kind, text = texts[(offset + seq) % len(texts)]
                at = time.strftime("%FT%TZ", time.gmtime(1_800_000_000 + seq))
                batch.append(
                    event(seq, f"{text[:8000]} {item}x{seq}", kind, at)
                )  # each has a word of its own
            connection.post(item, batch)

    send("small", 100)
    start, cpu = time.perf_counter(), cpu_seconds(hq.process.pid)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(send, [f"large{number}" for number in range(10)], [total // 10] * 10))
    answered = time.perf_counter() - start
    eventually(lambda: "hq_unindexed_events 0.0" in hq.http.get("/metrics").text, timeout=1200)
    cpu = cpu_seconds(hq.process.pid) - cpu
    print(f"{total:,} events of {statistics.mean(len(text) + 13 for _, text in texts):.0f} bytes on average")
    print(f"  stored: {total / answered:,.0f} a second; stored and indexed: {total / cpu:,.0f} a CPU second")
    print(f"  database: {(hq.data / 'hq.db').stat().st_size / 1e6:,.0f} MB")


def time_reads(hq, words):
    connection, seqs = Connection(hq), itertools.count(1)
    small, large = (
        median_ms(lambda item=item: connection.get(path_of(item))) for item in ("small", "large0")
    )
    print(f"An item's page: {small:.1f} ms with 100 events, {large:.1f} ms with a tenth of all")
    searches = {
        "the commonest word": {"q": words[0]},
        "a word in one event": {"q": "large3x77"},
        "a common and a rare word": {"q": f"{words[0]} large3x77"},
        "two common words": {"q": f"{words[1]} {words[2]}"},
        "a rare phrase of the commonest words": {"q": '"{0} {1} {2} {0} {1} {2}"'.format(*words)},
        "a prefix of the commonest word": {"q": f"{words[0][:3]}*"},
        "the commonest word in the oldest item": {"q": words[0], "officer": OFFICER, "item": "small"},
    }
    for name, query in searches.items():
        cpu = cpu_seconds(hq.process.pid)
        wall = median_ms(lambda query=query: connection.get("/search", **query), 10)
        print(
            f"Search for {name}: {wall:.1f} ms, with {(cpu_seconds(hq.process.pid) - cpu) * 100:.0f} ms of CPU"
        )
    print(f"One small post: {median_ms(lambda: connection.post('single', [event(next(seqs))]), 201):.2f} ms")


def time_hook(hq, home):
    talk = Claude()
    path = talk.write(home, [talk.reply("word " * 200) for _ in range(5000)])
    given = json.dumps({"session_id": talk.session, "transcript_path": str(path), "hook_event_name": "Stop"})
    env = os.environ | {"XDG_STATE_HOME": str(home), "HQ_TOKEN": hq.token()}
    flags = "seat-sync", "--hq-url", hq.url, "--officer", OFFICER
    hook = median_ms(lambda: officerctl(*flags, input=given, env=env, check=True))
    officerctl(*flags, "--flush", env=env, check=True)
    print(
        f"The seat-sync hook: {hook:.0f} ms; officerctl --help: {median_ms(lambda: officerctl('--help')):.0f} ms"
    )


def time_browser(hq):
    with sync_playwright() as driver:
        page = launch(driver).new_page(base_url=hq.url)
        page.goto("/")
        sign_in(page, hq.password)
        small, large = (
            median_ms(lambda item=item: page.goto(path_of(item)), 9) for item in ("small", "large0")
        )
        print(
            f"An item loaded in Chromium: {small:.0f} ms with 100 events, {large:.0f} ms with a tenth of all"
        )
        page.evaluate(
            "new MutationObserver(() => (window.shown = Date.now())).observe(events, {childList: true})"
        )
        connection, delays = Connection(hq), []
        for seq in range(10**7, 10**7 + 21):
            time.sleep(0.2)
            sent = time.time() * 1000
            connection.post("large0", [event(seq)])
            page.wait_for_selector(f"#e{seq}")
            delays.append(page.evaluate("window.shown") - sent)
        print(f"From a post to its row in an open page: {statistics.median(delays):.0f} ms")


def main(total=1_000_000):
    words = make_words()
    with tempfile.TemporaryDirectory() as scratch, BundledHQ(Path(scratch)) as hq:
        fill(hq, make_texts(words), total)
        time_reads(hq, words)
        time_hook(hq, Path(scratch))
        time_browser(hq)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
