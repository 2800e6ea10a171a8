"""The officerctl command, one module a subcommand."""
