"""The device at hand, planning as another would."""

import pytest

from opmatrix.runtime.devices import Device
from opmatrix.runtime.engine import Engine


def engine_with(traits):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Device, "traits", traits)
        return Engine()
