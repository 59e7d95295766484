"""Fills the compilers' disk caches from several processes, so that the timed pass need not wait for each in turn."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any


def tune_afresh() -> None:
    """Keeps PyTorch from storing which kernel was fastest: while warming up, processes share the card."""
    from torch._inductor import config

    config.autotune_local_cache = False


def warm_up(function: Callable[..., None], calls: Sequence[tuple[Any, ...]]) -> None:
    """A call that fails here will fail again, and be reported, when it is timed."""
    with ProcessPoolExecutor(len(os.sched_getaffinity(0)), get_context("spawn"), _keep_to_one_core) as pool:
        for arguments in calls:
            pool.submit(function, *arguments)


def _keep_to_one_core() -> None:
    os.environ.update(TORCHINDUCTOR_COMPILE_THREADS="1", OMP_NUM_THREADS="1")
