"""Officers' tokens: files in a mounted Secret, and ones that HQ issued and keeps as hashes."""

import hashlib
import secrets
import sqlite3
import time
from pathlib import Path

from officer_operator.errors import OfficerError

_LISTING_SECONDS = 1


def digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="surrogateescape")).digest()


def issue(db: sqlite3.Connection, officer: str) -> str:
    token = f"hqt_{secrets.token_hex(24)}"
    db.execute("INSERT INTO tokens VALUES (?, ?)", (digest(token), officer))
    return token


def revoke(db: sqlite3.Connection, officer: str) -> int:
    return db.execute("DELETE FROM tokens WHERE officer = ?", (officer,)).rowcount


class Tokens:
    def __init__(self, db: sqlite3.Connection, folder: Path | None) -> None:
        if folder and not folder.is_dir():
            raise OfficerError(f"--tokens: {folder} is not a folder")
        self._db = db
        self._folder = folder
        self._listing: dict[str, bytes | None] = {}
        self._listed_at = float("-inf")

    def owner(self, token: str, asked_for: str) -> str | None:
        """The officer that a token belongs to: `asked_for`, if it is shared by several."""
        given = digest(token)
        if "." not in asked_for and self._mounted(asked_for.replace(":", ".")) == given:
            return asked_for
        if row := self._db.execute("SELECT officer FROM tokens WHERE digest = ?", (given,)).fetchone():
            return str(row[0])
        # The listing may be stale, so it only ever explains a refusal.
        others = (name for name, held in self._listed().items() if held == given and name != asked_for)
        return next(others, None)

    def officers(self) -> set[str]:
        issued = {officer for (officer,) in self._db.execute("SELECT officer FROM tokens")}
        return issued | {name for name, held in self._listed().items() if held}

    def _mounted(self, file_name: str) -> bytes | None:
        if not self._folder or "/" in file_name or file_name.startswith("."):
            return None
        try:
            token = (self._folder / file_name).read_text("utf-8-sig").strip()
        except (OSError, ValueError):
            return None
        return digest(token) if token else None

    def _listed(self) -> dict[str, bytes | None]:
        if self._folder and time.monotonic() > self._listed_at + _LISTING_SECONDS:
            names = [path.name for path in self._folder.glob("*")]
            self._listing = {name.replace(".", ":"): self._mounted(name) for name in names}
            self._listed_at = time.monotonic()
        return self._listing
