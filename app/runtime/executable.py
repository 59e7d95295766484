"""A laid-out graph on the device: buffers allocated, constants packed, and every kernel's arguments bound."""

from collections.abc import Mapping, Sequence, Set
from operator import itemgetter
from time import perf_counter
from typing import Any

import numpy as np

from opmatrix.formats.arrays import NUMPY_TYPES, Array, byte_size
from opmatrix.kernels.plan import Program
from opmatrix.runtime.arena import ARENA, WEIGHTS
from opmatrix.runtime.bundles import Bundle, bundle_of
from opmatrix.runtime.connection import Connection
from opmatrix.runtime.launches import BoundKernel, enqueue
from opmatrix.runtime.layout import Layout
from opmatrix.runtime.opencl import BuiltProgram, cl
from opmatrix.runtime.results import Outcome
from opmatrix.runtime.walk import Key
from opmatrix.runtime.weights import Held
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.tensor import Tensor

_FAULT = Tensor("U32", (1,))
_NO_FAULT = np.array([0xFFFFFFFF], np.uint32)
# Reading less than this counts as kernel time, because an event to tell them apart would take longer.
_MOST_UNTIMED_BYTES = 1 << 20


class Prepared:
    """A layout with a kernel object for each launch. It holds no buffers, so it is cheap to keep.

    `faster` are the programs that it would rather have used, besides a chain if it `lacks_chains`.
    """

    def __init__(
        self,
        connection: Connection,
        layout: Layout,
        programs: Mapping[Program, BuiltProgram],
        faster: Set[Program] = frozenset(),
        lacks_chains: bool = False,
    ) -> None:
        self.layout, self.programs, self.faster, self.is_fastest = (
            layout,
            programs,
            faster,
            not (faster or lacks_chains),
        )
        self.launches = [BoundKernel(connection, each, programs[each.launch.program]) for each in layout.launches]


class Executable:
    """Made while the connection is held. It owns its Prepared's kernels until it is released.

    `shared` are the layout's shared constants, of which those in a `block` are read there by chains.
    """

    def __init__(
        self,
        connection: Connection,
        prepared: Prepared,
        shared: Mapping[Key, Held] = {},
        block: Any = None,
        is_resident: bool = False,
    ) -> None:
        self._connection, self.layout, self._launches = connection, prepared.layout, prepared.launches
        self.launch_count, self.device_bytes = len(self._launches), self.layout.resident_bytes
        self.is_fastest, self._shared, self._block, layout = prepared.is_fastest, shared, block, self.layout
        self._buffers: dict[int, Any] = {}
        self._inputs = {name: (NUMPY_TYPES[each.dtype], each.size) for name, each in layout.inputs.items()}
        self._no_faults: dict[Key, Array] = {key: _NO_FAULT for key, _ in layout.faults}
        given = self._with_faults(layout.inputs)
        self._sent, self._usual_reads = bundle_of(layout, given), self._reads(layout.outputs)
        self._sent_alone = [key for key, each in given.items() if each.size and key not in self._sent.parts]
        self._pooled_bytes = 0 if is_resident else sum(layout.slot_bytes)
        try:
            for slot, size in enumerate(layout.slot_bytes):
                offset = layout.arena_offsets.get(slot)
                self._buffers[slot] = (
                    connection.memory.allocate(size, is_resident)
                    if offset is None
                    else connection.part_of(self._buffers[0], offset, size)
                )
            for kernel in prepared.launches:
                kernel.bind([None if key is None else self._buffer(key) for key in kernel.keys])
            for key in layout.tables.keys() & layout.slots.keys():
                connection.transfers.upload(self._buffer(key), np.frombuffer(layout.tables[key], np.uint8))
            for key in shared.keys() & layout.slots.keys():
                connection.transfers.copy(self._buffer(key), shared[key].buffer, shared[key].size)
        except BaseException:
            self.release()
            raise

    def run(
        self, inputs: Mapping[str, Array], wanted: Sequence[str] | None = None, into: Mapping[str, Array] | None = None
    ) -> Outcome:
        """Gives the graph's outputs, or the values named in `wanted`; in the arrays of `into` where it has them."""
        layout, transfers, sent = self.layout, self._connection.transfers, self._sent
        given = self._no_faults.copy()
        for name, (dtype, size) in self._inputs.items():
            given[name] = _checked(inputs.get(name), dtype, size, "inputs", name)
        names = layout.outputs if wanted is None else tuple(wanted)
        fetched, order = self._usual_reads if names == layout.outputs else self._reads(names)
        outputs = {name: self._receiver(name, into) for name in names}
        taken: dict[Any, Array] = {key: np.empty(1, np.uint32) for key in self._no_faults} | outputs
        with self._connection:
            started = perf_counter()
            for key in self._sent_alone:
                transfers.upload(self._buffer(key), given[key])
            if sent.parts:
                transfers.upload_parts(self._buffers[0], *sent.of(given))
            uploaded, done, last = perf_counter(), 0, None
            for ready, key, is_watched in order:
                last, done = self._enqueue(done, ready, is_watched) if ready > done else last, ready
                if key is ARENA:
                    transfers.download_parts(self._buffers[0], *fetched.of(taken))
                else:
                    transfers.download(taken[key], self._buffer(key))
            if last is not None:
                last.wait()
            computed = perf_counter()
            transfers.finish()
            finished = perf_counter()
        for key, fault in layout.faults:
            if (position := taken[key][0]) != _NO_FAULT[0]:
                raise ConfigError(f"inputs.{fault.operand}.data", f"the value at position {position} {fault.problem}")
        kernel = (computed if last else finished) - uploaded
        return Outcome(outputs, 0.0, finished - started - kernel, kernel)

    def run_once(self, inputs: Mapping[str, Array], into: Mapping[str, Array] | None = None) -> Outcome:
        try:
            return self.run(inputs, into=into)
        finally:
            self.release()

    def enqueue(self) -> None:
        """Launches every kernel again on the inputs that the device holds, without waiting: what benchmarks time."""
        enqueue(self._launches)

    def release(self) -> None:
        with self._connection:
            while self._buffers:
                self._buffers.popitem()[1].release()
            self._shared, self._block = {}, None
            self._connection.memory.note_release(self._pooled_bytes)

    def _buffer(self, key: Key) -> Any:
        key = self.layout.aliases.get(key, key)
        if (slot := self.layout.slots.get(key)) is not None:
            return self._buffers[slot]
        return self._block if key == WEIGHTS else self._shared[key].buffer

    def _receiver(self, name: str, into: Mapping[str, Array] | None) -> Array:
        tensor = self.layout.tensors[name]
        if into is None or name not in into:
            return np.empty(tensor.shape, NUMPY_TYPES[tensor.dtype])
        assert into[name].flags.c_contiguous, "a copy would receive the values"
        return _checked(into[name], NUMPY_TYPES[tensor.dtype], tensor.size, "outputs", name)

    def _enqueue(self, start: int, stop: int, is_watched: bool) -> cl.Event | None:
        """Launches a stretch of the kernels. If it `is_watched`, gives the event of its last."""
        enqueue(self._launches[start : stop - is_watched])
        return self._launches[stop - 1].enqueue_watched() if is_watched else None

    def _reads(self, names: Sequence[str]) -> tuple[Bundle, list[tuple[int, Key, bool]]]:
        """What comes back together; and each transfer, after so many launches, with whether it is timed apart."""
        layout, end = self.layout, self.launch_count
        tensors = self._with_faults({name: layout.tensors[name] for name in names})
        fetched = bundle_of(layout, tensors)
        alone = (key for key, tensor in tensors.items() if key not in fetched.parts and tensor.size)
        # Any launch may find a fault.
        order = [(layout.ready_after[x] if isinstance(x, str) else end, x, byte_size(tensors[x])) for x in alone]
        order = sorted(order, key=itemgetter(0)) + [(end, ARENA, fetched.size)] * bool(fetched.parts)
        return fetched, [(ready, key, size > _MOST_UNTIMED_BYTES) for ready, key, size in order]

    def _with_faults(self, tensors: Mapping[str, Tensor]) -> dict[Key, Tensor]:
        return dict([*tensors.items(), *((key, _FAULT) for key, _ in self.layout.faults)])


def _checked(array: Array | None, dtype: np.dtype[Any], size: int, side: str, name: str) -> Array:
    """The last guard before a copy: an array of another size would leave a buffer's old bytes in play."""
    if array is None or array.dtype != dtype or array.size != size:
        found = "none" if array is None else f"{array.size} of {array.dtype}"
        raise ConfigError(f"{side}.{name}", f"expected {size} values of {dtype}, found {found}")
    return array
