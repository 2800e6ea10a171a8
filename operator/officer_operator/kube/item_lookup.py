"""Finds at which HQ, and under which officer, an item's transcript is."""

from typing import NamedTuple

from officer_operator.api.claimed_item import FINAL_PHASES
from officer_operator.errors import OfficerError
from officer_operator.kube.cluster import Cluster
from officer_operator.kube.resources import CLAIMED_ITEMS, OFFICERS, Object


class Located(NamedTuple):
    hq_url: str
    officer_id: str
    item_id: str
    claims: list[Object]
    """None are left of an item that was finished long ago."""

    @property
    def over(self) -> bool:
        phases = {claim.get("status", {}).get("phase") for claim in self.claims}
        return bool(phases) and phases <= set(FINAL_PHASES)


async def locate(cluster: Cluster, namespace: str, item: str, officer: str | None) -> Located:
    """`item` is a ClaimedItem's name or an item's id, and `officer` an Officer's name or id."""
    officers = {
        one["metadata"]["name"]: one["spec"]
        for one in await cluster.list(OFFICERS, namespace)
        if officer in (None, one["metadata"]["name"], one["spec"]["id"])
    }
    if not officers:
        raise OfficerError(
            f"namespace {namespace} has no Officer{f' {officer}' if officer else ''}: "
            "pick another with -n, or give both --hq-url and --officer"
        )

    def place(owner: str, item_id: object) -> tuple[str, str, str]:
        return officers[owner]["hq"]["url"].rstrip("/"), officers[owner]["id"], str(item_id)

    claims = [
        (place(claim["spec"]["officerRef"]["name"], claim["spec"]["itemID"]), claim)
        for claim in await cluster.list(CLAIMED_ITEMS, namespace)
        if claim["spec"]["officerRef"]["name"] in officers
    ]
    places = (
        {at for at, claim in claims if claim["metadata"]["name"] == item}
        or {at for at, _ in claims if at[2] == item}
        or {place(owner, item) for owner in officers}
    )
    if len(places) > 1:
        names = sorted(owner for owner in officers if place(owner, item) in places)
        unclaimed = "" if any(at in places for at, _ in claims) else "has no claim here, and "
        raise OfficerError(
            f"item {item} {unclaimed}could be of several officers: add --officer {' or '.join(names[:5])}"
        )
    found = places.pop()
    return Located(*found, [claim for at, claim in claims if at == found])
