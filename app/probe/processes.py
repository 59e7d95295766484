"""Shares work among processes, and lets Ctrl-C end it in good order."""

import signal
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from ctypes import c_bool
from multiprocessing import get_context
from typing import Any, TypeVar

from opmatrix.environment import environment

Item = TypeVar("Item")
Result = TypeVar("Result")

# Spawned, as an OpenCL context does not survive a fork.
_SPAWN = get_context("spawn")
_SIGNALS = (signal.SIGINT, signal.SIGTERM)
# In memory that the processes share.
_stopping: Any = _SPAWN.RawValue(c_bool)


def in_processes(
    function: Callable[[Item], Result], items: Sequence[Item], jobs: int, at_a_time: int = 1
) -> Generator[Result, None, None]:
    """The results in the order of `items`. Raises BrokenProcessPool if a process dies."""
    pool = ProcessPoolExecutor(jobs, _SPAWN, _join, (_stopping,))
    has_failed = False
    try:
        # Or each process's BLAS starts a thread per core, and they spin against each other.
        with environment({"OPENBLAS_NUM_THREADS": "1"}):
            results = pool.map(function, items, chunksize=at_a_time)
        yield from results
    except BrokenProcessPool:
        # Ctrl-C kills a process that is still starting.
        if not is_stopping():
            raise
    except BaseException:
        has_failed = not is_stopping()
        _stop()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
        _stopping.value &= not has_failed


def is_stopping() -> bool:
    return bool(_stopping.value)


@contextmanager
def stopping_on_signals() -> Iterator[None]:
    """Within it, Ctrl-C and SIGTERM only make `is_stopping` true, in every process."""
    _stopping.value = False
    is_main = threading.current_thread() is threading.main_thread()
    handlers = {each: signal.signal(each, _stop) for each in _SIGNALS if is_main}
    try:
        yield
    finally:
        for each, handler in handlers.items():
            signal.signal(each, handler)
        _stopping.value = False


def _stop(*_: object) -> None:
    _stopping.value = True


def _join(stopping: Any) -> None:
    global _stopping
    _stopping = stopping
    signal.signal(signal.SIGINT, _stop)
