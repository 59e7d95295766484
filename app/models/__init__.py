"""Whole models: .tflite and .onnx files as configs to check, and as a graph to run."""
