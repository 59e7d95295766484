"""Finds the OpenCL devices, and chooses one."""

import os
from functools import cache
from importlib import metadata
from typing import NamedTuple

from opmatrix.kernels.plan import Traits
from opmatrix.runtime.errors import NoDeviceError
from opmatrix.runtime.graph import DeviceInfo
from opmatrix.runtime.opencl import cl

WHAT_TO_INSTALL = (
    "Install your GPU's OpenCL driver, or a CPU runtime: opmatrix's `cpu` extra on x86-64 Linux "
    "(`pip install '.[cpu]'` in a checkout), or PoCL (`apt install pocl-opencl-icd`)."
)
_KINDS = {"gpu": cl.device_type.GPU, "accelerator": cl.device_type.ACCELERATOR, "cpu": cl.device_type.CPU}
_AMPERE, _HOPPER = 8, 9


class Device(NamedTuple):
    info: DeviceInfo
    handle: cl.Device

    @property
    def traits(self) -> Traits:
        is_nvidia = "cl_nv_device_attribute_query" in self.handle.extensions and "NVIDIA" in self.info.platform
        generation = self.handle.compute_capability_major_nv if is_nvidia else 0
        has_ptx = generation >= _AMPERE
        # Chains need one work-group to see another's writes, which PTX promises and OpenCL 1.2 does not.
        return Traits(self.info.kind != "cpu", has_ptx, self.info.compute_units, generation == _HOPPER, chains=has_ptx)


def list_devices() -> list[DeviceInfo]:
    """Every device, the preferred one first."""
    return [device.info for device in _devices()]


def candidates(wanted: str | None) -> list[Device]:
    """The devices that an id, a kind or part of a name stands for, best first. Raises NoDeviceError."""
    devices = _devices()
    if not devices:
        raise NoDeviceError(f"No OpenCL device was found. {WHAT_TO_INSTALL}")
    if not wanted:
        return devices
    word = wanted.lower()
    exact = [device for device in devices if word in (device.info.id, device.info.kind)]
    named = [device for device in devices if word in _description(device) and word not in _KINDS and not word.isdigit()]
    if not exact and not named:
        known = "; ".join(f"{each.info.id}: {each.info.name} ({each.info.platform})" for each in devices)
        raise NoDeviceError(f"No OpenCL device matches {wanted!r}. There are: {known}.")
    return exact or named


def _description(device: Device) -> str:
    return f"{device.info.name} {device.info.platform} {device.handle.platform.version}".lower()


@cache
def _devices() -> list[Device]:
    found: dict[int, cl.Device] = {}
    for platform in _platforms():
        try:
            found |= {handle.int_ptr: handle for handle in platform.get_devices() if handle.available}
        except cl.Error:
            continue
    ranked = sorted(found.values(), key=_rank)
    return [Device(_info(str(index), handle), handle) for index, handle in enumerate(ranked)]


def _rank(handle: cl.Device) -> tuple[int, bool, bool]:
    """GPUs first, those with memory of their own before the others, and a maker's driver before PoCL."""
    is_pocl = "pocl" in handle.platform.version.lower()
    return list(_KINDS).index(_kind(handle)), bool(handle.host_unified_memory), is_pocl


def _kind(handle: cl.Device) -> str:
    return next((kind for kind, flag in _KINDS.items() if handle.type & flag), "accelerator")


def _info(id_: str, handle: cl.Device) -> DeviceInfo:
    return DeviceInfo(
        id=id_,
        name=handle.name.strip(),
        kind=_kind(handle),
        platform=handle.platform.name,
        driver=handle.driver_version,
        memory_bytes=handle.global_mem_size,
        largest_buffer_bytes=handle.max_mem_alloc_size,
        compute_units=handle.max_compute_units,
    )


def _platforms() -> list[cl.Platform]:
    # The `cpu` extra's own vendor file holds a wrong path, so its library is named to the loader directly, beside the
    # system's drivers. Whoever sets OCL_ICD_VENDORS has chosen the drivers already.
    if "OCL_ICD_VENDORS" not in os.environ and (library := _bundled_runtime()):
        named = os.environ.get("OCL_ICD_FILENAMES", "").split(os.pathsep)
        os.environ["OCL_ICD_FILENAMES"] = os.pathsep.join(dict.fromkeys(filter(None, [*named, library])))
    try:
        return list(cl.get_platforms())
    except cl.Error:
        return []


def _bundled_runtime() -> str | None:
    try:
        files = metadata.files("intel-opencl-rt") or []
    except metadata.PackageNotFoundError:
        return None
    return next((os.path.realpath(file.locate()) for file in files if file.name == "libintelocl.so"), None)
