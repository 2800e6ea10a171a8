"""The one redactor."""
