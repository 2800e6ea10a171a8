"""Config schema decisions, as pure functions."""

from officer_operator.rollout.document import config_map_name, spec_faults

__all__ = ["config_map_name", "spec_faults"]
