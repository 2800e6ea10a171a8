"""Hears of changes in folders, through inotify."""

import asyncio
import os
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from officer_operator.transcript.hosts.folder import Parts

Listener = Callable[[Parts | None], None]
"""Gets the path that changed, or None if anything may have."""


class Watcher:
    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._listeners: dict[int, dict[Listener, Parts]] = {}
        self._inotify: Any = None
        if sys.platform == "linux":
            from asyncinotify import Inotify

            try:
                self._inotify = Inotify(cache_size=200)
            except OSError:  # the node's instances are used up
                return
            os.set_blocking(self._inotify.fd, False)
            loop.add_reader(self._inotify.fd, self.drain)

    def watch(self, descriptor: int, parts: Parts, listener: Listener) -> bool:
        """Watches an open folder. False if that is impossible, and the caller must poll."""
        if self._inotify is None:
            return False
        from asyncinotify import Mask

        changes = Mask.MODIFY | Mask.ATTRIB | Mask.CREATE | Mask.DELETE | Mask.MOVE | Mask.MOVE_SELF
        try:
            watch = self._inotify.add_watch(f"/proc/self/fd/{descriptor}", changes)
        except OSError:
            return False
        self._listeners.setdefault(watch.wd, {})[listener] = parts
        return True

    def forget(self, listener: Listener) -> None:
        for listeners in self._listeners.values():
            listeners.pop(listener, None)

    def drain(self) -> None:
        """Delivers what has happened so far."""
        if self._inotify is None:
            return
        from asyncinotify import Mask

        while True:
            try:
                event = self._inotify.sync_get()
            except BlockingIOError:
                return
            if event.watch is None:  # the queue overflowed
                for listener in {
                    listener for listeners in self._listeners.values() for listener in listeners
                }:
                    listener(None)
                continue
            for listener, parts in self._listeners.get(event.watch.wd, {}).items():
                listener((*parts, str(event.name)) if event.name else None)
            if Mask.IGNORED in event.mask:
                self._listeners.pop(event.watch.wd, None)


@cache
def shared_watcher(loop: asyncio.AbstractEventLoop) -> Watcher:
    """A user may have only 128 inotify instances, so all roots in a process share one."""
    return Watcher(loop)
