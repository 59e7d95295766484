"""What works around NVIDIA's OpenCL driver: its compiler lacks Hopper, its events are slow, and it has no graphs."""
