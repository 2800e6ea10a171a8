"""What every loop of the operator shares."""

from dataclasses import dataclass, field

from officer_operator.controller.cache import Cache
from officer_operator.controller.events import Events
from officer_operator.controller.freshness import Freshness
from officer_operator.controller.pace import Pace
from officer_operator.controller.secrets import Secrets
from officer_operator.controller.settings import Settings
from officer_operator.controller.sharding import Replicas
from officer_operator.forward.allowance import Allowance
from officer_operator.forward.http import Pools
from officer_operator.kube.cluster import Cluster


@dataclass(frozen=True)
class Context:
    settings: Settings
    cluster: Cluster
    cache: Cache
    freshness: Freshness
    replicas: Replicas
    secrets: Secrets
    events: Events
    ccd_pools: Pools
    hq_pools: Pools
    allowance: Allowance = field(default_factory=Allowance)
    routine_saves: Pace = field(default_factory=lambda: Pace(per_second=100))
    """Claims that wake together would save together ever after, and hold up their own events."""
