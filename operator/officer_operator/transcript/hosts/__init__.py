"""Places that hold sessions. A host lists a harness's files and returns a byte range of one, no more."""
