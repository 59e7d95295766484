"""Configs and tensors as bytes. The command reads and writes them the same way, so nothing here imports FastAPI."""
