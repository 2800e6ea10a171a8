"""Which Officers an object may end up beside, when manifests leave namespaces to whoever applies them."""

import functools
from collections import defaultdict
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import NamedTuple

from officer_operator.api.officer import Officer
from officer_operator.check.findings import Manifest

_ANY_NAMESPACE = "*"


class Found(NamedTuple):
    manifest: Manifest
    officer: Officer


class Neighbours:
    """Officers, filed under something that they refer to."""

    def __init__(self) -> None:
        self._filed: dict[Hashable, dict[str, dict[tuple[str, str], list[Found]]]] = defaultdict(dict)

    def add(self, key: Hashable, found: Found) -> None:
        namesakes = self._filed[key].setdefault(found.manifest.name, {})
        for place in _places(found.manifest.source):
            for namespace in (found.manifest.namespace, _ANY_NAMESPACE):
                namesakes.setdefault((namespace, place), []).append(found)

    def of(self, manifest: Manifest, key: Hashable) -> Iterator[Found]:
        """Of namesakes, as in staging/ and prod/: those in its namespace, else the closest in the tree."""
        for namesakes in self._filed.get(key, {}).values():
            places = _places(manifest.source)
            if own := manifest.namespace:
                order = [(namespace, place) for namespace in (own, "") for place in places]
            else:
                order = [(namespace, place) for place in places for namespace in ("", _ANY_NAMESPACE)]
            yield from next(filter(None, map(namesakes.get, order)), ())


@functools.cache
def _places(source: str) -> list[str]:
    """The file, then each folder above it."""
    path = Path(source).absolute()
    return [str(place) for place in (path, *path.parents)]
