"""Tensors as JSON, safetensors and NumPy files, for the command, the routes and the client."""
