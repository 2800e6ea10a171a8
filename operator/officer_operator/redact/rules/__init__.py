"""Our own rules, for what transcripts hold and a scanner of source files misses."""

from officer_operator.redact.rules import assignments, blocks, commands, cuts, tokens, web

RULES = [*tokens.RULES, *web.RULES, *commands.RULES, *assignments.RULES, *blocks.RULES, *cuts.RULES]
"""Of two that find the same span, the earlier names the marker."""
