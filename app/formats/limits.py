"""How much a model file may ask for."""

from collections.abc import Sequence

from opmatrix.formats.errors import ModelError
from opmatrix.matrix.bounds import MAX_DIMENSION, MAX_RANK

MAX_NODES = 50_000
BASE_ALLOWANCE = 64 << 20
ALLOWANCE_PER_FILE_BYTE = 32
ALLOWANCE_PER_NODE = 8 << 10
OPERAND_BYTES = 512


class Allowance:
    """A small file can describe any amount of work, so all that is made from it is charged for."""

    def __init__(self, file_bytes: int) -> None:
        self._limit = BASE_ALLOWANCE + ALLOWANCE_PER_FILE_BYTE * file_bytes
        self.spent = self._nodes = 0

    def add_nodes(self, count: int) -> None:
        self._nodes += count
        self._limit += ALLOWANCE_PER_NODE * count
        if self._nodes > MAX_NODES:
            raise ModelError(f"the model has {self._nodes} nodes or more; the limit is {MAX_NODES}")

    def charge(self, size: int) -> None:
        self.spent += size if size > 0 else 0
        if self.spent > self._limit:
            raise ModelError(
                f"the model's nodes and folded constants need more than {self._limit >> 20} MiB, "
                "which is the limit for a file of this size"
            )


def checked_shape(name: str, sizes: Sequence[int]) -> tuple[int, ...]:
    if len(sizes) > MAX_RANK:
        raise ModelError(f"tensor {name!r} has {len(sizes)} dimensions; the limit is {MAX_RANK}")
    if not all(0 <= size <= MAX_DIMENSION for size in sizes):
        raise ModelError(f"tensor {name!r} has the impossible shape {list(sizes)}")
    return tuple(sizes)
