"""StableHLO's gather and scatter, which TFLite's converters keep where no builtin fits."""

from math import prod

import numpy as np

from opmatrix.compiler.builder import Builder, Operands, no_mapping
from opmatrix.compiler.lowering import movement
from opmatrix.compiler.lowering.elementwise import apply, cast, clip, compare, select
from opmatrix.compiler.lowering.indexing import iota, scatter, window_rows
from opmatrix.compiler.operation import Value
from opmatrix.formats.graph import FileGraph

REDUCTIONS = {
    "STABLEHLO_ADD": "add",
    "STABLEHLO_MULTIPLY": "mul",
    "STABLEHLO_MAXIMUM": "max",
    "STABLEHLO_MINIMUM": "min",
}


def gather(b: Builder, n: Operands) -> Value:
    """A window is moved as far as is needed for it to fit."""
    src, sizes, offset_axes = n[0], n.attrs["slice_sizes"], n.attrs["offset_dims"]
    picks, starts = _starts(b, n, "start_index_map")
    held = {axis: clip(b, each, 0, src.shape[axis] - sizes[axis]) for axis, each in starts.items()}
    rows, places = window_rows(b, src, sizes, held)
    window = [size for axis, size in enumerate(sizes) if axis not in n.attrs["collapsed_slice_dims"]]
    dst = movement.gather(b, rows, places, 0).viewed((*picks, *window))
    return movement.permute(b, dst, np.argsort(_windows_last(dst.rank, offset_axes)).tolist())


def update(b: Builder, n: Operands) -> Value:
    """What would fall outside the tensor is dropped, into one more row."""
    src, (picks, starts) = n[0], _starts(b, n, "scatter_dims_to_operand_dims")
    updates = movement.permute(b, n[2], _windows_last(n[2].rank, n.attrs["update_window_dims"]))
    sizes = list(updates.shape[len(picks) :])
    for axis in sorted(n.attrs["inserted_window_dims"]):
        sizes.insert(axis, 1)
    rows, places = window_rows(b, src, sizes, starts)
    for axis, start in starts.items():
        own = apply(b, "add", start.viewed((prod(picks), 1, 1, 1)), iota(b, sizes[axis], 2, 4))
        around = (prod(picks), prod(sizes[:axis]), sizes[axis], places.shape[1] // prod(sizes[: axis + 1]))
        is_inside = compare(b, "equal", own, clip(b, own, 0, src.shape[axis] - 1))
        places = select(b, is_inside, places.viewed(around), rows.shape[0]).viewed(places.shape)
    reduction = _reduction(b.program.lasting.graphs[n.attrs["update_computation_subgraph_index"]])
    indices, new = places.viewed((places.tensor.size, 1)), updates.viewed((places.tensor.size, rows.shape[1]))
    dst = scatter(b, "scatter_nd", movement.pad(b, rows, [(0, 1), (0, 0)]), indices, new, reduction=reduction)
    return movement.take_slices(b, dst, {0: slice(-1)}).viewed(src.shape)


def _starts(b: Builder, n: Operands, axes_name: str) -> tuple[list[int], dict[int, Value]]:
    """The shape that the windows form, and for each indexed axis a column of their starts."""
    indices, along, axes = cast(b, n[1], "S64"), n.attrs["index_vector_dim"], n.attrs[axes_name]
    indices = indices.viewed((*indices.shape, 1)) if along == indices.rank else indices
    picks = [size for axis, size in enumerate(indices.shape) if axis != along]
    columns = (each.viewed((prod(picks), 1)) for each in movement.split(b, indices, along, [1] * len(axes)))
    return picks, dict(zip(axes, columns, strict=True))


def _windows_last(rank: int, window_axes: list[int]) -> list[int]:
    return [axis for axis in range(rank) if axis not in window_axes] + window_axes


def _reduction(graph: FileGraph) -> str:
    if not graph.nodes and [*graph.outputs] == [*graph.inputs[1:]]:
        return "none"
    if len(graph.nodes) != 1 or graph.nodes[0].op not in REDUCTIONS or {*graph.nodes[0].inputs} != {*graph.inputs}:
        raise no_mapping("a scatter that neither replaces, adds, multiplies nor takes an extreme")
    return REDUCTIONS[graph.nodes[0].op]
