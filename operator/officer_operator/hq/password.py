"""The viewers' password: the configured one, or one that HQ makes rather than stand open."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from officer_operator.errors import OfficerError

FILE_NAME = "viewer-password"


def viewer_password(data: Path, configured: str | None) -> str:
    if configured and configured.strip():
        return configured.strip()
    path = data / FILE_NAME
    if not path.exists():
        # Linked into place, so that two processes that start together agree, and none reads half of it.
        with tempfile.NamedTemporaryFile("w", dir=data) as draft, suppress(FileExistsError):
            print(secrets.token_hex(16), file=draft, flush=True)
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    if password := path.read_text("utf-8-sig", errors="replace").strip():
        return password
    raise OfficerError(f"{path} is empty: write a password there, or delete it to have one made")
