"""What `claim`, `complete`, `release` and `status` read, decide and write."""
