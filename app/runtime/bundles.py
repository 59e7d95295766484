"""Several small tensors that lie side by side in the arena, and move in one transfer."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from opmatrix.formats.arrays import NUMPY_TYPES, Array, byte_size
from opmatrix.runtime.layout import Layout
from opmatrix.runtime.walk import Key
from opmatrix.validation.tensor import Tensor

# A transfer takes the host as long as copying about this much once more.
_MOST_BYTES_EACH = 128 << 10


class Bundle(NamedTuple):
    """`content` is the host's copy of the arena from `start` on, and `parts` are flat views of it."""

    start: int
    content: Array
    parts: Mapping[Key, Array]


_NONE = Bundle(0, np.empty(0, np.uint8), {})


def bundle_of(layout: Layout, tensors: Mapping[Key, Tensor]) -> Bundle:
    """Those that are in the arena, if that saves time."""
    if len(tensors) < 2 or not layout.arena_offsets:
        return _NONE
    slots = {key: layout.slots.get(layout.aliases.get(key, key), -1) for key, each in tensors.items() if each.size}
    offsets = {key: layout.arena_offsets[slot] for key, slot in slots.items() if slot in layout.arena_offsets}
    start = min(offsets.values(), default=0)
    size = max((offset + byte_size(tensors[key]) for key, offset in offsets.items()), default=0) - start
    if size > _MOST_BYTES_EACH * (len(offsets) - 1):
        return _NONE
    content = np.zeros(size, np.uint8)
    parts = {
        key: np.frombuffer(content, NUMPY_TYPES[tensors[key].dtype], tensors[key].size, offset - start)
        for key, offset in offsets.items()
    }
    return Bundle(start, content, parts)
