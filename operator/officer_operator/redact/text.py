"""Text that any store accepts, and the cut."""

ELLIPSIS = "…"


def encode(text: str) -> bytes:
    """UTF-8, in which a lone surrogate becomes a question mark."""
    return text.encode("utf-8", "replace")


def cut(text: str, limit: int = 8192, missing: int = 0) -> str:
    """At most `limit` bytes, marker included. `missing` counts bytes that were removed before."""
    if not missing and len(text) <= limit and text.isascii() and "\0" not in text:
        return text
    data = encode(text.removesuffix(ELLIPSIS) if missing else text).replace(b"\0", b"")
    if not missing and len(data) <= limit:
        return data.decode()
    total = len(data) + missing
    room = limit - len(encode(_marker(total)))
    if room < 0:
        return _head(data, limit)
    kept = _head(data, room)
    return kept + _marker(total - len(encode(kept)))


def _head(data: bytes, size: int) -> str:
    return data[:size].decode(errors="ignore")


def _marker(count: int) -> str:
    return f"{ELLIPSIS} [truncated {count} bytes]"
