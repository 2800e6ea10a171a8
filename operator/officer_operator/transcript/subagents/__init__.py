"""A session's sub-agents, read from the end of its transcript. Only labels and states are kept."""

from officer_operator.transcript.subagents.roster import Subagent
from officer_operator.transcript.subagents.rosters import Rosters

__all__ = ["Rosters", "Subagent"]
