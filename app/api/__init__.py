"""The HTTP service: routes, encodings and limits."""
