"""A redacted store of old transcripts, kept by repository."""
