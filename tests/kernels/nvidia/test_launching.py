import numpy as np
import pytest

from opmatrix.kernels.nvidia import launching
from opmatrix.runtime.engine import Engine
from opmatrix.runtime.launches import BoundKernel
from tests.kernels.running import config, run, tensor


@pytest.mark.skipif(not launching.IS_POSSIBLE, reason="needs Linux")
def test_a_launch_with_no_event_computes_the_same(monkeypatch):
    engine, values = Engine(), np.arange(5000)
    engine.connection.skips_events = True
    monkeypatch.delattr(BoundKernel, "enqueue_watched")
    assert np.array_equal(run(engine, config("neg", {"src": tensor("F32", values)})), -values)
