"""pyopencl, imported with its own disk caches off: programs.py keeps one that survives damage and read-only folders."""

import os

os.environ.setdefault("PYOPENCL_NO_CACHE", "1")

import pyopencl as cl
from pyopencl.tools import ImmediateAllocator, MemoryPool

__all__ = ["ImmediateAllocator", "MemoryPool", "cl"]
