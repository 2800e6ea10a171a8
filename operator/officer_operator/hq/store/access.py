"""Runs queries off the event loop: reads side by side, writes in shared commits."""

import asyncio
import sqlite3
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from officer_operator.hq.store import database

P = ParamSpec("P")
T = TypeVar("T")
Job = Callable[[], Any]


class Store:
    def __init__(self, data: Path) -> None:
        self._data = data
        self._db = database.prepare(data)
        self._writer = ThreadPoolExecutor(1, "hq-write")
        self._readers = ThreadPoolExecutor(4, "hq-read")
        self._local = threading.local()
        self._waiting: list[tuple[Job, asyncio.Future[Any]]] = []
        self._committing: asyncio.Task[None] | None = None

    @property
    def reader(self) -> sqlite3.Connection:
        """This thread's connection. On the event loop, only for a look-up by key."""
        if not hasattr(self._local, "db"):
            self._local.db = database.connect(self._data)
        db: sqlite3.Connection = self._local.db
        return db

    async def read(
        self, query: Callable[Concatenate[sqlite3.Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        def in_one_snapshot() -> T:
            with database.transaction(self.reader, "DEFERRED"):
                return query(self.reader, *args, **kwargs)

        return await asyncio.get_running_loop().run_in_executor(self._readers, in_one_snapshot)

    async def write(
        self, change: Callable[Concatenate[sqlite3.Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Returns once the change is on disk. Changes that arrive during one commit share the next."""
        done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting.append((lambda: change(self._db, *args, **kwargs), done))
        if self._committing is None:
            self._committing = asyncio.create_task(self._commit_waiting(), name="hq-commit")
        return await done

    async def close(self) -> None:
        if self._committing:
            await self._committing
        self._readers.shutdown()
        self._writer.shutdown()
        with suppress(sqlite3.OperationalError):  # on a full disk the log stays, and the next start reads it
            self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        self._db.close()

    async def _commit_waiting(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            group, self._waiting = self._waiting, []
            outcomes = await loop.run_in_executor(self._writer, self._commit, [job for job, _ in group])
            for (_, done), outcome in zip(group, outcomes, strict=True):
                if done.cancelled():
                    continue
                if isinstance(outcome, Exception):
                    done.set_exception(outcome)
                else:
                    done.set_result(outcome)
        self._committing = None

    def _commit(self, jobs: list[Job]) -> list[Any]:
        try:
            with database.transaction(self._db):
                return [job() for job in jobs]
        except Exception as error:
            # All were rolled back. Alone, each fails only for its own fault.
            return [error] if len(jobs) == 1 else [self._commit([job])[0] for job in jobs]
