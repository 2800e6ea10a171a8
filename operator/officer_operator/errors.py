"""The failure that every layer raises for a person to read."""


class OfficerError(Exception):
    """An expected failure. Its message names the cause, and holds no transcript text or credential."""
