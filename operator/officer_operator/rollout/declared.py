"""Which schema an image says that it reads. The chart's admission policy says the same in CEL."""

import functools
import re
from collections.abc import Iterable, Mapping, Sequence

import re2

from officer_operator.api.names import SCHEMA_LABEL
from officer_operator.api.officer import ImageSchema

OLDEST_SCHEMA = 1


def declared_schema(
    image_schemas: Sequence[ImageSchema], images: Iterable[str], labels: Mapping[str, str]
) -> int | None:
    """The lowest among the images that match, else the label's. None if nothing declares one.

    An image that matches nothing, such as a sidecar's, has no say. A malformed label declares the oldest.
    """
    # `kubectl set image` leaves labels behind, so what the image's name says comes first.
    by_image = [
        next((rule.schema_version for rule in image_schemas if _matches(rule.regex, image)), None)
        for image in images
    ]
    if matched := [schema for schema in by_image if schema]:
        return min(matched)
    if (label := labels.get(SCHEMA_LABEL)) is None:
        return None
    return int(label) if is_schema(label) else OLDEST_SCHEMA


def is_schema(label: str) -> bool:
    return bool(re.fullmatch("0*[1-9][0-9]{0,8}", label))


@functools.lru_cache(maxsize=4096)
def _matches(regex: str, image: str) -> bool:
    return bool(re2.search(regex, image))
