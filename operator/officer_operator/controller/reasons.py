"""Every status reason, what happens next under each, and the conditions that follow from it."""

from collections.abc import Iterable
from datetime import datetime
from enum import Enum, auto
from typing import Literal, NamedTuple

from officer_operator.api.base import Condition


class Outlook(Enum):
    WELL = auto()
    WAITING = auto()
    """It may pass by itself."""
    STUCK = auto()
    """A person has to act."""


OUTLOOKS = {
    **dict.fromkeys(
        ("InForce", "Forwarding", "NoTranscript", "Finished", "ForwardedByConsumer"), Outlook.WELL
    ),
    **dict.fromkeys(
        (
            "Starting",
            "Draining",
            "WaitingForEarlierClaim",
            "Suspended",
            "OfficerNotFound",
            "NoPods",
            "NoClaims",
            "PodNotRunning",
            "WaitingForImage",
            "SecretMissing",
            "CcdUnreachable",
            "CcdTooOld",
            "HQUnreachable",
        ),
        Outlook.WAITING,
    ),
    **dict.fromkeys(
        (
            "InvalidSpec",
            "InvalidItem",
            "ApiRefused",
            "Disabled",
            "NamespaceNotAllowed",
            "AmbiguousInstance",
            "SecretNotAllowed",
            "SecretInvalid",
            "CcdUnauthorized",
            "HQRefused",
            "Superseded",
            "RedactionFailed",
            "SequenceExhausted",
        ),
        Outlook.STUCK,
    ),
}
PASSING = ("Starting", "Draining")
"""Every claim goes through these, so they are no news."""


class Verdict(NamedTuple):
    reason: str
    message: str
    """The cause, and the remedy if there is one."""
    given_outlook: Outlook | None = None

    @property
    def outlook(self) -> Outlook:
        return self.given_outlook or OUTLOOKS[self.reason]

    def condition(self, type_: str, holds: bool) -> Condition:
        status: Literal["True", "False"] = "True" if holds else "False"
        return Condition(type=type_, status=status, reason=self.reason, message=self.message[:2048])

    def kstatus(self) -> list[Condition]:
        abnormal = {Outlook.WAITING: "Reconciling", Outlook.STUCK: "Stalled"}.get(self.outlook)
        return [
            self.condition("Ready", not abnormal),
            *([self.condition(abnormal, True)] if abnormal else []),
        ]


def stamped(
    new: Iterable[Condition], old: list[Condition], generation: int, now: datetime
) -> list[Condition]:
    """A condition keeps its transition time until its status flips."""
    since = {(known.type, known.status): known.last_transition_time for known in old}
    return [
        condition.model_copy(
            update={
                "observed_generation": generation,
                "last_transition_time": since.get((condition.type, condition.status))
                or now.replace(microsecond=0),
            }
        )
        for condition in new
    ]
