"""Keeps long work off the event loop. Few threads, since each may hold a large body and Python runs one at a time."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

_Result = TypeVar("_Result")
# Below this many bytes or elements, the work takes little longer than handing it to a thread.
_INLINE_SIZE = 1 << 15

_codecs = ThreadPoolExecutor(2, "codec")
_model_readers = ThreadPoolExecutor(2, "model-reader")


async def off_loop_if_large(size: int, function: Callable[..., _Result], *arguments: Any) -> _Result:
    if size <= _INLINE_SIZE:
        return function(*arguments)
    return await asyncio.get_running_loop().run_in_executor(_codecs, function, *arguments)


async def in_model_reader(function: Callable[..., _Result], *arguments: Any) -> _Result:
    return await asyncio.get_running_loop().run_in_executor(_model_readers, function, *arguments)
