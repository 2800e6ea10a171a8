"""An object with the place that it came from, and what is wrong with it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from officer_operator.api.names import GROUP
from officer_operator.check.documents import Fields

FieldPath = Sequence[str | int]


class Finding(NamedTuple):
    source: str
    line: int | None
    subject: str
    message: str
    """The cause and its remedy."""
    is_fault: bool = True

    def __str__(self) -> str:
        place = f"{self.source}:{self.line}" if self.line else self.source
        text = ": ".join(
            filter(None, (place, "" if self.is_fault else "warning", self.subject, self.message))
        )
        return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


class Manifest(NamedTuple):
    source: str
    body: dict[str, Any]
    default_namespace: str = ""

    @property
    def kind(self) -> str:
        return self.text("kind")

    @property
    def group(self) -> str:
        return self.text("apiVersion").rpartition("/")[0]

    @property
    def name(self) -> str:
        return self.text("metadata", "name") or self.text("metadata", "generateName")

    @property
    def namespace(self) -> str:
        """Empty if it is left to whoever applies the manifest."""
        return self.text("metadata", "namespace") or self.default_namespace

    @property
    def is_ours(self) -> bool:
        """Also if its apiVersion is mistyped or missing. Another project's Officer is not."""
        if self.text("apiVersion").lower().startswith(f"{GROUP}/"):
            return True
        return self.kind in ("Officer", "ClaimedItem") and not (
            "." in self.group and "officer" not in self.group
        )

    def get(self, *path: str) -> Any:
        found: Any = self.body
        for key in path:
            found = found.get(key) if isinstance(found, dict) else None
        return found

    def text(self, *path: str) -> str:
        return found if isinstance(found := self.get(*path), str) else ""

    def fault(self, message: str, at: FieldPath = ()) -> Finding:
        subject = (
            f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"
        )
        return Finding(self.source, self._line(at), subject.strip(), message)

    def warning(self, message: str, at: FieldPath = ()) -> Finding:
        return self.fault(message, at)._replace(is_fault=False)

    def _line(self, path: FieldPath) -> int | None:
        """Of as much of the path as there is."""
        found: Any = self.body
        line = next(iter(found.lines.values()), None) if isinstance(found, Fields) else None
        for key in path:
            if isinstance(found, Fields) and key in found:
                line = found.lines[str(key)]
            elif not (isinstance(found, list) and isinstance(key, int)):
                break
            found = found[key]
        return line
