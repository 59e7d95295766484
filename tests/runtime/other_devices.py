"""The device at hand, planning as another would."""

import pytest

from app.runtime.devices import Device
from app.runtime.engine import Engine


def engine_with(traits):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Device, "traits", traits)
        return Engine()
