"""The real ccd for many pods in one process. Run: python -m e2e.bench.forwarding.many_ccds FOLDER PORT COUNT"""

import asyncio
import gc
import os
import resource
import sys
from pathlib import Path

import uvloop
from aiohttp import web

from officer_operator.ccd.app import create_app


def address(number):
    return f"127.1.{number // 250}.{number % 250 + 1}"


async def serve(folder, port, count):
    for number in range(count):
        app = create_app("claude", folder / f"pod-{number}", os.environ["CCD_BEARER"])
        runner = web.AppRunner(app, access_log=None)
        await runner.setup()
        await web.TCPSite(runner, address(number), port).start()
    gc.disable()  # collecting a thousand sidecars' heaps at once would stall them all
    await asyncio.Event().wait()


if __name__ == "__main__":
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    uvloop.run(serve(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])))
