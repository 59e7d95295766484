"""Builds programs, and keeps them in memory and on disk."""

import hashlib
import os
import tempfile
import threading
from collections.abc import Collection
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Literal, cast

from cachetools import LRUCache

from opmatrix.kernels.nvidia.hopper import retargeted
from opmatrix.kernels.plan import Program, Traits
from opmatrix.kernels.source import source_text, with_assignments
from opmatrix.runtime.builders import Builders, Built
from opmatrix.runtime.devices import Device
from opmatrix.runtime.errors import DeviceError
from opmatrix.runtime.opencl import BuiltProgram, cl

_DIGEST_BYTES = hashlib.sha256().digest_size
_MOST_PARALLEL_BUILDS, _MOST_BUILDERS = 16, 6
# Each process has a context, which takes up to half a gigabyte of the device's memory.
_DEVICE_BYTES_PER_BUILDER = 8 << 30

# In this process; in others; or in whichever is free first.
Where = Literal["here", "apart", "anywhere"]


class Programs:
    """The folder may be shared, damaged or read-only: an entry appears whole or not at all, and carries a checksum."""

    def __init__(self, context: cl.Context, device: Device, traits: Traits, folder: Path, most: int) -> None:
        # How many it has built, and how many it has taken into memory in any way.
        self.built, self.taken, self._lock = 0, 0, threading.Lock()
        self._context, self._device, self._folder = context, device, folder
        room = min(_MOST_BUILDERS, os.cpu_count() or 1, device.info.memory_bytes // _DEVICE_BYTES_PER_BUILDER)
        self.builders, self._here = Builders((device.info, traits, folder), max(room, 1)), threading.Lock()
        self._cached: LRUCache[Program, BuiltProgram] = LRUCache(most)
        self._building: dict[Program, Future[BuiltProgram]] = {}
        self._limits: LRUCache[tuple[Program, str], int] = LRUCache(4 * most)
        self._retargets, info = traits.has_warpgroups, device.info
        divides_exactly = bool(device.handle.single_fp_config & cl.device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT)
        # Without -w, some drivers chat on standard error about a build that succeeds.
        self._options = ["-w"] + ["-cl-fp32-correctly-rounded-divide-sqrt"] * divides_exactly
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

    def __contains__(self, program: Program) -> bool:
        return program in self._cached

    def is_stored(self, program: Program) -> bool:
        """In memory, or in the folder."""
        return program in self._cached or os.path.exists(self._entry(self._texts(program)))

    def get(self, programs: Collection[Program], where: Where = "here") -> dict[Program, BuiltProgram]:
        """A thread waits for another's build only if it needs that very program."""
        with self._lock:
            found = {program: self._cached[program] for program in programs if program in self._cached}
            if len(found) == len(programs):
                return found
            own = [program for program in programs if program not in found and program not in self._building]
            pool = ThreadPoolExecutor(
                min(len(own) or 1, _MOST_PARALLEL_BUILDS, (os.cpu_count() or 1) if where == "here" else len(own) or 1)
            )
            # A product takes longest, so it must not be the last to start.
            own.sort(key=lambda program: len(source_text(program.file)), reverse=True)
            self._building |= {program: pool.submit(self._keep, program, where) for program in own}
            awaited = {program: self._building[program] for program in programs if program not in found}
        with pool:
            return found | {program: future.result() for program, future in awaited.items()}

    def group_limit(self, program: Program, built: BuiltProgram, kernel: str) -> int:
        """It depends on the registers that the kernel was given, so it is known only after the build."""
        with self._lock:
            if (program, kernel) not in self._limits:
                asked = cl.kernel_work_group_info.WORK_GROUP_SIZE, self._device.handle
                self._limits[program, kernel] = cast(int, cl.Kernel(built, kernel).get_work_group_info(*asked))
            return self._limits[program, kernel]

    def order(self, programs: Collection[Program]) -> dict[Program, Future[Built]]:
        """Has other processes build them, once nothing that is waited for is left."""
        return {
            x: self.builders.submit(x, is_urgent=False) for x in programs if x not in self and self._is_for_others(x)
        }

    def get_idly(self, programs: Collection[Program]) -> None:
        """For a job in the background, which must end soon after the builders are stopped."""
        ordered = self.order(programs)
        for program in programs:
            with suppress(CancelledError, cl.Error):
                built = ordered[program].result() if program in ordered else None
                if self.builders.is_stopped:
                    raise DeviceError("the process is exiting")
                if program not in self:
                    self._remember(
                        program, *((self._from_binary(built[0]), built[1]) if built else self._obtain(program))
                    )

    def _is_for_others(self, program: Program) -> bool:
        """None is started for one that is in the folder. One that runs anyway spares this process the driver's part."""
        return bool(self.builders) or not self.is_stored(program)

    def _remember(self, program: Program, ready: BuiltProgram, was_built: bool) -> BuiltProgram:
        with self._lock:
            self.built += was_built
            self._cached[program] = ready
            self.taken += 1
        return ready

    def binary(self, program: Program) -> tuple[bytes, bool]:
        """For another process, and whether it had to be built. Loading it here puts it in the driver's own cache."""
        built, was_built = self._obtain(program)
        self._from_binary(binary := _binary(built))
        return binary, was_built

    def _keep(self, program: Program, where: Where) -> BuiltProgram:
        try:
            is_here = where == "here" or not self._is_for_others(program)
            return self._remember(program, *(self._obtain(program) if is_here else self._obtain_apart(program, where)))
        finally:
            with self._lock:
                del self._building[program]

    def _obtain_apart(self, program: Program, where: Where) -> tuple[BuiltProgram, bool]:
        """What no other process could build is built here, which also gives the error if there is one."""
        future = self.builders.submit(program, is_urgent=True)
        if where == "anywhere":
            with self._here:
                if future.cancel():
                    return self._obtain(program)
        if built := future.result():
            with suppress(cl.Error):
                return self._from_binary(built[0]), built[1]
        return self._obtain(program)

    def _texts(self, program: Program) -> list[str]:
        return [self._text(program), *(self._text(each) + source_text("link_entry.h") for each in program.members)]

    def _entry(self, texts: list[str]) -> Path:
        return self._folder / hashlib.sha256("\0".join([self._identity, *self._options, *texts]).encode()).hexdigest()

    def _obtain(self, program: Program) -> tuple[BuiltProgram, bool]:
        entry = self._entry(texts := self._texts(program))
        with suppress(OSError, cl.Error):
            content = entry.read_bytes()
            if hashlib.sha256(binary := content[_DIGEST_BYTES:]).digest() == content[:_DIGEST_BYTES]:
                return self._from_binary(binary), False
        try:
            built = self._build(texts)
            if self._retargets and (ptx := retargeted(_binary(built))):
                built = self._from_binary(ptx)
        except (cl.Error, DeviceError) as error:
            raise DeviceError(f"{self._device.info.name} cannot build {program.file}: {error}") from None
        with suppress(OSError, cl.Error):
            self._store(entry, _binary(built))
        return built, True

    def _text(self, program: Program) -> str:
        defines = "".join(f"#define {name} {value}\n" for name, value in program.defines)
        text = with_assignments(program.file, *program.fixed) if program.fixed else source_text(program.file)
        return self._dialect + defines + text

    def _build(self, texts: list[str]) -> BuiltProgram:
        units, options = [BuiltProgram(self._context, text) for text in texts], " ".join(self._options).encode()

        def build(unit: BuiltProgram) -> None:
            try:
                (unit._build if len(units) == 1 else unit.compile)(options)
            except cl.Error as error:
                log = unit.get_build_info(self._device.handle, cl.program_build_info.LOG)
                raise DeviceError(f"{error}\n{log}") from None

        if len(units) == 1:
            build(units[0])
            return units[0]
        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_PARALLEL_BUILDS)) as pool:
            list(pool.map(build, units))
        return BuiltProgram.link(self._context, units, b"")

    def _from_binary(self, binary: bytes) -> BuiltProgram:
        program = BuiltProgram(self._context, [self._device.handle], [binary])
        program._build(b"")
        return program

    def _store(self, entry: Path, binary: bytes) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._folder) as aside:
            draft = Path(aside, entry.name)
            draft.write_bytes(hashlib.sha256(binary).digest() + binary)
            draft.replace(entry)


def _binary(program: BuiltProgram) -> bytes:
    return cast(list[bytes], program.get_info(cl.program_info.BINARIES))[0]


def _language_options(device: Device, traits: Traits) -> list[str]:
    """OpenCL C 1.2 is the default. A GPU needs a later one for a fence that reaches all its work-groups, and for
    integer dot products; NVIDIA's have both in PTX."""
    later = device.languages & {(2, 0), (3, 0)}
    if not later or not traits.is_gpu or device.is_nvidia:
        return []
    return [f"-cl-std=CL{max(later)[0]}.0", "-cl-uniform-work-group-size"]
