"""Config schema decisions, as pure functions."""
