"""Judges the nodes of a model by a matrix, and reports on them."""
