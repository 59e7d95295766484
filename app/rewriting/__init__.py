"""Rewrites a model in its own format until a target takes as much of it as it can."""
