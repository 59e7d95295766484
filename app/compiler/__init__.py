"""Lowers the graph of a file to our operators: to be judged, and to be run."""
