"""A fast HQ that keeps only counts and delays. Run: python -m e2e.bench.forwarding.sink PORT"""

import sys
import time
from collections import Counter, defaultdict

import msgspec
from aiohttp import web

from officer_operator.wire.hq import Batch

last_seq, counts, delays = Counter(), Counter(), defaultdict(list)
decode = msgspec.json.Decoder(Batch).decode


async def take(request):
    item = request.match_info["item"]
    new = [event for event in decode(await request.read()).events if event.seq > last_seq[item]]
    if new:
        last_seq[item], now = new[-1].seq, time.time()
        counts[item] += len(new)
        if item.startswith("pod-"):
            delays[item] += [now - event.at.timestamp() for event in new]
    return web.json_response({"stored": len(new), "last_seq": last_seq[item]})


async def report(request):
    if request.path == "/counts":
        return web.json_response(counts)
    taken = dict(delays)
    delays.clear()
    return web.json_response(taken)


if __name__ == "__main__":
    app = web.Application()
    app.router.add_post("/api/v1/officers/{officer}/items/{item}/transcript", take)
    app.add_routes([web.get("/counts", report), web.get("/delays", report)])
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), access_log=None)
