"""Puts transcripts on a shelf, redacted, once each, and replaces a record whose transcript has grown."""

import hashlib
import io
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Final, NamedTuple

from msgspec.structs import replace

from officer_operator.errors import OfficerError
from officer_operator.history import record
from officer_operator.history.record import UNATTRIBUTED, Header
from officer_operator.history.store import Shelf, Stored

if TYPE_CHECKING:
    from officer_operator.history.scrub import Scrubbed, Scrubber

NEW: Final = "new"
GROWN: Final = "grown"
UNCHANGED: Final = "unchanged"


class Outcome(NamedTuple):
    change: str
    stored: Stored
    unfinished_bytes: int = 0


def capture(
    shelf: Shelf, scrubber: "Scrubber", header: Header, source: bytes, kin: Sequence[Stored], *, write: bool
) -> Outcome:
    """`kin` are the records of the same session, agent and kind."""
    header, scrubbed = redacted(scrubber, header, source)
    header = replace(
        header,
        captured_at=record.timestamp(time.time_ns()),
        redacted_secrets=scrubbed.secrets,
        redacted_home_paths=scrubbed.home_paths,
    )
    earlier = None
    # Rules change between runs, so the source's own bytes are asked too whether they extend a record's.
    starts = _digests_of_starts(source) if kin else set()
    for stored in kin:
        body = stored.body()
        if body.startswith(scrubbed.body):
            return Outcome(UNCHANGED, stored, scrubbed.unfinished_bytes)
        if scrubbed.body.startswith(body) or stored.header.source_sha256 in starts:
            earlier = stored
    if earlier:
        stored = Stored(earlier.path, _inheriting(header, earlier.header))
    else:
        stored = Stored(str(shelf.folder / record.file_name(header)), header)
    if write:
        shelf.write(stored, scrubbed.body)
    return Outcome(GROWN if earlier else NEW, stored, scrubbed.unfinished_bytes)


def redacted(scrubber: "Scrubber", header: Header, source: bytes = b"") -> tuple[Header, "Scrubbed"]:
    """Every value in a header that came from outside goes through the same passes as the body."""
    record.render(header)  # refuses a value that no header can hold
    lineage = header.lineage
    ids = [header.session_id, header.agent_id]
    texts = [header.adopted_project, lineage.agent_type, lineage.spawn_tool_use_id, lineage.parent_agent_id]
    scrubbed = scrubber.scrub(source, [*ids, *texts])
    if scrubbed.values[:2] != ids:
        raise OfficerError("not stored, because a redaction rule matches its session or agent id")
    project, agent_type, call, parent = scrubbed.values[2:]
    lineage = replace(
        lineage,
        agent_type=agent_type,
        spawn_tool_use_id=call,
        parent_agent_id=parent if record.is_id(parent) else "",
    )
    return replace(header, adopted_project=project, lineage=lineage), scrubbed


def _inheriting(header: Header, earlier: Header) -> Header:
    """What was known when the shorter transcript was stored is still true."""
    unknown = header.lineage.spawn_attribution == UNATTRIBUTED and earlier.lineage.spawn_attribution
    return replace(
        header,
        schema=max(header.schema, earlier.schema),
        adopted_project=header.adopted_project or earlier.adopted_project,
        lineage=earlier.lineage if unknown else header.lineage,
        foreign=earlier.foreign,
    )


def _digests_of_starts(source: bytes) -> set[str]:
    digest = hashlib.sha256()
    digests = set()
    for line in io.BytesIO(source):
        digest.update(line)
        digests.add(digest.hexdigest())
    return digests
