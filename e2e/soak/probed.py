"""officerctl, with two changes: it forgets in seconds what it would keep for minutes, and on SIGUSR1 it
writes what it holds to the file that SOAK_CENSUS names.
"""

import asyncio
import gc
import json
import os
import signal
import sys
from collections import Counter
from pathlib import Path

from officer_operator.cli.main import main
from officer_operator.controller import app, secrets
from officer_operator.controller.claims import fleet
from officer_operator.controller.events import Events

KEPT_SECONDS = 10


def take_census(*_):
    gc.collect()
    census = {
        "tasks": len(asyncio.all_tasks()),
        "memory blocks": sys.getallocatedblocks(),
        "unposted Events": sum(found._queue.qsize() for found in gc.get_objects() if type(found) is Events),
        "types": Counter(type(found).__name__ for found in gc.get_objects()),
    }
    path = Path(os.environ["SOAK_CENSUS"])
    path.with_suffix(".draft").write_text(json.dumps(census))
    path.with_suffix(".draft").replace(path)


if __name__ == "__main__":
    fleet._DELETED_KEPT_SECONDS = secrets._UNUSED_SECONDS = app._SWEEP_SECONDS = KEPT_SECONDS
    signal.signal(signal.SIGUSR1, take_census)
    main()
