"""Officers and ClaimedItems as the cache holds them. One that we cannot read is kept, with its faults."""

from dataclasses import dataclass
from datetime import datetime
from typing import Final, Self, TypeVar

from pydantic import ValidationError

from officer_operator.api import names
from officer_operator.api.base import Metadata, Status, problems
from officer_operator.api.claimed_item import ClaimedItemSpec, ClaimedItemStatus
from officer_operator.api.officer import Officer, OfficerSpec, OfficerStatus
from officer_operator.api.pods import Pod
from officer_operator.forward.checkpoint import VERSION
from officer_operator.forward.window import SLACK, Tenure, Window
from officer_operator.kube.resources import Object
from officer_operator.rollout import spec_faults

S = TypeVar("S", bound=Status)
Key = tuple[str, str]
"""A namespace and a name."""

_ROUNDING: Final = 1000  # the API server's times are whole seconds
_WATCH_LAG: Final = 500


def milliseconds(moment: datetime) -> int:
    """No earlier than just after 1970: Go writes a time that was never set as the year 1."""
    return max(round(moment.timestamp() * 1000), 2 * SLACK)


@dataclass(slots=True)
class OfficerRecord:
    metadata: Metadata
    spec: OfficerSpec | None
    status: OfficerStatus
    faults: list[str]

    @classmethod
    def from_api(cls, body: Object) -> Self:
        try:
            spec = OfficerSpec.model_validate(body.get("spec"))
            faults = spec_faults(spec)
        except ValidationError as error:
            faults = problems(error)
        return cls(_metadata(body), None if faults else spec, _status(OfficerStatus, body), faults)

    @property
    def key(self) -> Key:
        return self.metadata.namespace, self.metadata.name

    @property
    def resource(self) -> Officer:
        assert self.spec
        return Officer(metadata=self.metadata, spec=self.spec, status=self.status)

    def selects(self, pod: Pod) -> bool:
        if not self.spec:
            return False
        selector = self.spec.instances.selector
        return (
            selector.matches(pod.labels) if selector else pod.labels.get(names.OFFICER_LABEL) == self.key[1]
        )

    def instance_name(self, pod: Pod) -> str | None:
        label = self.spec.instances.name_label if self.spec else None
        return pod.labels.get(label) if label else pod.name


@dataclass(slots=True)
class ClaimRecord:
    metadata: Metadata
    spec: ClaimedItemSpec
    status: ClaimedItemStatus
    faults: list[str]
    began: int
    ended: int | None
    confirmed_lapse: int | None = None
    """A lease end that a fresh read found unrenewed."""
    deleted_at: int | None = None

    @classmethod
    def from_api(cls, body: Object, now: int, before: "ClaimRecord | None" = None) -> Self:
        """Raises ValidationError only if not even the instance and the item can be told."""
        metadata, faults = _metadata(body), []
        try:
            spec = ClaimedItemSpec.model_validate(body.get("spec"))
        except ValidationError as error:
            # It is not forwarded, but it still ends the claim before it.
            faults = problems(error)
            essentials = {
                key: body["spec"].get(key) for key in ("officerRef", "itemID", "instanceRef", "state")
            }
            spec = ClaimedItemSpec.model_validate(essentials, extra="ignore")
        record = cls(metadata, spec, _status(ClaimedItemStatus, body), faults, began=0, ended=None)
        if (version := (record.status.checkpoint or {}).get("version", VERSION)) != VERSION:
            faults.append(f"status.checkpoint: format {version} is from a later release")

        record.began = before.began if before else record.claimed
        record.ended = _ended(spec, body, now, before)
        record.confirmed_lapse = before.confirmed_lapse if before else None
        return record

    def refine_start(self, now: int, taken_until: int) -> None:
        """For a claim that has just appeared, while the one before it has taken lines up to `taken_until`."""
        if _was_just_rounded(self.claimed, now):
            likely = max(self.claimed, now - _WATCH_LAG // 2, taken_until + 1)
            self.began = min(likely, now, self.claimed + _ROUNDING)

    def asks_the_same_as(self, other: "ClaimRecord") -> bool:
        ours, theirs = self.metadata, other.metadata
        return (ours.generation, ours.annotations) == (theirs.generation, theirs.annotations)

    @property
    def uid(self) -> str:
        return self.metadata.uid

    @property
    def officer(self) -> Key:
        return self.metadata.namespace, self.spec.officer_ref.name

    @property
    def instance(self) -> Key:
        return self.spec.instance_ref.namespace or self.metadata.namespace, self.spec.instance_ref.name

    @property
    def item(self) -> tuple[Key, str]:
        return self.officer, str(self.spec.item_id)

    @property
    def pod_uid(self) -> str | None:
        return self.metadata.annotations.get(names.POD_UID_ANNOTATION)

    @property
    def mirrored(self) -> bool:
        return names.MIRRORED_ANNOTATION in self.metadata.annotations

    @property
    def saved_by(self) -> str | None:
        """The replica that last saved the checkpoint."""
        return (self.status.checkpoint or {}).get("replica")

    @property
    def claimed(self) -> int:
        moment = self.spec.claimed_at or self.metadata.creation_timestamp
        assert moment
        return milliseconds(moment)

    @property
    def lease(self) -> int | None:
        return milliseconds(self.spec.lease_expires_at) if self.spec.lease_expires_at else None

    @property
    def saved_window(self) -> Window | None:
        if not (window := self.status.window):
            return None
        return Window(
            milliseconds(window.opens_at), milliseconds(window.closes_at) if window.closes_at else None
        )

    @property
    def tenure(self) -> Tenure:
        ends = [end for end in (self.ended, self.deleted_at) if end is not None]
        lease = self.lease
        return Tenure(
            key=f"{self.metadata.name}/{self.uid}",
            claimed=self.claimed,
            began=self.began,
            ended=min(ends, default=None),
            lease=lease,
            lapse_counts=lease is not None and lease == self.confirmed_lapse,
            saved=self.saved_window,
        )


def _metadata(body: Object) -> Metadata:
    ours = {
        key: value for key, value in body["metadata"].get("annotations", {}).items() if names.GROUP in key
    }
    return Metadata.model_validate(body["metadata"] | {"annotations": ours})


def _status(model: type[S], body: Object) -> S:
    try:
        return model.model_validate(body.get("status", {}))
    except ValidationError:
        return model()


def _was_just_rounded(time: int, now: int) -> bool:
    """If so, the moment at which we see it says more than the whole second does."""
    return time % _ROUNDING == 0 and 0 <= now - time < _ROUNDING + _WATCH_LAG


def _ended(spec: ClaimedItemSpec, body: Object, now: int, before: ClaimRecord | None) -> int | None:
    if before and before.ended is not None and before.spec.ended_at == spec.ended_at:
        return before.ended
    if spec.ended_at:
        given = milliseconds(spec.ended_at)
        return min(now + 1, given + _ROUNDING) if _was_just_rounded(given, now) else given + 1
    if spec.state == "Claimed":
        return None
    changed = _state_changed(body)
    return now if changed is None or _was_just_rounded(changed, now) else min(now, changed + _ROUNDING)


def _state_changed(body: Object) -> int | None:
    """The latest that spec.state can have been set, by the API server's own bookkeeping."""
    times = [
        milliseconds(datetime.fromisoformat(entry["time"]))
        for entry in body["metadata"].get("managedFields", ())
        if "time" in entry and "f:state" in entry.get("fieldsV1", {}).get("f:spec", {})
    ]
    return min(times, default=None)
