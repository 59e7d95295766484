"""Commands with no event. pyopencl asks for one every time, and that costs the card more than a small kernel does."""

import ctypes
import sys
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any

IS_POSSIBLE = sys.platform == "linux"


def eventless_launch(queue: int, kernel: int, groups: int, group_size: int) -> Callable[[], int]:
    """Takes the addresses of pyopencl's objects, which must outlive the function. That gives OpenCL's status."""
    sizes = _size(groups * group_size), _size(group_size)
    launch = _loader().clEnqueueNDRangeKernel
    return partial(launch, ctypes.c_void_p(queue), ctypes.c_void_p(kernel), 1, None, *sizes, 0, None, None)


def eventless_copy(queue: int, is_upload: bool) -> Callable[[int, int, int, int], int]:
    """The function takes a buffer's address, an offset into it, a size and a host address. It does not wait."""
    copy = _loader()["clEnqueueWriteBuffer" if is_upload else "clEnqueueReadBuffer"]
    address, size, count = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_uint
    copy.argtypes = address, address, count, size, size, address, count, address, address
    return lambda buffer, offset, size, host: copy(queue, buffer, 0, offset, size, host, 0, None, None)


@lru_cache(maxsize=1024)
def _size(size: int) -> object:
    return ctypes.byref(ctypes.c_size_t(size))


@cache
def _loader() -> Any:
    # Looked up through pyopencl's extension, a symbol is that of the very loader which it uses.
    # It keeps the interpreter, or beside a busy thread each of a model's launches would wait to get that back.
    return ctypes.PyDLL(sys.modules["pyopencl._cl"].__file__)
