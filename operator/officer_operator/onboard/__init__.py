"""What `init` finds out about a workload, and what it proposes."""
