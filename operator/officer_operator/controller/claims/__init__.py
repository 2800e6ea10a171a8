"""One worker for each open ClaimedItem: its window, its pod, its Secrets and its status."""
