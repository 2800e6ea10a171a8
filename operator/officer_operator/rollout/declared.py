"""Which schema an image says that it reads."""

from collections.abc import Iterable, Mapping, Sequence

import re2

from officer_operator.api.names import SCHEMA_LABEL
from officer_operator.api.officer import ImageSchema


def declared_schema(
    image_schemas: Sequence[ImageSchema], images: Iterable[str], labels: Mapping[str, str]
) -> int | None:
    """None if nothing declares one. A label that is no number declares the oldest."""
    # `kubectl set image` leaves labels behind, so what the image's name says comes first.
    by_image = [
        next((rule.schema_version for rule in image_schemas if re2.search(rule.regex, image)), None)
        for image in images
    ]
    if matched := [schema for schema in by_image if schema]:
        return min(matched)
    if (label := labels.get(SCHEMA_LABEL)) is None:
        return None
    return max(1, int(label)) if label.isascii() and label.isdigit() else 1
