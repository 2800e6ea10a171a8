"""What `officerctl run` was told."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple


class Grant(NamedTuple):
    """Lets one Officer reach the pods of other namespaces."""

    namespace: str
    officer: str
    pattern: str


@dataclass(frozen=True)
class Settings:
    identity: str
    namespaces: tuple[str, ...]
    """Empty means all of them."""
    lease_namespace: str | None
    grants: tuple[Grant, ...]
    metrics_port: int
    fence_seconds: float
    finished_ttl: float
    hq_poll_seconds: float

    def reaches(self, officer_namespace: str, officer: str, pod_namespace: str) -> bool:
        return pod_namespace == officer_namespace or any(
            (grant.namespace, grant.officer) == (officer_namespace, officer)
            and fnmatchcase(pod_namespace, grant.pattern)
            for grant in self.grants
        )
