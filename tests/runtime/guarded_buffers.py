"""Finds writes past the end of a buffer. A compiler can add them, with right values, where the simulator sees none."""

from contextlib import contextmanager

import numpy as np
import pytest

from opmatrix.kernels.plan import SLACK_BYTES
from opmatrix.runtime.opencl import cl

GUARD_BYTES, PATTERN = 4096, 0x5A


@contextmanager
def guarded_buffers(engine):
    """Fails if a kernel writes just past a buffer that is allocated meanwhile."""
    connection, guarded = engine.connection, []

    def allocate(size, is_resident=False):
        content = np.full(size + SLACK_BYTES + GUARD_BYTES, PATTERN, np.uint8)
        guarded.append(cl.Buffer(connection.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=content))
        return cl.Buffer.from_int_ptr(guarded[-1].int_ptr)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(connection.memory, "allocate", allocate)
        yield
    guard = np.empty(GUARD_BYTES, np.uint8)
    for buffer in guarded:
        cl.enqueue_copy(connection.queue, guard, buffer, src_offset=buffer.size - GUARD_BYTES)
        assert (guard == PATTERN).all(), f"stray writes at {np.flatnonzero(guard != PATTERN)} past a buffer"
