"""What every HTTP client and server here shares."""
