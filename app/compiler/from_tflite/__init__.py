"""Lowers the nodes of .tflite files."""
