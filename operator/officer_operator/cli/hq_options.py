"""How `logs` and `seat-sync` are told where the bundled HQ is, and what opens it."""

import os
from pathlib import Path
from urllib.parse import urlsplit

import click


def api_url(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    """The address in the browser's bar will do, and gets its /api/v1."""
    if value is None:
        return None
    try:
        url = urlsplit(value.strip())
        if url.scheme in ("http", "https") and url.hostname and url.port != 0 and "@" not in url.netloc:
            return f"{url.scheme}://{url.netloc}{url.path.rstrip('/') or '/api/v1'}"
    except ValueError:
        pass
    raise click.BadParameter("it must be http(s)://HOST[:PORT][/PATH], with no user or password")


def credential(file: Path | None, variable: str) -> str:
    """Empty if there is none. It is never a flag's value, which `ps` would show."""
    return (file.read_text("utf-8-sig", errors="replace") if file else os.environ.get(variable, "")).strip()
