"""The sidecar that serves an agent's transcript."""
