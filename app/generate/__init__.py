"""Writes C++, doc comments and first drafts of a matrix."""
