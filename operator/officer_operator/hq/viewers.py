"""Who may read: the password as a bearer, a signed-in browser, or a person that a trusted proxy names."""

import hmac
import secrets
import sqlite3
import time
from collections import Counter
from ipaddress import IPv6Address, ip_address

from officer_operator.hq.password import viewer_password
from officer_operator.hq.settings import Settings
from officer_operator.hq.store.access import Store
from officer_operator.hq.tokens import digest

SIGN_IN_SECONDS = 14 * 24 * 3600
GUESSES_A_MINUTE = 20
UNGUESSABLE_LENGTH = 32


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
        query = "SELECT 1 FROM sign_ins WHERE digest = ? AND expires > ?"
        return bool(self._store.reader.execute(query, (self._key(cookie), time.time())).fetchone())

    async def sign_in(self) -> str:
        cookie = secrets.token_urlsafe(32)

        def remember(db: sqlite3.Connection) -> None:
            now = int(time.time())
            db.execute("DELETE FROM sign_ins WHERE expires <= ?", (now,))
            db.execute("INSERT INTO sign_ins VALUES (?, ?)", (self._key(cookie), now + SIGN_IN_SECONDS))

        await self._store.write(remember)
        return cookie

    async def sign_out(self, cookie: str) -> None:
        key = self._key(cookie)
        await self._store.write(
            lambda db: db.execute("DELETE FROM sign_ins WHERE digest = ?", (key,)).rowcount
        )

    def _key(self, cookie: str) -> bytes:
        # Keyed by the password, so that changing it signs everyone out.
        return hmac.digest(self._password, digest(cookie), "sha256")
