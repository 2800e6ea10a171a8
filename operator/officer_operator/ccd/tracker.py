"""Keeps up with what is under the root, and wakes those who wait for news."""

import asyncio
import heapq
import logging
import os
import time
from pathlib import PurePath
from typing import Final

from officer_operator.ccd.liveness import is_running
from officer_operator.ccd.source import Conversation, Store
from officer_operator.ccd.succession import Cli, Succession
from officer_operator.ccd.watch import shared_watcher
from officer_operator.errors import OfficerError
from officer_operator.transcript.decoder import parse
from officer_operator.transcript.harness import Harness, Process
from officer_operator.transcript.hosts.folder import Folder, Parts, leads_to

MAX_FILES: Final = 1000
"""Only the files written last are kept track of."""

_DENIED: Final = "permission denied under the root: run the ccd as the agent's user"
_TIMER_SLACK_SECONDS: Final = 0.002
_POLL_SECONDS: Final = 0.2
_RESCAN_SECONDS: Final = 5.0
"""inotify misses what another machine writes to a network volume, and the death of a process."""
_CHEAP_SCAN_SECONDS: Final = 0.01
"""A root that takes longer to scan is scanned less often."""

log = logging.getLogger(__name__)


class Tracker:
    def __init__(self, harness: Harness, folder: Folder, store: Store, stale_seconds: float) -> None:
        self.succession = Succession(store.span, time.time(), stale_seconds)
        self.conversations: dict[str, Conversation] = {}
        self.changed_at = 0.0
        """When a conversation last changed, by the event loop's clock."""
        self.trouble = ""
        """Why something under the root cannot be read."""
        self._harness = harness
        self._folder = folder
        self._store = store
        self._records = [PurePath(harness.process_records).parts] if harness.process_records else []
        self._files: dict[Parts, os.stat_result] = {}
        self._clis: list[Cli] = []
        self._sees_processes = False
        self._touched: set[Parts] = set()
        self._must_scan = True
        self._watches: set[bool] = set()
        self._rechecks: list[float] = []
        self._unreadable = ""
        self._scan_due = 0.0
        self._loop = asyncio.get_running_loop()
        self._watcher = shared_watcher(self._loop)
        self._timer: asyncio.TimerHandle | asyncio.Handle | None = None
        self._waiters: set[asyncio.Future[None]] = set()
        self._update()

    def close(self) -> None:
        self._watcher.forget(self._notice)
        if self._timer:
            self._timer.cancel()

    def refresh(self) -> None:
        """Takes in everything that has happened so far."""
        self._watcher.drain()
        if self._touched or self._must_scan:
            self._update()

    def hurry(self) -> None:
        self.succession.hurry()
        self._must_scan = True
        self._update()
        self.wake()

    async def wait(self, seconds: float) -> None:
        """Until something may have changed, or the time is up."""
        waiter = self._loop.create_future()
        self._waiters.add(waiter)
        try:
            await asyncio.wait([waiter], timeout=seconds)
        finally:
            self._waiters.discard(waiter)

    def wake(self) -> None:
        while self._waiters:
            self._waiters.pop().set_result(None)

    def _notice(self, path: Parts | None) -> None:
        if path and not any(leads_to(path, pattern) for pattern in self._store.patterns + self._records):
            return
        if not (self._touched or self._must_scan):
            self._schedule(0)
        if path in self._files:
            self._touched.add(path)
        else:
            self._must_scan = True

    def _schedule(self, seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self._loop.call_later(seconds, self._update)

    def _update(self) -> None:
        self._schedule(_RESCAN_SECONDS)  # so that a failure below does not end the updates
        now = self._loop.time()
        touched, self._touched = self._touched, set()
        before = self._files.copy()
        rescan = now >= self._scan_due
        if rescan or self._must_scan or not all(map(self._restat, touched)):
            self._scan()
            touched = before.keys() | self._files.keys()
        # SQLite touches its files when it opens them, which must not make us open them again.
        written = any(_version(before.get(path)) != _version(self._files.get(path)) for path in touched)
        due = self._rechecks and self._rechecks[0] <= now
        self._rechecks = [moment for moment in self._rechecks if moment > now]
        if written or due or (self._unreadable and rescan):
            self._list_conversations()
        if written:
            self._rechecks = [now + seconds for seconds in self._store.recheck_seconds]
        self._follow_succession()
        moments = [self._scan_due, *self._rechecks]
        if self.succession.look_again:
            moments.append(self._loop.time() + self.succession.look_again - time.time())
        self._schedule(max(0, min(moments) - self._loop.time()) + _TIMER_SLACK_SECONDS)

    def _list_conversations(self) -> None:
        try:
            conversations = self._store.conversations(self._files)
        except (OSError, OfficerError) as error:
            self._unreadable = describe(error)
            return
        self._unreadable = ""
        if conversations != self.conversations:
            self.conversations, self.changed_at = conversations, self._loop.time()
            self.wake()

    def _follow_succession(self) -> None:
        turns = self.succession.turns
        before = turns[-1].number if turns else None
        self.succession.observe(self.conversations, self._clis, time.time())
        if turns and turns[-1].number != before:
            log.info("Serving a conversation", extra={"turn": turns[-1].number})
            self.wake()
        trouble = _DENIED if self._folder.denied else self._unreadable
        if trouble and trouble != self.trouble:
            log.warning("Cannot read under the root", extra={"cause": trouble})
        self.trouble = trouble

    def _restat(self, path: Parts) -> bool:
        try:
            self._files[path] = self._folder.stat(path)
        except OSError:
            return False
        return True

    def _scan(self) -> None:
        began = time.thread_time()
        self._must_scan = self._folder.denied = False
        self._watches.clear()
        self._files = dict(self._newest(self._store.patterns))
        self._read_clis()
        cost = time.thread_time() - began
        pause = _RESCAN_SECONDS if self._watches == {True} else _POLL_SECONDS
        self._scan_due = self._loop.time() + pause * max(1, cost / _CHEAP_SCAN_SECONDS)

    def _newest(self, patterns: list[Parts]) -> list[tuple[Parts, os.stat_result]]:
        found = self._folder.find(patterns, self._watch)
        return heapq.nlargest(MAX_FILES, found, key=lambda file: file[1].st_mtime)

    def _watch(self, path: Parts, descriptor: int) -> None:
        self._watches.add(self._watcher.watch(descriptor, path, self._notice))

    def _read_clis(self) -> None:
        found: list[tuple[Process, float]] = []
        for path, status in self._newest(self._records) if self._records else ():
            record = parse(self._folder.read(path))
            if record is None and time.time() - status.st_mtime < _RESCAN_SECONDS:
                return  # caught half written: what we knew holds until the write ends
            found += [(process, status.st_mtime) for process in self._harness.processes(record)]
        clis = [
            Cli(process.session, process.started / 1000 or updated, updated, is_running(process))
            for process, updated in found
        ]
        # Once one CLI has been in sight, we share their PID namespace, and those out of sight are dead.
        self._sees_processes |= any(cli.running for cli in clis)
        self._clis = [cli for cli in clis if cli.running or not self._sees_processes]


def describe(error: OSError | OfficerError) -> str:
    return f"the transcript is unreadable: {error.strerror if isinstance(error, OSError) else error}"


def _version(status: os.stat_result | None) -> tuple[int, ...]:
    return (status.st_ino, status.st_size, status.st_mtime_ns, status.st_mode) if status else ()
