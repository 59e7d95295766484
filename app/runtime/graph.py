"""What the runtime gives back. Importable without OpenCL."""

from dataclasses import dataclass

from opmatrix.formats.arrays import Array


@dataclass(frozen=True, slots=True)
class Timings:
    """Seconds spent planning and building programs, copying to and from the device, and in kernels."""

    build: float
    copy: float
    kernel: float


@dataclass(frozen=True, slots=True)
class Outcome:
    outputs: dict[str, Array]
    timings: Timings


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


@dataclass(frozen=True, slots=True)
class EngineStats:
    """`device_bytes` is all that is allocated, idle pooled buffers included."""

    programs_built: int
    programs_cached: int
    plans_cached: int
    device_bytes: int
