"""The ClaimedItem resource: one instance's claim on one item of work."""

import re
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, Field, PlainValidator, WithJsonSchema

from officer_operator.api.base import Metadata, Model, Name, Namespace, Rule, Spec, Status

Phase = Literal["Pending", "Forwarding", "Draining", "Finished", "Stopped"]
FINAL_PHASES: tuple[Phase, ...] = ("Finished", "Stopped")

_SEGMENT = "[-A-Za-z0-9._~:@+=,]{1,253}"
_SEGMENT_MESSAGE = (
    "itemID must be an integer, or a string that is safe as one URL path segment"
    " (up to 253 letters, digits and -._~:@+=,)"
)


def item_id(value: object) -> int | str:
    if type(value) is int or (type(value) is str and re.fullmatch(_SEGMENT, value) and value.strip(".")):
        return value
    raise ValueError(_SEGMENT_MESSAGE)


ItemId = Annotated[
    int | str,
    PlainValidator(item_id),
    WithJsonSchema(
        {
            "x-kubernetes-int-or-string": True,
            "x-kubernetes-validations": [
                {
                    "rule": f"type(self) == int || (self.matches('^{_SEGMENT}$') && !self.matches('^[.]+$'))",
                    "message": _SEGMENT_MESSAGE,
                }
            ],
        }
    ),
]


class OfficerRef(Spec):
    name: Name
    """An Officer in this namespace."""


class InstanceRef(Spec):
    name: str = Field(max_length=253, pattern=r"^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$")
    """The pod's name, or the value of its instances.nameLabel."""
    namespace: Namespace | None = None
    """The pod's namespace, if it is not this one. The operator must have a grant for it."""


def _immutable(field: str) -> Rule:
    new, old = f"self.{field}", f"oldSelf.{field}"
    return Rule(
        f"{field} cannot change: make another ClaimedItem",
        f"has({new}) ? has({old}) && {new} == {old} : !has({old})",
    )


class ClaimedItemSpec(Spec):
    officer_ref: OfficerRef
    """The Officer that the instance belongs to."""
    item_id: ItemId = Field(alias="itemID")
    """The item's id at HQ."""
    instance_ref: InstanceRef
    """The instance that holds the item."""
    claimed_at: AwareDatetime | None = None
    """When the claim began. Default: when this object was created."""
    lease_expires_at: AwareDatetime | None = None
    """When the claim lapses, unless this is moved on."""
    state: Literal["Claimed", "Completed", "Released"] = "Claimed"
    """Completed or Released ends the claim for good."""
    ended_at: AwareDatetime | None = None
    """When the claim ended. Default: when the state changed."""

    rules = (
        *map(_immutable, ("officerRef", "itemID", "instanceRef", "claimedAt")),
        Rule(
            "endedAt is before claimedAt",
            "!has(self.endedAt) || !has(self.claimedAt) || self.endedAt >= self.claimedAt",
            lambda self: not (self.ended_at and self.claimed_at) or self.ended_at >= self.claimed_at,
        ),
    )


class WindowStatus(Model):
    opens_at: AwareDatetime
    """Earlier lines are not this claim's."""
    closes_at: AwareDatetime | None = None
    """Lines from this time on are not this claim's. Once set, it stays."""


class EventCounts(Model):
    posted: int = 0
    """Events that HQ has."""
    dropped: int = 0
    """Events that were read and will never reach HQ."""
    unreadable: int = 0
    """Transcript lines that were corrupt or too long to read."""
    pending: int = 0
    """Events that were read and wait for HQ."""


class ClaimedItemStatus(Status):
    phase: Phase | None = None
    """Finished and Stopped are final. Stopped means that forwarding ended before the claim's work did."""
    pod: str | None = None
    """The pod that was read last."""
    window: WindowStatus | None = None
    """The span of the transcript that belongs to this claim."""
    events: EventCounts = Field(default_factory=EventCounts)
    """What became of the claim's events."""
    tokens: int = 0
    """Model tokens used within the window."""
    subagents: int = 0
    """Sub-agents that are running."""
    last_read_at: AwareDatetime | None = None
    """When the ccd last had news."""
    last_post_at: AwareDatetime | None = None
    """When HQ last took events."""
    finished_at: AwareDatetime | None = None
    """When the phase became final."""
    checkpoint: dict[str, Any] | None = None
    """Where forwarding resumes. For the operator alone."""

    @property
    def is_final(self) -> bool:
        return self.phase in FINAL_PHASES


class ClaimedItem(Model):
    """An instance's claim on an item of work. What the instance does meanwhile is that item's transcript."""

    metadata: Metadata
    spec: ClaimedItemSpec
    """Who holds which item, and until when."""
    status: ClaimedItemStatus = Field(default_factory=ClaimedItemStatus)
    """How far forwarding has come."""
