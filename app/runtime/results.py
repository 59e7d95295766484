"""What the runtime gives back. Importable without OpenCL."""

from dataclasses import dataclass
from typing import NamedTuple

from opmatrix.formats.arrays import Array


class Outcome(NamedTuple):
    """A run's outputs, and the seconds spent planning and building, copying to and from the device, and in kernels."""

    outputs: dict[str, Array]
    build: float = 0.0
    copy: float = 0.0
    kernel: float = 0.0


@dataclass(frozen=True, slots=True)
class DeviceInfo:
    """`id` is what --device takes. `kind` is gpu, accelerator or cpu."""

    id: str
    name: str
    kind: str
    platform: str
    driver: str
    memory_bytes: int
    largest_buffer_bytes: int
    compute_units: int


class EngineStats(NamedTuple):
    """`device_bytes` is all that is allocated, idle pooled buffers included."""

    programs_built: int
    programs_cached: int
    plans_cached: int
    device_bytes: int
