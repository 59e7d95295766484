"""Drafts a matrix from the phrases and tables of types in a library's comments."""
