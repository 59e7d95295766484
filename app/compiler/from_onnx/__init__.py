"""Lowers the nodes of .onnx files."""
