"""pyopencl, imported with its own disk caches off: programs.py keeps one that survives damage and read-only folders."""

import os
from typing import Any

os.environ.setdefault("PYOPENCL_NO_CACHE", "1")

import pyopencl as cl
from pyopencl import invoker
from pyopencl.tools import ImmediateAllocator, MemoryPool

__all__ = ["ImmediateAllocator", "MemoryPool", "cl"]

_generate_invokers: Any = invoker.generate_enqueue_and_set_args
_invokers: dict[object, object] = {}


def _shared_invokers(*signature: object, devs: object, **flags: object) -> object:
    """For every new Kernel, pyopencl generates Python that calls it, and files the text for good in `linecache`, under
    a name that it finds by trying all the earlier ones. The code depends on the signature alone, so it is shared."""
    key = signature, *flags.items()
    if key not in _invokers:
        _invokers[key] = _generate_invokers(*signature, devs=devs, **flags)
    return _invokers[key]


invoker.generate_enqueue_and_set_args = _shared_invokers  # type: ignore[assignment]
