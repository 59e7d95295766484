"""Proves the rows of a matrix on a device, against the NumPy references."""
