"""Devices, programs and buffers. The only importer of pyopencl."""
