"""Several small tensors that lie side by side in the arena, and move in one transfer."""

from collections.abc import Mapping
from typing import NamedTuple

from opmatrix.formats.arrays import Array, byte_size
from opmatrix.runtime.layout import Layout
from opmatrix.runtime.transfers import Parts
from opmatrix.runtime.walk import Key
from opmatrix.validation.tensor import Tensor

# A transfer takes the host as long as copying about this much once more.
_MOST_BYTES_EACH, _MOST_BYTES = 128 << 10, 16 << 20


class Bundle(NamedTuple):
    """A stretch of the arena, and the offset of each tensor in it."""

    start: int
    size: int
    parts: Mapping[Key, int]

    def of(self, arrays: Mapping[Key, Array]) -> tuple[int, int, Parts]:
        return self.start, self.size, [(offset, arrays[key]) for key, offset in self.parts.items()]


_NONE = Bundle(0, 0, {})


def bundle_of(layout: Layout, tensors: Mapping[Key, Tensor]) -> Bundle:
    """Those that are in the arena, if that saves time."""
    if len(tensors) < 2 or not layout.arena_offsets:
        return _NONE
    slots = {key: layout.slots.get(layout.aliases.get(key, key), -1) for key, each in tensors.items() if each.size}
    offsets = {key: layout.arena_offsets[slot] for key, slot in slots.items() if slot in layout.arena_offsets}
    start = min(offsets.values(), default=0)
    size = max((offset + byte_size(tensors[key]) for key, offset in offsets.items()), default=0) - start
    if size > min(_MOST_BYTES_EACH * (len(offsets) - 1), _MOST_BYTES):
        return _NONE
    return Bundle(start, size, {key: offset - start for key, offset in offsets.items()})
