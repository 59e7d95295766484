"""TFLite's operators that read or write at places which tensors give."""

import ml_dtypes
import numpy as np

from opmatrix.compiler.builder import Builder, Operands
from opmatrix.compiler.lowering import indexing, movement
from opmatrix.compiler.lowering.elementwise import select
from opmatrix.compiler.operation import FLOATS, Value
from opmatrix.formats.arrays import NUMPY_TYPES


def gather(b: Builder, n: Operands) -> Value:
    batch_dims = n.attrs.get("batch_dims", 0)
    batch_dims += n[1].rank * (batch_dims < 0)
    return indexing.gather_in_batches(b, n[0], n[1], n.attrs.get("axis", 0), batch_dims)


def scatter_nd(b: Builder, n: Operands) -> Value:
    """Updates that meet are added, to zeros."""
    zeros = movement.expand(b, b.constant(0, n[1].dtype), b.ints(n[2], "a shape"))
    return indexing.scatter(b, "scatter_nd", zeros, n[0], n[1], reduction="max" if n.attrs["is_boolean"] else "add")


def sparse_to_dense(b: Builder, n: Operands) -> Value:
    shape = b.ints(n[1], "a shape")
    indices = n[0].viewed((n[0].tensor.size // len(shape), len(shape)))
    dense, values = movement.expand(b, n[3].viewed(()), shape), movement.expand(b, n[2], indices.shape[:1])
    return indexing.scatter(b, "scatter_nd", dense, indices, values)


def segments(reduction: str, b: Builder, n: Operands) -> Value:
    """A negative id drops its values. The sorted form counts its segments by its last id."""
    src, ids = n[0], n[1]
    (count,) = b.ints(n[2], "a count") if n.optional(2) else [int(b.data(ids, "a shape").max()) + 1]
    limits = (ml_dtypes.finfo if src.dtype in FLOATS else np.iinfo)(NUMPY_TYPES[src.dtype])
    empty = b.constant({"add": 0, "mul": 1, "max": limits.min, "min": limits.max}[reduction], src.dtype)
    # What is dropped goes to a first row, so that an id past the last one is still out of range.
    places = b.emit("add", b.emit("max", ids, b.constant(-1, ids.dtype)), b.constant(1, ids.dtype))
    rows = movement.expand(b, empty, (count + 1, *src.shape[ids.rank :]))
    dst = indexing.scatter(b, "scatter_nd", rows, places.viewed((*ids.shape, 1)), src, reduction=reduction)
    return movement.take_slices(b, dst, {0: slice(1, None)})


def one_hot(b: Builder, n: Operands) -> Value:
    return indexing.one_hot(b, n[0], b.ints(n[1], "a depth")[0], n.attrs.get("axis", 0), n[2], n[3])


def cumsum(b: Builder, n: Operands) -> Value:
    flags = {name: bool(n.attrs.get(name)) for name in ("exclusive", "reverse")}
    return b.emit("cumulative", n[0], kind="sum", axis=b.ints(n[1], "an axis")[0], **flags)


def top_k(b: Builder, n: Operands) -> list[Value]:
    return indexing.top_k(b, n[0], b.ints(n[1], "a count")[0], -1, "descending", n.attrs["last_dtype"])


def reverse_sequence(b: Builder, n: Operands) -> Value:
    return indexing.reverse_sequences(b, n[0], n[1], n.attrs.get("seq_dim", 0), n.attrs.get("batch_dim", 0))


def set_diagonal(b: Builder, n: Operands) -> Value:
    """MATRIX_DIAG sets that of a matrix of zeros."""
    diagonal, matrices = n.all()[-1], n[0] if n.optional(1) else 0
    rows, columns = n[0].shape[-2:] if n.optional(1) else diagonal.shape[-1:] * 2
    padded = movement.pad(b, diagonal, [*[(0, 0)] * (diagonal.rank - 1), (0, rows - diagonal.shape[-1])])
    return select(b, indexing.diagonals(b, "equal", rows, columns, 0), padded.viewed((*padded.shape, 1)), matrices)
