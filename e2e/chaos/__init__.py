"""Seeded faults against the whole system, and a checker that compares HQ with the files."""
