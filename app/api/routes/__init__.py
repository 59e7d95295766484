"""A route parses, calls one function and encodes."""
