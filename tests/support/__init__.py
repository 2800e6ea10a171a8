"""Stand-ins and helpers that the suites share."""
