"""Whether any operator is at work, going by the Leases that its replicas renew."""

import asyncio
from datetime import UTC, datetime
from typing import Final

from officer_operator.api.names import OPERATOR, REPLICAS_LABEL
from officer_operator.controller.sharding import LEASE_SECONDS, RENEW_SECONDS
from officer_operator.kube.cluster import Cluster, KubeError
from officer_operator.kube.resources import LEASES

NOT_RUNNING: Final = (
    "No operator is running, so nothing is forwarded until one does. Start one with `officerctl run`,"
    f" or see why the chart's is down with: kubectl describe pods -A -l app.kubernetes.io/name={OPERATOR}"
)


def not_acting(namespace: str) -> str:
    return (
        f"No operator has acted on it. Check that one runs, and that it watches namespace {namespace}"
        " (the chart's value namespaces, or --namespace of `officerctl run`)."
    )


async def replicas(cluster: Cluster) -> int | None:
    """None if the user may not see Leases."""
    try:
        renewed = await _renewals(cluster)
        now = datetime.now(UTC)
        recent = sum(abs((now - at).total_seconds()) < LEASE_SECONDS for at in renewed.values())
        if recent or not renewed:
            return recent
        # Our clock may differ from theirs: a Lease that moves is alive, whatever time it gives.
        await asyncio.sleep(RENEW_SECONDS * 1.5)
        return len((await _renewals(cluster)).items() - renewed.items())
    except KubeError as error:
        if error.status == 403:
            return None
        raise


async def _renewals(cluster: Cluster) -> dict[str, datetime]:
    return {
        lease["metadata"]["uid"]: datetime.fromisoformat(lease["spec"]["renewTime"])
        for lease in await cluster.list(LEASES, None, REPLICAS_LABEL)
        if "renewTime" in lease["spec"]
    }
