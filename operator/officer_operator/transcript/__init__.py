"""The event model, and the readers that turn each harness's files into it."""
