"""The device at hand, planning as another would."""

import pytest

from opmatrix.runtime.devices import Device
from opmatrix.runtime.engine import Engine

# A GPU's unrolled kernels take a CPU runtime several times as long to build if it vectorizes them too.
NOT_VECTORIZED = "#define reqd_work_group_size(...) reqd_work_group_size(__VA_ARGS__), vec_type_hint(uint4)\n"


def engine_with(traits):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Device, "traits", traits)
        engine = Engine()
    if traits.is_gpu and engine.info.kind == "cpu":
        engine._programs._dialect += NOT_VECTORIZED
    return engine
