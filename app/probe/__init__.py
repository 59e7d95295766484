"""Measures a library against its matrix."""
