"""The one redactor: by value, by shape, users' patterns, then the cut."""

from officer_operator.redact.findings import Finding, Redaction
from officer_operator.redact.patterns import Pattern, PatternError, check_pattern
from officer_operator.redact.redactor import Redactor, warm_up
from officer_operator.redact.text import cut

__all__ = ["Finding", "Pattern", "PatternError", "Redaction", "Redactor", "check_pattern", "cut", "warm_up"]
