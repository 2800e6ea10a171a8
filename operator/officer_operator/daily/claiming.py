"""Makes a ClaimedItem, or renews the one that is open."""

import hashlib
import re
from collections.abc import Sequence
from typing import Final, NamedTuple

from pydantic import ValidationError

from officer_operator.api import names
from officer_operator.api.claimed_item import InstanceRef, item_id
from officer_operator.controller.claims.target import switched_off
from officer_operator.controller.records import ClaimRecord, Key, OfficerRecord
from officer_operator.daily import inventory
from officer_operator.daily.inventory import Instances, choices, is_open, latest
from officer_operator.errors import OfficerError
from officer_operator.forward.render import moment
from officer_operator.kube.cluster import Cluster, KubeError
from officer_operator.kube.resources import CLAIMED_ITEMS, Object

_EXACT_IN_JSON: Final = 2**53


class Claimed(NamedTuple):
    body: Object
    verb: str
    warnings: list[str]


def typed_id(text: str) -> int | str:
    """An integer only where every reader spells it the same: not 007, nor what a double would round."""
    if re.fullmatch("0|[1-9][0-9]{0,15}", text) and int(text) < _EXACT_IN_JSON:
        return int(text)
    try:
        return item_id(text)
    except ValueError as error:
        raise OfficerError(f"{text[:80]!r} cannot be an item: {error}") from None


def timestamp(at: int) -> str:
    """To the millisecond, since a window's edge decides which item a line belongs to."""
    return moment(at).isoformat(timespec="milliseconds").replace("+00:00", "Z")


async def claim(
    cluster: Cluster,
    namespace: str,
    item: int | str,
    officer_name: str | None,
    instance_name: str | None,
    lease: float | None,
) -> Claimed:
    officers, claims = await inventory.officers_and_claims(cluster, namespace)
    officers = inventory.named(officers, officer_name, namespace)
    pods = await inventory.instances(cluster, officers)
    officer = _pick_officer(officers, pods, instance_name)
    instance = _pick_instance(officer, pods, instance_name)
    subject = officer.key, str(item)
    rivals = [x for x in claims if x.item == subject or (x.officer, x.instance) == (officer.key, instance)]
    now = inventory.now_ms()
    last = latest([x for x in rivals if x.claimed <= now or (x.item, x.instance) == (subject, instance)])
    warnings = _obstacles(officer, pods, instance)
    expiry = {"leaseExpiresAt": timestamp(now + round(lease * 1000))} if lease else {}

    if last and is_open(last) and (last.item, last.instance) == (subject, instance):
        name = last.metadata.name
    else:
        _refuse_to_cut_off(officer, pods, instance, rivals)
        body = _new_claim(officer.key, item, instance, last, {"claimedAt": timestamp(now)} | expiry)
        name = body["metadata"]["name"]
        try:
            made = await cluster.create(CLAIMED_ITEMS, body)
            return Claimed(made, "created", warnings + _displaced(officer, rivals))
        except KubeError as error:
            if error.status != 409:  # else the same command, run twice at once, has just made it
                raise
    renewed = await cluster.patch(CLAIMED_ITEMS, namespace, name, {"spec": expiry})
    return Claimed(renewed, "renewed" if lease else "unchanged", warnings)


def _names(officer: OfficerRecord, pods: Instances | None) -> dict[str, str]:
    """Each pod's name as an instance. One that is being deleted takes no new work."""
    staying = [pod for pod in (pods or {}).get(officer.key, ()) if not pod.deleting]
    return {pod.name: name for pod in staying if (name := officer.instance_name(pod))}


def _pick_officer(
    officers: Sequence[OfficerRecord], pods: Instances | None, instance: str | None
) -> OfficerRecord:
    owners = [x for x in officers if any(instance in pair for pair in _names(x, pods).items())]
    if len(officers := owners or officers) > 1:
        known = choices(officer.key[1] for officer in officers)
        raise OfficerError(f"there are several Officers: add --officer with one of {known}")
    return officers[0]


def _pick_instance(officer: OfficerRecord, pods: Instances | None, wanted: str | None) -> Key:
    (home, name), known = officer.key, _names(officer, pods)
    if wanted:
        namespace, _, instance = wanted.rpartition("/")
        try:
            InstanceRef(name=instance, namespace=namespace or None)
        except ValidationError:
            raise OfficerError(f"--instance {wanted!r} is not NAME or NAMESPACE/NAME") from None
        by_pod_name = namespace in ("", home) and instance not in known.values()
        return namespace or home, known.get(instance, instance) if by_pod_name else instance
    if pods is None:
        raise OfficerError(f"you may not list the pods of namespace {home}: name one with --instance")
    if not known:
        raise OfficerError(
            f"Officer {name} has no instance in namespace {home}: see `officerctl status`,"
            " or name one that is to come with --instance"
        )
    if len(set(known.values())) > 1:
        raise OfficerError(
            f"Officer {name} has several instances: add --instance with one of {choices(known.values())}"
        )
    return home, min(known.values())


def _new_claim(
    officer: Key, item: int | str, instance: Key, last: ClaimRecord | None, times: dict[str, str]
) -> Object:
    """Its name follows from what came before it, so that a retry cannot make it twice."""
    digest = hashlib.sha256(repr((officer, item, instance, last and last.uid)).encode()).hexdigest()
    stem = re.sub("[^a-z0-9]+", "-", f"{officer[1][:30]}-{item}".lower())[:54].strip("-")
    elsewhere = {} if instance[0] == officer[0] else {"namespace": instance[0]}
    return {
        "metadata": {
            "name": f"{stem}-{digest[:8]}",
            "namespace": officer[0],
            "labels": {names.MANAGED_BY_LABEL: names.CLI},
        },
        "spec": {
            "officerRef": {"name": officer[1]},
            "itemID": item,
            "instanceRef": {"name": instance[1]} | elsewhere,
            **times,
        },
    }


def _is_absent(officer: OfficerRecord, pods: Instances | None, instance: Key) -> bool:
    return (
        pods is not None
        and instance[0] == officer.key[0]
        and instance[1] not in _names(officer, pods).values()
    )


def _refuse_to_cut_off(
    officer: OfficerRecord, pods: Instances | None, instance: Key, rivals: Sequence[ClaimRecord]
) -> None:
    """A mistyped name must not end the claim of an instance that is at work."""
    working = [x for x in rivals if is_open(x) and not _is_absent(officer, pods, x.instance)]
    if working and _is_absent(officer, pods, instance):
        holder, item = working[0].instance[1], working[0].item[1]
        raise OfficerError(
            f"Officer {officer.key[1]} has no instance {instance[1]}, and {holder} is working on item {item}:"
            f" correct --instance, or first run `officerctl release {item}`"
        )


def _obstacles(officer: OfficerRecord, pods: Instances | None, instance: Key) -> list[str]:
    off, known = switched_off(officer), _names(officer, pods).values()
    found = [off.message] if off else []
    if _is_absent(officer, pods, instance):
        others = f" Its instances are {choices(known)}." if known else ""
        found.append(f"Officer {officer.key[1]} has no instance {instance[1]}, so the claim waits.{others}")
    return found


def _displaced(officer: OfficerRecord, rivals: Sequence[ClaimRecord]) -> list[str]:
    found = [
        f"This ends the claim of {rival.instance[1]} on item {rival.item[1]}."
        for rival in rivals
        if is_open(rival)
    ]
    if officer.spec and officer.spec.claims != "Manual":
        found.append(f"Officer {officer.key[1]} makes its own claims (claims: {officer.spec.claims}).")
    return found
