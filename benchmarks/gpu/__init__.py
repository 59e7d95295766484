"""Kernels on an NVIDIA card, beside PyTorch. Run `python -m benchmarks.gpu --help`."""
