"""Uploads what the hooks noted. It runs detached, one for each session, and ends when there is no more."""

import os
import socket
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property

from msgspec.structs import replace

from officer_operator.errors import OfficerError
from officer_operator.hq.client import Client, HqError
from officer_operator.redact import Redactor
from officer_operator.seat import outgoing
from officer_operator.seat.spool import Note, Progress, Seat, Spool
from officer_operator.transcript.hosts.local import LocalHost
from officer_operator.transcript.hosts.source import Source
from officer_operator.transcript.view.pages import Pager
from officer_operator.wire.hq import Receipt
from officer_operator.wire.seats import Activity, Entry, upload_path

LINGER_SECONDS = 10
"""Claude can write a turn's last lines after its Stop hook, and the next hook finds the rules loaded."""
PATIENCE_SECONDS = 3600
_LOOK_SECONDS = 0.2
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 30


class Uploader:
    def __init__(self, hq_url: str, officer: str, token: str) -> None:
        self._client, self._officer, self._token = Client(hq_url), officer, token

    @cached_property
    def _redactor(self) -> Redactor:
        return outgoing.redactor_for(os.environ, self._token)

    def attend(self, seat: Seat) -> None:
        """Follows a session while its hooks fire, and through an outage, unless another process does."""
        # A hook that fires just as the turn is given up starts no uploader, hence the second look.
        while seat.is_due():
            with seat.turn() as ours:
                if not ours:
                    return
                self._follow(seat)

    def _follow(self, seat: Seat) -> None:
        last, last_hook, wait = None, time.monotonic(), _FIRST_WAIT
        while (due := seat.is_due()) or time.monotonic() < last_hook + LINGER_SECONDS:
            try:
                last = self.sync(seat, last)
            except HqError as error:
                if not error.passing or time.monotonic() > last_hook + PATIENCE_SECONDS:
                    raise
                wait = min(max(wait * 2, _FIRST_WAIT), _LONGEST_WAIT)
            else:
                if wait:  # HQ has just answered for the first time
                    self._sync_abandoned()
                wait, last_hook = 0, time.monotonic() if due else last_hook
            time.sleep(wait or _LOOK_SECONDS)

    def _sync_abandoned(self) -> None:
        """Sessions that ended while HQ was away have no hook left to come."""
        for seat in filter(Seat.is_due, Spool(self._client.url, self._officer).seats()):
            with suppress(OfficerError, OSError), seat.turn() as ours:
                if ours:
                    self.sync(seat)

    def sync(self, seat: Seat, earlier: Note | None = None) -> Note | None:
        """One pass, holding the seat's turn. A note is removed only once HQ has all that it asks for."""
        found = seat.notes()
        notes = [note for note in found.values() if note]
        last = notes[-1] if notes else earlier
        activities = outgoing.telling([note.activity for note in notes if note.activity])
        needed = [
            path for path, note in found.items() if note and (note is last or note.activity in activities)
        ]
        for path in found.keys() - needed:
            path.unlink()
        try:
            if last:
                self._upload(seat, last, activities)
        except Exception as error:
            if last and not needed:
                seat.add(replace(last, activity=None))
            known = isinstance(
                error, OfficerError | OSError
            )  # any other's message could quote the transcript
            seat.save(Progress(seat.progress().cursor, str(error) if known else type(error).__name__))
            raise
        for path in needed:
            path.unlink()
        return last

    def _upload(self, seat: Seat, note: Note, activities: Sequence[Activity]) -> None:
        saved = seat.progress()
        cursor, more = saved.cursor, True
        pager = _open(note.path)
        while more:
            fresh: list[Entry] = []
            more = False
            if pager:
                page = pager.after(cursor if pager.start.shares_session(cursor) else str(pager.start))
                if page.reset:  # a replaced file is read whole, and HQ skips what it knows
                    page = pager.after(str(pager.start))
                fresh = outgoing.entries(page.entries, self._redactor, datetime.now(UTC))
                cursor, more = page.cursor, page.more
            for upload in outgoing.pages(socket.gethostname(), fresh, () if more else activities):
                self._client.call(upload_path(self._officer, note.session), Receipt, self._token, body=upload)
            if (progress := Progress(cursor)) != saved:
                seat.save(saved := progress)


def _open(path: str) -> Pager | None:
    """None until Claude has written to the file, which is after the session's first hooks."""
    if not os.path.exists(path):
        return None
    source = Source(LocalHost(), *os.path.split(path))
    return Pager(source) if source.first_lines().strip() else None
