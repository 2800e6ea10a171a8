"""The Officer resource: an agent role, its pods, and where their transcripts go."""

import ipaddress
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, AwareDatetime, Field, WithJsonSchema, field_validator

from officer_operator.api.base import Metadata, Model, Rule, Spec, Status, matches
from officer_operator.api.base import Name as ObjectName
from officer_operator.api.names import OFFICER_ID, OFFICER_ID_FORM, TRANSCRIPT_SCHEMA
from officer_operator.redact import PatternError, check_pattern
from officer_operator.wire.ccd import DEFAULT_PORT

_PORT = "([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5])"
_RESERVED_KEYS = {"id": "spec.id", "hq_url": "spec.hq.url", "transcript": "spec.transcript"}


def _compiles(regex: str) -> str:
    try:
        check_pattern(regex)
    except PatternError as error:
        raise ValueError(str(error)) from None
    return regex


Regex = Annotated[str, Field(min_length=1, max_length=1024), AfterValidator(_compiles)]
SchemaVersion = Annotated[int, Field(ge=1, le=1_000_000, strict=True)]
SecretKey = Annotated[str, Field(max_length=253, pattern=r"^[-._a-zA-Z0-9]+$")]
Flag = Annotated[bool, Field(strict=True)]


class TokenRef(Spec):
    name: ObjectName
    """A Secret in the Officer's namespace. Its annotation officer-operator.dev/hq-url must equal hq.url."""
    key: SecretKey = "token"
    """The key that holds the token."""


class CaRef(Spec):
    name: ObjectName
    """A Secret in the Officer's namespace."""
    key: SecretKey = "ca.crt"
    """The key that holds the PEM certificates."""


class BearerRef(Spec):
    name: str = Field(max_length=253)
    """A Secret in the pod's namespace that the pod itself references. {instance} is the instance's name."""
    key: SecretKey = "bearer"
    """The key that holds the bearer."""

    rules = (
        matches(
            "name", r"([-a-z0-9.]|\{instance\})+", "name must be a Secret's name, and may hold {instance}"
        ),
    )


class Hq(Spec):
    url: str = Field(max_length=2048)
    """The base of HQ's API, such as https://hq.example.com/api/v1."""
    token_secret_ref: TokenRef | None = None
    """The officer's token at HQ."""
    ca_secret_ref: CaRef | None = None
    """The certificate authority to trust for HQ, in place of the public ones."""

    @field_validator("url")
    @classmethod
    def _has_a_host(cls, url: str) -> str:
        """More than the API server's pattern can tell."""
        try:
            host = urlsplit(url).hostname or ""
            host.encode("idna")
            if ":" in host or re.fullmatch(r"\d+(\.\d+){3}", host):
                ipaddress.ip_address(host)
        except ValueError:
            raise ValueError("its host is neither a DNS name nor an IP address") from None
        return url

    def is_approved_by(self, annotation: object) -> bool:
        """Whether a Secret with that hq-url annotation may be sent here."""
        return isinstance(annotation, str) and annotation.rstrip("/") == self.url.rstrip("/")

    rules = (
        matches(
            "url",
            rf"https?://([-A-Za-z0-9._]+|\[[0-9A-Fa-f:.]+\])(:{_PORT})?(/[-A-Za-z0-9._~%:@+=/]*)?",
            "url must be http(s)://host[:port][/path], with no user, query or fragment",
        ),
    )


class Ccd(Spec):
    port: int = Field(DEFAULT_PORT, ge=1, le=65535, strict=True)
    """The port that the pod's ccd listens on."""
    bearer_secret_ref: BearerRef | None = None
    """The bearer that the ccd expects."""


class RedactPattern(Spec):
    name: str = Field(max_length=63, pattern=r"^[A-Za-z0-9][-A-Za-z0-9_.]*$")
    """Shown in place of a match, as [redacted:name]."""
    regex: Regex
    """In RE2 syntax."""


class Redact(Spec):
    patterns: list[RedactPattern] = Field(default_factory=list, max_length=100)
    """Masked after the built-in rules, which cannot be turned off."""


class Transcript(Spec):
    enabled: Flag = False
    """Unless true, nothing is read or sent."""
    overflow_policy: Literal["Block", "DropOldest"] = "Block"
    """While HQ is down: Block waits and loses nothing; DropOldest keeps the newest 1,000 events."""
    forwarder: Literal["Operator", "Consumer"] = "Operator"
    """Who forwards: the operator, or the image that reads the published config."""
    redact: Redact = Field(default_factory=Redact)
    """More things to mask."""


class Requirement(Spec):
    key: str = Field(max_length=317)
    """The label."""
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"]
    """How the label relates to the values."""
    values: list[str] = Field(default_factory=list, max_length=100)
    """Needed for In and NotIn, and for no other."""

    rules = (
        Rule(
            "values is needed for In and NotIn, and for no other operator",
            "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",
            lambda self: (self.operator in ("In", "NotIn")) == bool(self.values),
        ),
    )

    def matches(self, labels: Mapping[str, str]) -> bool:
        found = labels.get(self.key) in self.values if self.values else self.key in labels
        return found == (self.operator in ("In", "Exists"))


class Selector(Spec):
    match_labels: dict[str, str] = Field(default_factory=dict)
    """Labels that a pod must have."""
    match_expressions: list[Requirement] = Field(default_factory=list, max_length=32)
    """Further requirements on its labels."""

    rules = (
        Rule(
            "an empty selector would select every pod: name a label, or leave selector out",
            "(has(self.matchLabels) && size(self.matchLabels) > 0)"
            " || (has(self.matchExpressions) && size(self.matchExpressions) > 0)",
            lambda self: self.match_labels or self.match_expressions,
        ),
    )

    def matches(self, labels: Mapping[str, str]) -> bool:
        return self.match_labels.items() <= labels.items() and all(
            requirement.matches(labels) for requirement in self.match_expressions
        )


class Instances(Spec):
    selector: Selector | None = None
    """The officer's pods. Default: those labelled officer-operator.dev/officer=<the Officer's name>."""
    name_label: str | None = Field(None, min_length=1, max_length=317)
    """The pod label that holds an instance's name. Default: an instance is named as its pod is."""


class ImageSchema(Spec):
    regex: Annotated[str, Field(min_length=1, max_length=256), AfterValidator(_compiles)]
    """Searched for in each container's image, in RE2 syntax. The first entry that matches an image counts."""
    schema_version: SchemaVersion
    """The highest schema that such an image reads."""

    # The admission policy runs this regex, and lets a pod in if it cannot: so the API server tries it first.
    rules = (Rule("regex must be in RE2 syntax, and not match the empty text", "!''.matches(self.regex)"),)


# CEL cannot see the keys of a free-form object, so the reserved ones are declared in order to be refused.
_VALUES_SCHEMA = {
    "type": "object",
    "x-kubernetes-preserve-unknown-fields": True,
    "properties": {
        key: {
            "type": "object" if key == "transcript" else "string",
            "description": f"Not allowed: it comes from {source}.",
            "x-kubernetes-validations": [{"rule": "false", "message": f"set {source} instead"}],
        }
        for key, source in _RESERVED_KEYS.items()
    },
}


def _unreserved(values: dict[str, Any]) -> dict[str, Any]:
    if taken := [f"{key}: set {source} instead" for key, source in _RESERVED_KEYS.items() if key in values]:
        raise ValueError("; ".join(taken))
    return values


class Config(Spec):
    values: Annotated[dict[str, Any], AfterValidator(_unreserved), WithJsonSchema(_VALUES_SCHEMA)] = Field(
        default_factory=dict
    )
    """The keys to publish, beside id, hq_url and transcript."""
    since: dict[str, SchemaVersion] = Field(default_factory=dict, max_length=256)
    """The first schema that reads each key. Default: schemaVersion."""


_FORWARDS = "has(self.transcript) && self.transcript.enabled && self.transcript.forwarder == "


class OfficerSpec(Spec):
    id: str = Field(max_length=54)
    """The officer's id at HQ, as type:area."""
    hq: Hq
    """Where transcripts go."""
    ccd: Ccd = Field(default_factory=Ccd)
    """How to reach the transcript in each pod."""
    transcript: Transcript = Field(default_factory=Transcript)
    """Whether and how transcripts are forwarded."""
    claims: Literal["Manual", "PerPod", "HQ"] = "Manual"
    """Who makes ClaimedItems: you (Manual), or the operator, for each pod (PerPod) or claim at HQ (HQ)."""
    instances: Instances = Field(default_factory=Instances)
    """Which pods are this officer's, and their names."""
    suspend: Flag = False
    """Pauses forwarding, new claims and config changes. Open claims catch up afterwards."""
    schema_version: SchemaVersion | None = None
    """The config's schema. The default, and the least allowed, is the highest that a key in use needs."""
    image_schemas: list[ImageSchema] = Field(default_factory=list, max_length=100)
    """The schemas that images read. A match overrides a pod's label officer-operator.dev/schema."""
    config: Config | None = None
    """If present, the operator publishes it as the ConfigMap <name>-config."""

    rules = (
        matches("id", OFFICER_ID, f"id must be {OFFICER_ID_FORM}"),
        Rule(
            "an Officer that forwards needs ccd.bearerSecretRef",
            f"!({_FORWARDS}'Operator') || (has(self.ccd) && has(self.ccd.bearerSecretRef))",
            lambda self: not self.operator_forwards or self.ccd.bearer_secret_ref,
        ),
        Rule(
            "an Officer that forwards, or has claims: HQ, needs hq.tokenSecretRef",
            f"!(({_FORWARDS}'Operator') || self.claims == 'HQ') || has(self.hq.tokenSecretRef)",
            lambda self: not (self.operator_forwards or self.claims == "HQ") or self.hq.token_secret_ref,
        ),
        Rule(
            f"transcript under forwarder: Consumer needs schemaVersion {TRANSCRIPT_SCHEMA} or more",
            f"!({_FORWARDS}'Consumer') || !has(self.schemaVersion)"
            f" || self.schemaVersion >= {TRANSCRIPT_SCHEMA}",
            lambda self: not self.consumer_forwards or self.schema_version != 1,
        ),
    )

    @property
    def operator_forwards(self) -> bool:
        return self.transcript.enabled and self.transcript.forwarder == "Operator"

    @property
    def consumer_forwards(self) -> bool:
        return self.transcript.enabled and self.transcript.forwarder == "Consumer"


class ConfigStatus(Model):
    applied_schema_version: int | None = None
    """The schema of the published config. A consumer pod below it is refused."""
    applied_config: str | None = None
    """The published officer.json. A deleted or edited ConfigMap is restored from it."""
    config_changed_at: AwareDatetime | None = None
    """When the published config last changed under running consumers."""
    outdated_consumers: list[str] | None = None
    """Up to 20 consumer pods that started before the current config. Restarting them is up to you."""
    fence_schema_version: int | None = None
    """The schema that is about to be published. A consumer pod below it is refused already."""
    fenced_at: AwareDatetime | None = None
    """Since when the fence has stood. The config waits for pod creations that began before."""
    waking_until: AwareDatetime | None = None
    """Until when workloads whose pods may have been refused are prompted to try again."""


class OfficerStatus(ConfigStatus, Status):
    instances: int = 0
    """How many of the officer's pods are not finished."""
    claims: int = 0
    """How many of its ClaimedItems are not finished."""


class Officer(Model):
    """An agent role. Its instances are pods, whose transcripts go to HQ while they hold a ClaimedItem."""

    metadata: Metadata
    spec: OfficerSpec
    """What the officer is, and how to forward its work."""
    status: OfficerStatus = Field(default_factory=OfficerStatus)
    """What the operator has seen and done."""
