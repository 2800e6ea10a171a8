"""Cluster access, shared by the controller and the CLI."""
