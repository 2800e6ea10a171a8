"""One sub-agent's own transcript, which is reached only through its parent."""

from officer_operator.errors import OfficerError
from officer_operator.transcript.hosts.host import Chunk
from officer_operator.transcript.hosts.source import Source
from officer_operator.transcript.subagents.claude import ClaudeRoster
from officer_operator.transcript.subagents.codex import CodexRoster


class ChildSource(Source):
    """Before each read, the parent must still lead to this very file, and the file still name the parent."""

    def __init__(self, roster: ClaudeRoster | CodexRoster, child_id: str) -> None:
        self._roster = roster
        self._id = child_id
        self._child = roster.child(child_id)
        self._parent_starts = roster.tail.starts
        self._inode = self._child.read(0, 0).inode
        super().__init__(self._child.host, self._child.home, self._child.path)

    def read(self, start: int, length: int) -> Chunk:
        if self._roster.child(self._id).path == self.path and self._roster.tail.starts == self._parent_starts:
            chunk = self._child.read(start, length)
            if chunk.inode == self._inode:
                return chunk
        raise OfficerError(f"{self} is refused: it or its parent was replaced while it was being read")
