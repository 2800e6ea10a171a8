"""Finds faults in manifests, with the operator's own models and decisions."""
