"""What a harness wrote beside a sub-agent's transcript about where the sub-agent came from."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Final

import msgspec

from officer_operator.errors import OfficerError
from officer_operator.history import disk
from officer_operator.history.record import UNKNOWN_LINEAGE, Lineage, check_value
from officer_operator.history.walk import walk

_ENDING: Final = ".meta.json"
_MAX_SIDECAR_BYTES: Final = 1 << 20
_UUID: Final = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class _Sidecar(msgspec.Struct, rename="camel"):
    agent_type: str | None = None
    parent_agent_id: str | None = None
    tool_use_id: str | None = None
    spawn_depth: int | None = None


def beside(transcript: str) -> Path:
    return Path(transcript.removesuffix(".zst").removesuffix(".jsonl") + _ENDING)


def read(sidecar: Path | None) -> tuple[Lineage, str]:
    """The lineage, valid but not yet redacted. If it is unknown because the file is bad, also why."""
    if sidecar is None:
        return UNKNOWN_LINEAGE, ""
    try:
        text = disk.read_regular(sidecar, _MAX_SIDECAR_BYTES).decode("utf-8-sig")
        return _validated(msgspec.json.decode(text, type=_Sidecar, strict=False)), ""
    except FileNotFoundError:
        return UNKNOWN_LINEAGE, ""
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return UNKNOWN_LINEAGE, "its sidecar is not the JSON that the harness writes"
    except (OfficerError, OSError) as error:
        return UNKNOWN_LINEAGE, f"its sidecar is refused: {disk.cause(error)}"


def _validated(sidecar: _Sidecar) -> Lineage:
    texts = {
        "parent_agent_id": sidecar.parent_agent_id or "",
        "agent_type": sidecar.agent_type or "",
        "spawn_tool_use_id": sidecar.tool_use_id or "",
    }
    for name, value in texts.items():
        if value:
            check_value(name, value)
    depth = sidecar.spawn_depth or 0
    if not 0 <= depth < 1000:
        raise OfficerError("spawn_depth is out of range")
    if not depth and not any(texts.values()):
        return UNKNOWN_LINEAGE
    return Lineage(**texts, spawn_attribution="sidecar", spawn_depth=depth)


class Sidecars:
    """Those under some folders, for records whose transcripts may be gone."""

    def __init__(self, roots: Sequence[Path]) -> None:
        found = walk(roots, (_ENDING,))
        if found.failed:
            raise OfficerError(f"{found.failed[0].path}: {found.failed[0].error}")
        self._by_name = defaultdict(list)
        for path in map(Path, found.files):
            self._by_name[path.name].append(path)

    def find(self, session_id: str, agent_id: str) -> Path | None:
        """Short agent ids recur, so one in another session's folder does not count."""
        paths = self._by_name.get(f"agent-{agent_id}{_ENDING}", [])
        own = [path for path in paths if session_id in path.parts]
        loose = [path for path in paths if not any(map(_UUID.fullmatch, path.parts[-5:]))]
        return own[0] if own else loose[0] if len(loose) == 1 else None
