"""Reading and writing at places that tensors give."""

from collections.abc import Mapping, Sequence
from math import prod

from opmatrix.compiler.builder import Builder
from opmatrix.compiler.lowering.elementwise import apply, cast, clip, compare, scaled, select
from opmatrix.compiler.lowering.movement import concatenate, counted, expand, gather, position, take_slices
from opmatrix.compiler.operation import Value, along


def iota(b: Builder, size: int, axis: int = 0, rank: int = 1, dtype: str = "S64") -> Value:
    """0, 1, ... along one axis of a tensor that broadcasts along the others."""
    return b.constant(counted(b, size), dtype).viewed([size if each < 0 else 1 for each in along(axis % rank, rank)])


def as_indices(b: Builder, indices: Value) -> Value:
    return indices if indices.dtype in ("S32", "S64") else cast(b, indices, "S64")


def element(b: Builder, vector: Value, at: int) -> Value:
    return take_slices(b, vector.viewed([vector.tensor.size]), {0: slice(at, at + 1)}).viewed(())


def tuples(b: Builder, coordinates: Sequence[Value], shape: Sequence[int]) -> Value:
    """Rows of indices, from tensors that broadcast to `shape`."""
    return concatenate(b, [expand(b, each, shape).viewed((*shape, 1)) for each in coordinates], -1)


def gather_in_batches(b: Builder, src: Value, indices: Value, axis: int, batch_dims: int) -> Value:
    """As gather, where the first axes of both tensors are batches that go together."""
    axis, indices = position(axis, src.rank), as_indices(b, indices)
    if not batch_dims:
        return gather(b, src, indices, axis)
    if not 0 < batch_dims <= axis or src.shape[:batch_dims] != indices.shape[:batch_dims]:
        raise ValueError(f"{list(src.shape)} and {list(indices.shape)} lack {batch_dims} batch axes before axis {axis}")
    outer, picks = (prod(src.shape[:batch_dims]), prod(src.shape[batch_dims:axis])), indices.shape[batch_dims:]
    rows = expand(b, indices.viewed((outer[0], 1, prod(picks), 1)), (*outer, 1, 1))
    dst = b.emit("gather_nd", src.viewed((*outer, src.shape[axis], prod(src.shape[axis + 1 :]))), rows, batch_dims=2)
    return dst.viewed((*src.shape[:axis], *picks, *src.shape[axis + 1 :]))


def scatter(b: Builder, op: str, src: Value, indices: Value, updates: Value, **attrs: str | int) -> Value:
    return b.emit(op, src, as_indices(b, indices), updates, **attrs) if updates.tensor.size else src


def write_rows(b: Builder, src: Value, updates: Value, places: Value, axis: int) -> Value:
    """Puts the updates along an axis, at places that are [batch, updates along it]."""
    outer, count = (src.shape[0], prod(src.shape[1:axis])), updates.shape[axis]
    inner = prod(src.shape[axis + 1 :])
    coordinates = iota(b, outer[0], 0, 3), iota(b, outer[1], 1, 3), places.viewed((places.shape[0], 1, count))
    rows, new = src.viewed((*outer, src.shape[axis], inner)), updates.viewed((*outer, count, inner))
    return scatter(b, "scatter_nd", rows, tuples(b, coordinates, (*outer, count)), new).viewed(src.shape)


def window_rows(b: Builder, src: Value, sizes: Sequence[int], starts: Mapping[int, Value]) -> tuple[Value, Value]:
    """The tensor as rows, and for each window those that it covers. `starts` are by axis, one for each window."""
    if any(size > own for size, own in zip(sizes, src.shape, strict=True)):
        raise ValueError(f"a window of {list(sizes)} does not fit {list(src.shape)}")
    depth = max((axis + 1 for axis, size in enumerate(sizes) if axis in starts or size < src.shape[axis]), default=0)
    places = b.constant([[0]], "S64")
    for axis in range(depth):
        own = iota(b, sizes[axis], 2, 3)
        if axis in starts:
            own = apply(b, "add", own, starts[axis].viewed((starts[axis].tensor.size, 1, 1)))
        places = apply(b, "add", scaled(b, places, src.shape[axis]).viewed((*places.shape, 1)), own)
        places = places.viewed((places.shape[0], prod(places.shape[1:])))
    return src.viewed((prod(src.shape[:depth]), prod(src.shape[depth:]))), places


def update_slice(b: Builder, src: Value, update: Value, starts: Value) -> Value:
    """A start is moved as far as is needed for the update to fit."""
    room = [size - own for size, own, _ in zip(src.shape, update.shape, range(starts.tensor.size), strict=True)]
    starts = cast(b, starts, "S64")
    held = {axis: clip(b, element(b, starts, axis), 0, spare) for axis, spare in enumerate(room) if spare}
    rows, places = window_rows(b, src, update.shape, held)
    indices, new = places.viewed((places.shape[1], 1)), update.viewed((places.shape[1], rows.shape[1]))
    return scatter(b, "scatter_nd", rows, indices, new).viewed(src.shape)


def one_hot(b: Builder, indices: Value, depth: int, axis: int, on: Value, off: Value) -> Value:
    axis = position(axis, indices.rank + 1)
    spread = indices.viewed((*indices.shape[:axis], 1, *indices.shape[axis:]))
    is_hot = compare(b, "equal", spread, iota(b, depth, axis, spread.rank, indices.dtype))
    return select(b, is_hot, on.viewed(()), off.viewed(()))


def reverse_sequences(b: Builder, src: Value, lengths: Value, time_axis: int, batch_axis: int) -> Value:
    """Reverses the start of each sequence, and leaves the rest."""
    steps = iota(b, src.shape[time_axis], time_axis, src.rank)
    ends = cast(b, lengths, "S64").viewed(iota(b, src.shape[batch_axis], batch_axis, src.rank).shape)
    places = select(b, compare(b, "less", steps, ends), apply(b, "sub", apply(b, "sub", ends, 1), steps), steps)
    return b.emit("gather_elements", src, expand(b, places, src.shape), axis=time_axis)


def top_k(b: Builder, src: Value, k: int, axis: int, order: str, dtype: str) -> list[Value]:
    """The values, and their positions in `dtype`."""
    if k == 0:
        nothing = take_slices(b, src, {position(axis, src.rank): slice(0)})
        return [nothing, cast(b, nothing.stored(), dtype)]
    indices = b.emit("arg_top_k", src, dtype="S64" if dtype == "S64" else "S32", axis=axis, k=k, order=order)
    return [b.emit("gather_elements", src, indices, axis=axis), cast(b, indices, dtype)]


def diagonals(b: Builder, predicate: str, rows: int, columns: int, offset: Value | int) -> Value:
    """Where in a matrix the column, compared with the row plus `offset`, meets the predicate."""
    offset = offset.viewed(()) if isinstance(offset, Value) else b.constant(offset, "S64")
    moved = apply(b, "add", iota(b, rows, 0, 2), clip(b, offset, -rows, columns))
    return compare(b, predicate, iota(b, columns, 1, 2), moved)
