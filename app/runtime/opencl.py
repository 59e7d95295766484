"""pyopencl, imported with its own disk caches off: programs.py keeps one that survives damage and read-only folders."""

from cachetools import cached

from opmatrix.environment import environment

# It sets PYOPENCL_HOME itself, for its loader; devices.py does so again when that is read.
with environment({"PYOPENCL_NO_CACHE": "1", "PYOPENCL_HOME": ""}):
    import pyopencl as cl
    from pyopencl import invoker

    # What pyopencl's Program wraps. That adds only a disk cache, and warnings that need global filters.
    from pyopencl._cl import _Program as BuiltProgram
    from pyopencl.tools import ImmediateAllocator, MemoryPool

__all__ = ["BuiltProgram", "ImmediateAllocator", "MemoryPool", "cl"]

# For every new Kernel, pyopencl generates Python that calls it, and files the text for good in `linecache`, under a
# name that it finds by trying all the earlier ones. The code depends on the signature alone, so it is shared.
_shared = cached({}, key=lambda *signature, devs, **flags: (signature, *flags.items()))
invoker.generate_enqueue_and_set_args = _shared(invoker.generate_enqueue_and_set_args)
