"""Who may read: the password as a bearer, a signed-in browser, or a person that a trusted proxy names."""

import hmac
import logging
import secrets
import sqlite3
import time
from collections import Counter
from ipaddress import IPv6Address, ip_address

from officer_operator.hq.password import viewer_password
from officer_operator.hq.settings import Settings
from officer_operator.hq.store.access import Store
from officer_operator.hq.store.database import number
from officer_operator.hq.tokens import digest

SIGN_IN_SECONDS = 14 * 24 * 3600
GUESSES_A_MINUTE = 20
UNGUESSABLE_LENGTH = 32

log = logging.getLogger(__name__)


class TooManyGuesses(Exception):
    pass


class Viewers:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store = store
        self._proxies = settings.trusted_proxy
        password = viewer_password(settings.data, settings.viewer_password)
        self._password = digest(password)
        # A limit lets one guesser lock out all who share its proxy, so only a short password has one.
        self._limit_guesses = len(password) < UNGUESSABLE_LENGTH
        self._wrong: Counter[str | None] = Counter()
        self._counting_since = time.monotonic()
        self._unsaved: dict[bytes, int] = {}
        """Expiry times that are not stored yet. A full disk must not keep viewers from reading."""

    def is_password(self, guess: str, peer: str | None) -> bool:
        if time.monotonic() > self._counting_since + 60:
            self._wrong.clear()
            self._counting_since = time.monotonic()
        if self._wrong[peer] >= GUESSES_A_MINUTE:
            raise TooManyGuesses
        right = hmac.compare_digest(digest(guess.strip()), self._password)
        if not right and self._limit_guesses:
            self._wrong[peer] += 1
        return right

    def is_proxy(self, peer: str) -> bool:
        address = ip_address(peer)
        if isinstance(address, IPv6Address):
            address = address.ipv4_mapped or address
        return any(address in network for network in self._proxies)

    def is_signed_in(self, cookie: str) -> bool:
        key = self._key(cookie)
        stored = "SELECT max(expires) FROM sign_ins WHERE digest = ?"
        expires = self._unsaved[key] if key in self._unsaved else number(self._store.reader, stored, key)
        return expires > time.time()

    async def sign_in(self) -> str:
        cookie = secrets.token_urlsafe(32)
        await self._set_expiry(cookie, int(time.time()) + SIGN_IN_SECONDS)
        return cookie

    async def sign_out(self, cookie: str) -> None:
        if self.is_signed_in(cookie):
            await self._set_expiry(cookie, 0)

    async def _set_expiry(self, cookie: str, expires: int) -> None:
        self._unsaved[self._key(cookie)] = expires
        try:
            await self.save()
        except sqlite3.Error as error:
            log.warning("Sign-ins are kept in memory for now", extra={"cause": str(error)})

    async def save(self) -> None:
        """Stores the sign-ins and sign-outs that are only in memory."""
        if changes := self._unsaved.copy():
            await self._store.write(_save, changes)
            self._unsaved = dict(self._unsaved.items() - changes.items())

    def _key(self, cookie: str) -> bytes:
        # Keyed by the password, so that changing it signs everyone out.
        return hmac.digest(self._password, digest(cookie), "sha256")


def _save(db: sqlite3.Connection, expiries: dict[bytes, int]) -> None:
    db.executemany("INSERT OR REPLACE INTO sign_ins VALUES (?, ?)", expiries.items())
    db.execute("DELETE FROM sign_ins WHERE expires <= ?", (int(time.time()),))
