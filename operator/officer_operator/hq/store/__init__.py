"""What HQ keeps: one SQLite file."""
