"""What both resources are made of."""

import re
from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic.alias_generators import to_camel

Name = Annotated[str, Field(min_length=1, max_length=253, pattern=r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$")]
Namespace = Annotated[str, Field(min_length=1, max_length=63, pattern=r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$")]


class Rule(NamedTuple):
    """One validation, as the API server runs it and as we do. Without `holds`, it is about an update."""

    message: str
    cel: str
    holds: Callable[[Any], object] | None = None


def matches(field: str, regex: str, message: str) -> Rule:
    """A pattern with a message of its own: OpenAPI's only quotes the regex."""
    return Rule(
        message,
        f"self.{to_camel(field)}.matches(r'^{regex}$')",
        lambda model: re.fullmatch(regex, getattr(model, field)),
    )


def _publish_rules(schema: dict[str, Any], model: type["Spec"]) -> None:
    if model.rules:
        schema["x-kubernetes-validations"] = [{"rule": r.cel, "message": r.message} for r in model.rules]


class Model(BaseModel):
    """Ignores unknown fields, so that what a later release wrote still opens."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        use_attribute_docstrings=True,
        hide_input_in_errors=True,
        frozen=True,
    )

    def to_api(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)


class Spec(Model):
    """Refuses unknown fields: ignoring one would be ignoring what the user asked for."""

    model_config = ConfigDict(extra="forbid", validate_by_name=False, json_schema_extra=_publish_rules)
    rules: ClassVar[tuple[Rule, ...]] = ()

    @model_validator(mode="after")
    def _follows_rules(self) -> Self:
        if broken := [rule.message for rule in self.rules if rule.holds and not rule.holds(self)]:
            raise ValueError("; ".join(broken))
        return self


def problems(error: ValidationError, root: str = "spec") -> list[str]:
    """One "field: fault" for each error, quoting no input."""
    return [
        f"{'.'.join(map(str, (root, *found['loc']))).lstrip('.')}: "
        + ("unknown field" if found["type"] == "extra_forbidden" else found["msg"]).removeprefix(
            "Value error, "
        )
        for found in error.errors()
    ]


class Condition(Model):
    type: str
    """Ready, Reconciling and Stalled follow kstatus."""
    status: Literal["True", "False", "Unknown"]
    """Whether the condition holds."""
    reason: str
    """The cause, in one word."""
    message: str = ""
    """The cause and its remedy."""
    last_transition_time: AwareDatetime | None = None
    """When the status last changed."""
    observed_generation: int | None = None
    """The generation of the spec that this is about."""


class Status(Model):
    observed_generation: int = -1
    """The generation of the spec that the operator last acted on."""
    conditions: list[Condition] = Field(
        default_factory=list,
        json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"]},
    )
    """The current state, with the remedy for anything that is stuck."""

    def condition(self, type_: str) -> Condition | None:
        return next((found for found in self.conditions if found.type == type_), None)


class Metadata(Model):
    name: str
    namespace: str = ""
    uid: str = ""
    resource_version: str = ""
    generation: int = 0
    creation_timestamp: AwareDatetime | None = None
    labels: dict[str, str] = Field(default_factory=dict)
    annotations: dict[str, str] = Field(default_factory=dict)
