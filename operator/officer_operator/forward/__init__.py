"""Moves one claim's events from a ccd to HQ: a core without I/O, and its driver."""
