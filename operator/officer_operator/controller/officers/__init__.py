"""The leader's work on each Officer: status, generated claims and their clean-up."""
