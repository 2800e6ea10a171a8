"""The record format: `key: value` lines between fences, then the redacted transcript."""

import re
from datetime import UTC, datetime
from typing import Any, Final

from msgspec import Struct

from officer_operator.errors import OfficerError

SCHEMA: Final = 3
MAX_RECORD_BYTES: Final = 64 << 20
MAX_HEADER_BYTES: Final = 16 << 10
MAX_VALUE_LENGTH: Final = 512
NATIVE: Final = "native"
UNATTRIBUTED: Final = "unattributed"

_FENCE: Final = b"---\n"
_ID: Final = re.compile(r"[A-Za-z0-9._-]{1,200}")
_BREAK: Final = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


class Lineage(Struct, frozen=True):
    """Where a sub-agent came from. Without a `spawn_attribution`, the record is a main thread's."""

    parent_agent_id: str = ""
    agent_type: str = ""
    spawn_tool_use_id: str = ""
    spawn_attribution: str = ""
    spawn_depth: int = 0


UNKNOWN_LINEAGE: Final = Lineage(spawn_attribution=UNATTRIBUTED)


class Header(Struct, frozen=True, kw_only=True):
    """The fields in the order of the file."""

    schema: int = SCHEMA
    session_id: str
    root_commit: str
    captured_at: str = ""
    source_kind: str = NATIVE
    source_sha256: str
    redacted_secrets: int = 0
    redacted_home_paths: int = 0
    agent_id: str = ""
    lineage_source: str = ""
    adopted_project: str = ""
    lineage: Lineage = Lineage()
    foreign: tuple[tuple[str, str], ...] = ()
    """Fields that another program wrote. A rewrite keeps them."""

    @property
    def thread(self) -> tuple[str, str]:
        """Whose transcript it is. Copies that diverged share this."""
        return self.session_id, self.agent_id

    def fields(self) -> dict[str, str | int]:
        """As the file has them: flat, and without the optional ones that are empty."""
        own = {name: getattr(self, name) for name in _OWN}
        lineage = {name: getattr(self.lineage, name) for name in Lineage.__struct_fields__}
        flat = {**own, **lineage, **dict(self.foreign)}
        return {name: value for name, value in flat.items() if value or name.startswith("redacted_")}


_OWN: Final = Header.__struct_fields__[:-2]
_NUMBERS: Final = ("schema", "redacted_secrets", "redacted_home_paths", "spawn_depth")


def is_id(value: str) -> bool:
    return bool(_ID.fullmatch(value))


def check_value(name: str, value: str) -> None:
    """A line break in a value would forge a field."""
    if name in ("session_id", "agent_id", "parent_agent_id") and not is_id(value):
        raise OfficerError(f"{name} must be 1 to 200 letters, digits, dots, dashes and underscores")
    if _BREAK.search(value):
        raise OfficerError(f"{name} holds a line break or another character that is not text")
    if len(value) > MAX_VALUE_LENGTH:
        raise OfficerError(f"{name} is over {MAX_VALUE_LENGTH} characters")


def render(header: Header) -> bytes:
    fields = header.fields()
    for name, value in fields.items():
        check_value(name, str(value))
    return _FENCE + "".join(f"{name}: {value}\n" for name, value in fields.items()).encode() + _FENCE


def parse(data: bytes) -> tuple[Header, int]:
    """The header at the start of a record, and the offset of its body."""
    end = data.find(b"\n" + _FENCE, 0, MAX_HEADER_BYTES)
    if not data.startswith(_FENCE) or end < 0:
        raise OfficerError("it does not begin with a header between --- lines")
    lines = data[len(_FENCE) : end].decode(errors="replace").split("\n")
    fields = dict(line.split(": ", 1) for line in lines if ": " in line)
    try:
        values: dict[str, Any] = {
            **fields,
            **{name: int(fields[name]) for name in _NUMBERS if name in fields},
        }
        lineage = {name: values.pop(name) for name in Lineage.__struct_fields__ if name in values}
        own = {name: values.pop(name) for name in _OWN if name in values}
        header = Header(**own, lineage=Lineage(**lineage), foreign=tuple(values.items()))
    except ValueError:
        raise OfficerError("a count in its header is not a number") from None
    except TypeError:
        raise OfficerError("its header lacks session_id, root_commit or source_sha256") from None
    return header, end + 1 + len(_FENCE)


def timestamp(nanoseconds: int) -> str:
    seconds, fraction = divmod(nanoseconds, 10**9)
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%S}.{fraction:09}Z"


def file_name(header: Header) -> str:
    """For people only: nothing reads a name back."""
    moment = header.captured_at.replace("-", "").replace(":", "")
    agent = f"-agent-{header.agent_id[:100]}" if header.agent_id else ""
    return f"{moment}-{header.session_id[:100]}{agent}.md"
