"""Builds programs, and keeps them in memory and on disk."""

import hashlib
import os
import tempfile
import threading
import warnings
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from cachetools import LRUCache

from opmatrix.kernels.plan import Program, Traits
from opmatrix.kernels.source import source_text
from opmatrix.runtime.devices import Device
from opmatrix.runtime.errors import DeviceError
from opmatrix.runtime.hopper import retargeted
from opmatrix.runtime.opencl import cl

_DIGEST_BYTES = hashlib.sha256().digest_size
_MOST_PARALLEL_BUILDS = 8

# Drivers chat in the log of a build that succeeds, and some on standard error too.
_NO_WARNINGS = ["-w"]
warnings.filterwarnings("ignore", category=cl.CompilerWarning)
warnings.filterwarnings("ignore", "Pre-build attribute access")  # About pyopencl's own cache, which is off.


class Programs:
    """The folder may be shared, damaged or read-only: an entry appears whole or not at all, and carries a checksum."""

    def __init__(self, context: cl.Context, device: Device, traits: Traits, folder: Path, most: int) -> None:
        self.built, self._lock = 0, threading.Lock()
        self._context, self._device, self._folder = context, device, folder
        self._cached: LRUCache[Program, cl.Program] = LRUCache(most)
        self._retargets, info = traits.has_warpgroups, device.info
        divides_exactly = bool(device.handle.single_fp_config & cl.device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT)
        self._options = _NO_WARNINGS + ["-cl-fp32-correctly-rounded-divide-sqrt"] * divides_exactly
        self._options += _language_options(device, traits)
        dialect = {
            "GPU": traits.is_gpu,
            "NVIDIA": device.is_nvidia,
            "PTX": traits.has_ptx,
            "HOPPER": traits.has_warpgroups,
            "EXACT_DIVISION": divides_exactly,
        }
        self._dialect = "".join(f"#define {name}\n" for name, holds in dialect.items() if holds)
        self._identity = "\n".join([info.name, info.platform, device.handle.platform.version, info.driver, ""])

    def __len__(self) -> int:
        return len(self._cached)

    def get(self, programs: Collection[Program]) -> dict[Program, cl.Program]:
        """Threads do not wait for each other's builds."""
        with self._lock:
            found = {program: self._cached[program] for program in programs if program in self._cached}
        if missing := [program for program in programs if program not in found]:
            with ThreadPoolExecutor(min(len(missing), os.cpu_count() or 1, _MOST_PARALLEL_BUILDS)) as pool:
                for program, (ready, was_built) in zip(missing, pool.map(self._obtain, missing), strict=True):
                    with self._lock:
                        found[program] = self._cached[program] = ready
                        self.built += was_built
        return found

    def _obtain(self, program: Program) -> tuple[cl.Program, bool]:
        texts = [self._text(program), *(self._text(each) + source_text("link_entry.h") for each in program.members)]
        entry = self._folder / hashlib.sha256(f"{self._identity}{self._options}{texts}".encode()).hexdigest()
        with suppress(OSError, cl.Error):
            content = entry.read_bytes()
            if hashlib.sha256(binary := content[_DIGEST_BYTES:]).digest() == content[:_DIGEST_BYTES]:
                return self._from_binary(binary), False
        try:
            built = self._build(texts)
            if self._retargets and (ptx := retargeted(built.binaries[0])):
                built = self._from_binary(ptx)
        except cl.Error as error:
            raise DeviceError(f"{self._device.info.name} cannot build {program.file}: {error}") from None
        with suppress(OSError, cl.Error):
            self._store(entry, built.binaries[0])
        return built, True

    def _text(self, program: Program) -> str:
        defines = "".join(f"#define {name} {value}\n" for name, value in program.defines)
        return self._dialect + defines + source_text(program.file)

    def _build(self, texts: list[str]) -> Any:
        units = [cl.Program(self._context, text) for text in texts]
        if len(units) == 1:
            return units[0].build(self._options)
        return cl.link_program(self._context, [unit.compile(self._options) for unit in units])  # type: ignore[no-untyped-call]

    def _from_binary(self, binary: bytes) -> Any:
        return cl.Program(self._context, [self._device.handle], [binary]).build()

    def _store(self, entry: Path, binary: bytes) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._folder) as aside:
            draft = Path(aside, entry.name)
            draft.write_bytes(hashlib.sha256(binary).digest() + binary)
            draft.replace(entry)


def _language_options(device: Device, traits: Traits) -> list[str]:
    """OpenCL C 1.2 is the default. A GPU needs a later one for a fence that reaches all its work-groups, and for
    integer dot products; NVIDIA's have both in PTX."""
    later = device.languages & {(2, 0), (3, 0)}
    if not later or not traits.is_gpu or device.is_nvidia:
        return []
    return [f"-cl-std=CL{max(later)[0]}.0", "-cl-uniform-work-group-size"]
