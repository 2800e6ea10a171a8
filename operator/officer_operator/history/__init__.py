"""A redacted store of transcripts on disk, keyed by each repository's root commit."""
