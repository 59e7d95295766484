"""Proves the rows of a matrix on a device, against NumPy references that nothing else uses."""
