"""Everything that `init` proposes, from what it was told and what it found."""

import re
from typing import Final, NamedTuple

from pydantic import ValidationError

from officer_operator.api.base import problems
from officer_operator.api.names import API_VERSION, OFFICER_LABEL
from officer_operator.api.officer import OfficerSpec
from officer_operator.controller.records import OfficerRecord
from officer_operator.errors import OfficerError
from officer_operator.kube.resources import Object
from officer_operator.onboard import sidecar
from officer_operator.onboard.agent import Agent
from officer_operator.onboard.installation import BundledHq, Installation
from officer_operator.onboard.workload import Workload
from officer_operator.wire.ccd import DEFAULT_PORT

_LABEL_VALUE: Final = r"[a-z0-9]([-a-z0-9.]{0,61}[a-z0-9])?"


class Wishes(NamedTuple):
    officer: str | None
    officer_id: str | None
    claims: str | None
    hq_url: str | None
    image: str | None
    port: int | None


class Proposal(NamedTuple):
    workload: Workload
    officer_name: str
    spec: OfficerSpec
    officer: Object | None
    """None if it exists already."""
    patch: Object
    hq: BundledHq | None
    notes: list[str]


def officer_name(workload: Workload, wishes: Wishes) -> str:
    labelled = workload.template.get("metadata", {}).get("labels", {}).get(OFFICER_LABEL)
    name: str = wishes.officer or labelled or workload.name[:63].rstrip("-.")
    if not re.fullmatch(_LABEL_VALUE, name):
        raise OfficerError(
            f"{name!r} cannot name an Officer: give --officer up to 63 lower-case letters, digits and dashes"
        )
    return name


def propose(
    workload: Workload,
    container: Object,
    agent: Agent,
    wishes: Wishes,
    installed: Installation,
    existing: OfficerRecord | None,
) -> Proposal:
    name = officer_name(workload, wishes)
    if not (image := wishes.image or installed.image):
        raise OfficerError(
            "found no operator to take the sidecar's image from: install the chart first, or give --image"
        )
    officer = None if existing else _officer(name, workload, wishes, installed)
    spec = _joinable(existing, wishes) if existing else _validated(officer or {})
    policy = {"imagePullPolicy": installed.pull_policy} if installed.pull_policy and not wishes.image else {}
    patch, notes = sidecar.patch(workload, container, agent, name, spec.ccd, {"image": image} | policy)

    hq = installed.hq if installed.hq and installed.hq.url == spec.hq.url.rstrip("/") else None
    if not hq and not existing and spec.claims == "PerPod":
        notes.append("An HQ with a work queue refuses items that it does not know. For one, add --claims HQ.")
    has = [secret["name"] for secret in workload.template["spec"].get("imagePullSecrets", ())]
    if not wishes.image and (lacks := [one for one in installed.pull_secrets if one not in has]):
        notes.append(f"The operator pulls its image with Secret {lacks[0]}. These pods may need it too.")
    return Proposal(workload, name, spec, officer, patch, hq, notes)


def _officer(name: str, workload: Workload, wishes: Wishes, installed: Installation) -> Object:
    if not (url := wishes.hq_url or (installed.hq and installed.hq.url)):
        raise OfficerError(
            "found no bundled HQ: set the chart's hq.enabled=true, or give yours with --hq-url"
        )
    # The namespace keeps two teams' agent-0 apart at HQ.
    area = _words(workload.namespace or "default")[:26].rstrip("-")
    officer_id = wishes.officer_id or f"{_words(name)[: 53 - len(area)].rstrip('-')}:{area}"
    return {
        "apiVersion": API_VERSION,
        "kind": "Officer",
        "metadata": {"name": name} | ({"namespace": workload.namespace} if workload.namespace else {}),
        "spec": {
            "id": officer_id,
            "hq": {"url": url, "tokenSecretRef": {"name": f"{name}-hq-token", "key": "token"}},
            "ccd": {
                "port": wishes.port or DEFAULT_PORT,
                "bearerSecretRef": {"name": f"{name}-ccd", "key": "bearer"},
            },
            "transcript": {"enabled": True},
            "claims": wishes.claims or "PerPod",
        },
    }


def _words(name: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", name))


def _validated(officer: Object) -> OfficerSpec:
    try:
        return OfficerSpec.model_validate(officer["spec"])
    except ValidationError as error:
        raise OfficerError(f"the Officer would not be valid: {'; '.join(problems(error))}") from None


def _joinable(existing: OfficerRecord, wishes: Wishes) -> OfficerSpec:
    """An Officer that exists is never changed: the workload joins it as it is."""
    spec, name = existing.spec, existing.key[1]
    bearer = spec and spec.hq.token_secret_ref and spec.ccd.bearer_secret_ref
    if not spec or not bearer or "{instance}" in bearer.name or spec.instances.selector:
        raise OfficerError(
            f"Officer {name} exists, and does not find its pods by the usual label with one bearer for all:"
            " name a new one with --officer"
        )
    for flag, wanted, actual in (
        ("--id", wishes.officer_id, spec.id),
        ("--claims", wishes.claims, spec.claims),
        ("--hq-url", wishes.hq_url, spec.hq.url.rstrip("/")),
        ("--port", wishes.port, spec.ccd.port),
    ):
        if wanted not in (None, actual):
            raise OfficerError(
                f"Officer {name} exists with {actual}, not your {flag}: edit it, or name a new one with --officer"
            )
    return spec
