"""Takes each guard out of a copy of the package, and expects a named test to fail."""
