"""The ccds of many pods in one process: `python -m e2e.chaos.sidecars MANIFEST PORT`.

The manifest maps each pod's IP to its root and bearer, and is read again whenever it changes. A ccd that it
marks as stopping drains as on SIGTERM, and then leaves a file named `stopped` in its root.
"""

import asyncio
import json
import sys
from contextlib import suppress
from pathlib import Path

from aiohttp import web

from officer_operator.ccd.app import SERVICE, create_app

GRACE_SECONDS = 10


async def serve(ip, port, root, bearer, stopping):
    app = create_app("claude", root, bearer)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.TCPSite(runner, ip, port).start()
        await stopping.wait()
        with suppress(TimeoutError):
            await asyncio.wait_for(app[SERVICE].drain(first_reader_seconds=0), GRACE_SECONDS)
    finally:
        await runner.cleanup()
    (root / "stopped").touch()


async def follow(manifest, port):
    running = {}
    async with asyncio.TaskGroup() as tasks:
        while True:
            wanted = {(ip, x["root"], x["bearer"]): x for ip, x in json.loads(manifest.read_text()).items()}
            for key in running.keys() - wanted.keys():
                task, _ = running.pop(key)
                task.cancel()
                await asyncio.wait([task])
            for key, entry in wanted.items():
                if key not in running:
                    (ip, root, bearer), stopping = key, asyncio.Event()
                    running[key] = tasks.create_task(serve(ip, port, Path(root), bearer, stopping)), stopping
                if entry["stopping"]:
                    running[key][1].set()
            await asyncio.sleep(0.2)


if __name__ == "__main__":
    asyncio.run(follow(Path(sys.argv[1]), int(sys.argv[2])))
