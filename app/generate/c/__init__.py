"""The checks in C, which the C header and the C++ header both wrap."""
