"""The one redactor: by value, by shape, users' patterns, then the cut."""

import importlib
from typing import TYPE_CHECKING, Any

from officer_operator.redact.findings import Finding
from officer_operator.redact.patterns import Pattern, PatternError, check_pattern
from officer_operator.redact.text import cut

if TYPE_CHECKING:
    from officer_operator.redact.redactor import Redactor, warm_up
    from officer_operator.redact.rules.names import is_credential_name

__all__ = [
    "Finding",
    "Pattern",
    "PatternError",
    "Redactor",
    "check_pattern",
    "cut",
    "is_credential_name",
    "warm_up",
]


def __getattr__(name: str) -> Any:
    """Who only checks a pattern does not wait for the rules' expressions to compile."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "rules.names" if name == "is_credential_name" else "redactor"
    return getattr(importlib.import_module(f"{__name__}.{module}"), name)
