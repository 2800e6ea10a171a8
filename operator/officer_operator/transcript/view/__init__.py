"""What a person sees of a session: its live branch, with each tool call beside its result.

Forwarding reads a file in order and takes nothing back. A view changes as results arrive and users rewind.
"""
