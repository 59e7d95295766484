"""Finds the OpenCL devices, and chooses one."""

import os
import re
from functools import cache
from importlib import metadata
from typing import NamedTuple

from opmatrix.environment import environment
from opmatrix.kernels.plan import LEAST_GROUP_SIZE, Traits
from opmatrix.runtime.errors import NoDeviceError
from opmatrix.runtime.opencl import cl
from opmatrix.runtime.results import DeviceInfo

WHAT_TO_INSTALL = (
    "Install your GPU's OpenCL driver, or a CPU runtime: opmatrix's `cpu` extra on x86-64 Linux "
    "(`pip install '.[cpu]'` in a checkout), or PoCL (`apt install pocl-opencl-icd`)."
)
_KINDS = {"gpu": cl.device_type.GPU, "accelerator": cl.device_type.ACCELERATOR, "cpu": cl.device_type.CPU}
_AMPERE, _HOPPER = 8, 9
_LEAST_LOCAL_BYTES, _LEAST_PARAMETER_BYTES = 32 << 10, 1024


class Device(NamedTuple):
    info: DeviceInfo
    handle: cl.Device

    @property
    def is_nvidia(self) -> bool:
        return "cl_nv_device_attribute_query" in self.handle.extensions and "NVIDIA" in self.info.platform

    @property
    def traits(self) -> Traits:
        generation = self.handle.compute_capability_major_nv if self.is_nvidia else 0
        has_ptx, is_gpu = generation >= _AMPERE, self.info.kind != "cpu"
        # Chains need one work-group to see another's writes, which PTX promises and OpenCL 1.2 does not.
        traits = Traits(is_gpu, has_ptx, self.info.compute_units, generation == _HOPPER, chains=has_ptx)
        return traits.within(self._largest_group)

    @property
    def languages(self) -> set[tuple[int, int]]:
        """The versions of OpenCL C that it compiles. Before OpenCL 3.0 a device names only the newest."""
        if _version(self.handle.version) < (3, 0):
            return {_version(self.handle.opencl_c_version)}
        return {(each.version >> 22, each.version >> 12 & 0x3FF) for each in self.handle.opencl_c_all_versions}

    def unmet_requirements(self) -> list[str]:
        handle = self.handle
        if not handle.compiler_available:
            return ["a compiler"]
        language, local, group = max(self.languages), handle.local_mem_size, self._largest_group
        room = handle.max_parameter_size
        requirements = {
            f"OpenCL C 1.2 (it has {language[0]}.{language[1]})": language >= (1, 2),
            "little-endian memory": handle.endian_little,
            "64-bit integers": handle.profile == "FULL_PROFILE" or "cles_khr_int64" in handle.extensions,
            f"{_LEAST_LOCAL_BYTES} bytes of local memory (it has {local})": local >= _LEAST_LOCAL_BYTES,
            f"work-groups of {LEAST_GROUP_SIZE} (it has {group})": group >= LEAST_GROUP_SIZE,
            f"{_LEAST_PARAMETER_BYTES} bytes of kernel arguments (it has {room})": room >= _LEAST_PARAMETER_BYTES,
        }
        return [requirement for requirement, is_met in requirements.items() if not is_met]

    @property
    def _largest_group(self) -> int:
        return min(self.handle.max_work_group_size, self.handle.max_work_item_sizes[0])


def _version(text: str) -> tuple[int, int]:
    major, minor = re.findall(r"(\d+)\.(\d+)", text)[0]
    return int(major), int(minor)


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
    settings = {"PYOPENCL_HOME": os.path.dirname(cl.__file__)}
    if "OCL_ICD_VENDORS" not in os.environ and (library := _bundled_runtime()):
        named = os.environ.get("OCL_ICD_FILENAMES", "").split(os.pathsep)
        settings["OCL_ICD_FILENAMES"] = os.pathsep.join(dict.fromkeys(filter(None, [*named, library])))
    try:
        with environment(settings):
            return list(cl.get_platforms())
    except cl.Error:
        return []


def _bundled_runtime() -> str | None:
    try:
        files = metadata.files("intel-opencl-rt") or []
    except metadata.PackageNotFoundError:
        return None
    return next((os.path.realpath(file.locate()) for file in files if file.name == "libintelocl.so"), None)
