"""Spreads work over the cores."""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Final, TypeVar

from officer_operator.errors import OfficerError

_MAX_DEFAULT_WORKERS: Final = 8
_MAX_BATCH: Final = 32

Item = TypeVar("Item")
Result = TypeVar("Result")


def default_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MAX_DEFAULT_WORKERS)


def spread(work: Callable[[Item], Result], items: Sequence[Item], workers: int) -> Iterator[Result]:
    """Results in order. Items and results cross between processes, so they should be small."""
    workers = min(workers, len(items))
    if workers < 2:
        yield from map(work, items)
        return
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    pool = ProcessPoolExecutor(workers, initializer=_follow_parent)
    try:
        yield from pool.map(work, items, chunksize=min(1 + len(items) // (32 * workers), _MAX_BATCH))
    except BrokenProcessPool:
        raise OfficerError(
            "a worker was killed, perhaps for lack of memory: run again, with fewer --jobs"
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """A worker that outlived a killed parent would hold the store's lock for ever."""
    import multiprocessing

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
