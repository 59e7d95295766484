"""Checks and rewrites the type comments of hand-written C++ and OpenCL sources."""
