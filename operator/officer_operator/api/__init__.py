"""The Officer and ClaimedItem resources: the one source of the CRDs."""
