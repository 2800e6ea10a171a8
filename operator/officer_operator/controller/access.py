"""Who may make the operator use a Secret. Creating an Officer must not be a way to read one."""

import ssl
from functools import lru_cache
from typing import NamedTuple, Protocol

from officer_operator.api.names import HQ_URL_ANNOTATION
from officer_operator.api.officer import OfficerSpec
from officer_operator.api.pods import Pod
from officer_operator.controller.reasons import Verdict
from officer_operator.controller.records import Key
from officer_operator.controller.secrets import Secret
from officer_operator.redact import is_credential_name


class Vault(Protocol):
    def __getitem__(self, key: Key) -> Secret: ...


class HqAccess(NamedTuple):
    url: str
    officer: str
    token: str
    authority: str | None


class CcdAccess(NamedTuple):
    host: str
    port: int
    bearer: str


class Masks(NamedTuple):
    """What to redact by value."""

    values: tuple[str, ...]
    credentials: tuple[str, ...]


def hq_secrets(namespace: str, spec: OfficerSpec) -> list[Key]:
    return [(namespace, ref.name) for ref in (spec.hq.token_secret_ref, spec.hq.ca_secret_ref) if ref]


def pod_secrets(pod: Pod) -> list[Key]:
    return list(dict.fromkeys((pod.namespace, use.name) for use in pod.secrets))


def hq_access(namespace: str, spec: OfficerSpec, vault: Vault) -> HqAccess | Verdict:
    """The token's owner says where it may go."""
    ref, url = spec.hq.token_secret_ref, spec.hq.url
    assert ref
    key = namespace, ref.name
    annotate = f"kubectl -n {namespace} annotate secret {ref.name} --overwrite {HQ_URL_ANNOTATION}={url}"
    if absent := _absent(key, vault[key], ref.key, then=f" && {annotate}"):
        return absent
    if not spec.hq.is_approved_by(vault[key].hq_url):
        return Verdict(
            "SecretNotAllowed",
            f"Secret {ref.name} does not say that it may be sent to this HQ. If it may, run: {annotate}",
        )
    token = _bearer(key, vault[key], ref.key)
    if isinstance(token, Verdict):
        return token
    authority = None
    if ca := spec.hq.ca_secret_ref:
        if absent := _absent((namespace, ca.name), vault[namespace, ca.name], ca.key):
            return absent
        # One answer for a missing key and a wrong one, which tells nothing about somebody else's Secret.
        authority = vault[namespace, ca.name].data.get(ca.key, "")
        if not _is_pem(authority):
            return Verdict(
                "SecretInvalid", f"Put HQ's CA certificate, as PEM, in key {ca.key} of Secret {ca.name}."
            )
    return HqAccess(url, spec.id, token, authority)


def ccd_access(spec: OfficerSpec, pod: Pod, instance: str, vault: Vault) -> CcdAccess | Verdict:
    """The pod is sent only what it already has."""
    ref = spec.ccd.bearer_secret_ref
    assert ref and pod.ip
    name = ref.name.replace("{instance}", instance)
    if not any(use.name == name and use.key in (None, ref.key) for use in pod.secrets):
        return Verdict(
            "SecretNotAllowed",
            f"Pod {pod.name} does not itself receive key {ref.key} of Secret {name}. Set"
            " spec.ccd.bearerSecretRef of the Officer to the Secret and key that the pod's ccd gets its bearer from.",
        )
    key = pod.namespace, name
    bearer = _absent(key, vault[key], ref.key) or _bearer(key, vault[key], ref.key)
    return bearer if isinstance(bearer, Verdict) else CcdAccess(pod.ip, spec.ccd.port, bearer)


def masks(namespace: str, spec: OfficerSpec, pods: list[Pod], instance: str, vault: Vault) -> Masks | Verdict:
    values: list[str] = []
    credentials: list[str] = []
    for home, use in ((pod.namespace, use) for pod in pods for use in pod.secrets):
        secret = vault[home, use.name]
        if secret.unreadable:
            return Verdict(
                "RedactionFailed", f"Secret {use.name} of the pod cannot be read, as {secret.unreadable}"
            )
        for key, value in secret.items(use.key):
            is_credential = is_credential_name(key) or is_credential_name(use.variable)
            (credentials if is_credential else values).append(value)
    token, bearer = spec.hq.token_secret_ref, spec.ccd.bearer_secret_ref
    credentials += vault[namespace, token.name].values(token.key) if token else []
    if bearer and pods:
        credentials += vault[pods[0].namespace, bearer.name.replace("{instance}", instance)].values(
            bearer.key
        )
    return Masks(tuple(values), tuple(credentials))


def _absent(key: Key, secret: Secret, field: str, then: str = "") -> Verdict | None:
    where = f"Secret {key[1]} in namespace {key[0]}"
    if secret.unreadable:
        return Verdict(
            "SecretMissing",
            f"{where} cannot be read, as {secret.unreadable}. Check the operator's RBAC there.",
        )
    if not secret.missing:
        return None
    create = f"kubectl -n {key[0]} create secret generic {key[1]} --from-file={field}=FILE"
    return Verdict("SecretMissing", f"{where} does not exist. Create it: {create}{then}")


def _bearer(key: Key, secret: Secret, field: str) -> str | Verdict:
    if field not in secret.data:
        return Verdict("SecretMissing", f"Secret {key[1]} in namespace {key[0]} has no key {field}. Add it.")
    value = secret.data[field].removeprefix("\ufeff").strip()
    if value and value.isascii() and value.isprintable():
        return value
    return Verdict("SecretInvalid", f"Key {field} of Secret {key[1]} must be one line of ASCII. Replace it.")


@lru_cache(maxsize=256)
def _is_pem(authority: str) -> bool:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=authority)
    except (ssl.SSLError, ValueError, TypeError):
        return False
    return True
