"""What `officerctl hq` is told."""

from dataclasses import dataclass, field
from ipaddress import IPv4Network, IPv6Network
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    data: Path
    listen: tuple[str | None, int]
    tokens: Path | None = None
    viewer_password: str | None = field(default=None, repr=False)
    trusted_header: str | None = None
    trusted_proxy: tuple[IPv4Network | IPv6Network, ...] = ()
    retain_age: int = 0
    """Seconds; 0 is no limit."""
    retain_size: int = 0
    """Bytes; 0 is no limit."""
