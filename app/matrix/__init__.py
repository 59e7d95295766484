"""Loads and type-checks a support matrix."""
