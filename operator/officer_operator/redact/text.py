"""Text that any store accepts, and the cut."""

ELLIPSIS = "…"


def encode(text: str) -> bytes:
    """UTF-8 without NULs. A lone surrogate becomes a question mark."""
    return text.encode(errors="replace").replace(b"\0", b"")


def cut(text: str, limit: int = 8192, missing: int = 0) -> str:
    """At most `limit` bytes, marker included. `missing` counts bytes that were removed before."""
    if not missing and len(text) <= (limit if text.isascii() else limit // 4) and text.isascii():
        return text.replace("\0", "")
    data = encode(text.removesuffix(ELLIPSIS) if missing else text)
    if not missing and len(data) <= limit:
        return data.decode()
    total = len(data) + missing
    room = limit - len(_marker(total).encode())
    kept = data[: max(room, 0)].decode(errors="ignore")
    return kept + _marker(total - len(kept.encode())) if room >= 0 else ""


def _marker(count: int) -> str:
    return f"{ELLIPSIS} [truncated {count} bytes]"
