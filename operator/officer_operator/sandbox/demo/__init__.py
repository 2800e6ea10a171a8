"""`officerctl demo`: agents, their ccds, the operator and HQ, on the sandbox."""
