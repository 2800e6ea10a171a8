"""Pods and claims come and go by the thousand, and the operator ends as it began."""
