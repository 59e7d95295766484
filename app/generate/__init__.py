"""Turns a matrix into pages, doc comments and source code."""
