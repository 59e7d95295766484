"""Expresses an operator that only moves values by others that do."""

from collections.abc import Sequence
from math import prod

import numpy as np

from opmatrix.formats.arrays import Array
from opmatrix.rewriting.builder import CASTS, Builder
from opmatrix.rewriting.rewrite import rewrite
from opmatrix.rewriting.rewrites.ranks import IMAGE_RANK, framed, transposed
from opmatrix.rewriting.rewrites.types import real, requantized
from opmatrix.rewriting.values import Node, Open, Value, require, with_size

_MOST_PIECES = 256
_PAD_MODES = {"REFLECT": "reflect", "SYMMETRIC": "symmetric"}


def picked(b: Builder, x: Value, axis: int, indices: Sequence[int]) -> Value:
    """By slices and concatenations."""
    length = x.shape[axis]
    if (times := len(indices) // length) > 1 and list(indices) == [at // times for at in range(length * times)]:
        return b.reshape(b.concat([framed(b, x, axis)] * times, 3), with_size(x.shape, axis, len(indices)))
    runs: list[range] = []
    for index in indices:
        start = runs.pop().start if runs and runs[-1].stop == index else index
        runs.append(range(start, index + 1))
    require(len(runs) <= _MOST_PIECES)
    pieces = {run: b.slice(x, {axis: run}) for run in dict.fromkeys(runs)}
    return b.concat([pieces[run] for run in runs], axis)


@rewrite("Replaced it by slices, which are joined", "Gather GATHER")
def gathered_by_slices(b: Builder, node: Node) -> Value:
    require(not node.attrs.get("batch_dims"))
    axis, indices = node.attrs.get("axis", 0) % node.x.rank, node.read[1].numbers.ravel().tolist()
    require(all(-node.x.shape[axis] <= each < node.x.shape[axis] for each in indices))
    x = framed(b, node.x, axis) if node.x.rank > IMAGE_RANK else node.x
    found = picked(b, x, axis if x is node.x else 2, [each % node.x.shape[axis] for each in indices])
    return b.reshape(found, node.y.shape)


@rewrite("Replaced it by a GATHER", "EMBEDDING_LOOKUP GATHER_ND")
def looked_up_by_gather(b: Builder, node: Node) -> Value:
    table, indices = node.read[:: -1 if node.op == "EMBEDDING_LOOKUP" else 1]
    require(table.is_like(node.y))
    if node.op == "GATHER_ND" and (depth := indices.shape[-1]) > 1:
        flat = np.ravel_multi_index(tuple(indices.numbers.reshape(-1, depth).T), table.shape[:depth])
        table, indices = b.reshape(table, (prod(table.shape[:depth]), *table.shape[depth:])), b.constant(flat, "int32")
    indices = b.reshape(indices, (indices.size,))
    y = b.emit("GATHER", [table, indices], node.y.shaped((indices.size, *table.shape[1:])), axis=0)
    return b.reshape(y, node.y.shape)


@rewrite("Reversed by picking each index", "REVERSE_V2")
def reversed_by_indices(b: Builder, node: Node) -> Value:
    x = node.x
    for axis in b.parameter(node, "axis"):
        x = b.take(x, axis % x.rank, range(x.shape[axis])[::-1])
    return x


def _cuts(b: Builder, node: Node) -> dict[int, range]:
    """The indices that a slice keeps, along each axis that it may cut."""
    x = node.x
    if node.op == "Slice":
        starts, ends, axes, steps = (b.parameter(node, name) for name in ("starts", "ends", "axes", "steps"))
        axes, steps = axes or range(len(starts)), steps or [1] * len(starts)
        # Going backwards, ONNX clamps a start that Python would take for an empty slice.
        require(all(step > 0 or start >= -x.shape[at] for at, start, step in zip(axes, starts, steps, strict=True)))
        cuts = {axis % x.rank: slice(*each) for axis, *each in zip(axes, starts, ends, steps, strict=True)}
    elif node.op == "SLICE":
        pairs = zip(b.parameter(node, "begin"), b.parameter(node, "size"), strict=True)
        cuts = {axis: slice(begin, None if size < 0 else begin + size) for axis, (begin, size) in enumerate(pairs)}
    else:
        require(not any(node.attrs[name] for name in ("ellipsis_mask", "new_axis_mask", "offset")))
        cuts = {}
        for axis, (begin, end, step) in enumerate(
            zip(*(b.parameter(node, x) for x in ("begin", "end", "strides")), strict=True)
        ):
            from_start, to_end, shrinks = (node.attrs[f"{x}_mask"] >> axis & 1 for x in ("begin", "end", "shrink_axis"))
            require(not shrinks or step > 0)
            begin = None if from_start else begin
            cuts[axis] = (
                slice(begin, (begin or 0) + 1 or None) if shrinks else slice(begin, None if to_end else end, step)
            )
    whole = {axis for axis, cut in cuts.items() if not cut.start and cut.stop is None and cut.step in (None, 1)}
    return {axis: range(x.shape[axis])[cut] for axis, cut in cuts.items() if axis not in whole}


@rewrite("Restated the slice in plainer steps", "Slice SLICE STRIDED_SLICE", ("at once", "by axis", "without steps"))
def plain_slices(b: Builder, node: Node, how: str) -> Value:
    x, cuts = node.x, _cuts(b, node)
    for axis, cut in cuts.items():
        if cut.step < 0 and len(cut) > 1:
            x, cuts[axis] = b.take(x, axis, cut), range(len(cut))
        elif len(cut) == 1:
            cuts[axis] = range(cut[0], cut[0] + 1)
    if how == "at once":
        return b.reshape(b.slice(x, cuts), node.y.shape)
    for axis, cut in cuts.items():
        shape, x = with_size(x.shape, axis, len(cut)), framed(b, x, axis)
        x = b.reshape(b.slice(x, {2: cut}) if how == "by axis" or cut.step == 1 else _stepped(b, x, cut), shape)
    return b.reshape(x, node.y.shape)


def _stepped(b: Builder, x: Value, cut: range) -> Value:
    """Each step becomes the channels of one pixel. The last may lack the room for that."""
    _, outer, length, inner = x.shape
    count = len(cut) - (cut[-1] + cut.step > length)
    rows = b.slice(x, {2: range(cut[0], cut[0] + count * cut.step)})
    parts = [b.slice(b.reshape(rows, (1, outer, count, cut.step * inner)), {3: range(inner)})]
    return b.concat(parts + [b.slice(x, {2: range(at, at + 1)}) for at in cut[count:]], 2)


@rewrite("Replaced it by one slice for each part", "Split SPLIT SPLIT_V UNPACK", (False, True))
def split_by_slices(b: Builder, node: Node, is_framed: bool) -> list[Value]:
    require(all(each.data is not None or each.known is not None for each in node.read if each is not _whole(b, node)))
    x = _whole(b, node)
    axis = int(np.ravel(b.parameter(node, "axis") or 0)[0]) % x.rank
    ends = np.cumsum([0, *(1 if node.op == "UNPACK" else int(y.shape[axis]) for y in node.outputs)]).tolist()
    x, axis = (framed(b, x, axis), 2) if is_framed else (x, axis)
    return [b.reshape(b.slice(x, {axis: range(*ends[at : at + 2])}), y.shape) for at, y in enumerate(node.outputs)]


def _whole(b: Builder, node: Node) -> Value:
    return b.operand(node, "input") or node.x


@rewrite("Joined its inputs a few at a time", "Concat CONCATENATION", (4, 2))
def joined_in_steps(b: Builder, node: Node, most: int) -> Value:
    parts, axis = node.read, node.attrs.get("axis", 0) % node.y.rank
    require(node.attrs.get("fused_activation_function", "NONE") == "NONE" and not 1 < len(parts) <= most)
    while len(parts) > 1:
        parts = [b.concat(parts[at : at + most], axis) for at in range(0, len(parts), most)]
    return parts[0]


@rewrite("Replaced it by reshapes, which are joined", "PACK")
def packed_by_concatenation(b: Builder, node: Node) -> Value:
    axis, shape = node.attrs["axis"] % node.y.rank, node.x.shape
    inner = (1, prod(shape[:axis]), 1, prod(shape[axis:]))
    y = node.y.shaped(with_size(inner, 2, len(node.inputs)))
    return b.reshape(b.emit("CONCATENATION", [b.reshape(x, inner) for x in node.read], y, axis=2), node.y.shape)


@rewrite("Replaced it by copies, which are joined", "Tile TILE Expand BROADCAST_TO", (True, False))
def tiled_by_concatenation(b: Builder, node: Node, joins: bool) -> Value:
    require(node.read[1].numbers.size and (joins or node.op.lower() != "tile"))
    x = b.reshape(node.x, (1,) * (node.y.rank - node.x.rank) + node.x.shape)
    if not joins:
        return b.expand(x, node.y.shape)
    for axis, (own, size) in enumerate(zip(x.shape, node.y.shape, strict=True)):
        if own != size:
            require(size // own <= _MOST_PIECES)
            x = b.reshape(b.concat([framed(b, x, axis)] * (size // own), 2), with_size(x.shape, axis, size))
    return b.reshape(x, node.y.shape)


def _padding(b: Builder, node: Node) -> tuple[list[list[int]], str, Array | None]:
    """The pair of each axis, NumPy's name for the mode, and the stored value to fill with, unless that is zero."""
    x, mode = node.x, node.attrs.get("mode", "constant")
    if b.format == "tflite":
        pairs, value = np.reshape(b.parameter(node, "paddings"), (-1, 2)), b.operand(node, "constant_values")
        require(not value or value.is_like(x))
        return pairs.tolist(), _PAD_MODES.get(mode, mode), value.numbers if value else None
    pairs = np.zeros((x.rank, 2), int)
    pairs[b.parameter(node, "axes") or slice(None)] = np.reshape(b.parameter(node, "pads"), (2, -1)).T
    value = b.operand(node, "constant_value")
    return pairs.tolist(), mode, value.numbers if value else np.array(node.attrs.get("value", 0)).astype(x.dtype)


@rewrite("Padded one axis of an image at a time", "Pad PAD PADV2 MIRROR_PAD", ("at once", "by axis", "by joining"))
def padded_in_steps(b: Builder, node: Node, how: str) -> Value:
    (pairs, mode, filling), x = _padding(b, node), node.x
    if how == "at once":
        require(x.rank < IMAGE_RANK and b.format == "tflite")
        more = (1,) * (IMAGE_RANK - x.rank)
        paddings = [[0, 0]] * len(more) + pairs
        y = b.again(node, [b.reshape(x, more + x.shape)], node.y.shaped(more + node.y.shape), paddings=paddings)
        return b.reshape(y, node.y.shape)
    for axis, pair in ((axis, pair) for axis, pair in enumerate(pairs) if any(pair)):
        shape, x = with_size(x.shape, axis, x.shape[axis] + sum(pair)), framed(b, x, axis)
        if mode != "constant":
            indices = np.pad(np.arange(x.shape[2]), pair, mode).tolist()  # type: ignore[call-overload]
            x = b.take(x, 2, indices) if how == "by axis" else picked(b, x, 2, indices)
        elif how == "by axis":
            x = b.pad(x, [[0, 0], [0, 0], pair, [0, 0]], filling)
        else:
            require(min(pair) >= 0)
            stored = x.zero_point if filling is None else filling.reshape(())
            before, after = ([b.filled(x, with_size(x.shape, 2, n), stored)] * bool(n) for n in pair)
            x = b.concat([*before, x, *after], 2)
        x = b.reshape(x, shape)
    return b.reshape(x, node.y.shape)


@rewrite("Replaced it by reshapes and transposes", "SpaceToDepth DepthToSpace SPACE_TO_DEPTH DEPTH_TO_SPACE")
def blocks_by_transposes(b: Builder, node: Node) -> Value:
    spreads, k = node.op.lower().startswith("depth"), node.attrs.get("blocksize") or node.attrs["block_size"]
    packed = (node.x if spreads else node.y).shape
    if b.format == "tflite":
        n, h, w, c = packed
        shape, perm = (n, h, w, k, k, c // k**2), [0, 1, 3, 2, 4, 5]
    elif node.attrs.get("mode", "DCR") == "DCR":
        n, c, h, w = packed
        shape, perm = (n, k, k, c // k**2, h, w), [0, 3, 4, 1, 5, 2]
    else:
        n, c, h, w = packed
        shape, perm = (n, c // k**2, k, k, h, w), [0, 1, 4, 2, 5, 3]
    if not spreads:
        shape, perm = tuple(shape[at] for at in perm), [perm.index(at) for at in range(len(perm))]
    return b.reshape(transposed(b, node.x, shape, perm), node.y.shape)


@rewrite("Replaced it by reshapes and transposes", "SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND")
def batches_by_transposes(b: Builder, node: Node) -> Value:
    spreads, blocks = node.op.startswith("BATCH"), b.parameter(node, "block_shape")
    require(node.x.rank == len(blocks) + 2 and not isinstance(node.x.shape[0], Open))
    pairs = np.pad(np.reshape(b.parameter(node, "crops" if spreads else "paddings"), (-1, 2)), [(1, 1), (0, 0)])
    batch, *sizes, channels = (node.x if spreads else node.y).shape
    count, batch = len(blocks), batch // prod(blocks)
    shape = (*blocks, batch, *sizes, channels)
    perm = [count, *(axis for at in range(count) for axis in (count + 1 + at, at)), 2 * count + 1]
    if spreads:
        whole = (batch, *(size * block for size, block in zip(sizes, blocks, strict=True)), channels)
        return b.pad(b.reshape(transposed(b, node.x, shape, perm), whole), (-pairs).tolist())
    x = b.pad(node.x, pairs.tolist())
    return b.reshape(transposed(b, x, [shape[at] for at in perm], np.argsort(perm).tolist()), node.y.shape)


@rewrite("Replaced it by slices, which are joined", "DYNAMIC_UPDATE_SLICE")
def updated_by_joining(b: Builder, node: Node) -> Value:
    update = node.read[1]
    bounds = zip(b.parameter(node, "start_indices"), node.x.shape, update.shape, strict=True)
    spans = [range(start := min(max(first, 0), size - length), start + length) for first, size, length in bounds]
    for axis in reversed(range(update.rank)):
        rows = dict(enumerate(spans[:axis]))
        sides = range(spans[axis].start), range(spans[axis].stop, node.x.shape[axis])
        before, after = ([b.slice(node.x, rows | {axis: side})] if side else [] for side in sides)
        update = b.concat([*before, update, *after], axis)
    return update


@rewrite("Replaced it by a choice with a constant mask", "Trilu")
def triangle_by_mask(b: Builder, node: Node) -> Value:
    (offset,), (rows, columns) = b.parameter(node, "k") or [0], node.x.shape[-2:]
    ones = b.filled(b.constant(True, "bool"), (rows, columns), True).numbers
    mask = np.triu(ones, offset) if node.attrs.get("upper", 1) else np.tril(ones, offset)
    return b.apply("Where", b.constant(mask, "bool"), node.x, 0)


@rewrite("Stored its result as a constant", " ".join((*CASTS, "DEQUANTIZE", "QUANTIZE", "Transpose", "TRANSPOSE")))
def stored_result(b: Builder, node: Node) -> Value:
    require(node.x.data is not None)
    if node.op in CASTS:
        require(node.x.dtype != "string" and node.y.is_float)
        return b.cast(node.x, node.y.dtype)
    if node.op.lower() == "transpose":
        return b.transpose(node.x, [at % node.x.rank for at in b.parameter(node, "perm") or range(node.x.rank)[::-1]])
    if node.op == "DEQUANTIZE":
        require(node.x.quantization or node.x.dtype == "float16")
        return real(b, node.x)
    b.rounds(node.y)
    return requantized(b, node.x, node.y)


@rewrite("Stored its result as a constant", "SHAPE RANK FILL ZEROS_LIKE Shape Size")
def stored_sizes(b: Builder, node: Node) -> Value:
    y = node.y
    if node.op == "ZEROS_LIKE":
        require(not y.zero_point)
        return b.filled(y, y.shape, 0)
    if node.op == "FILL":
        require(node.x.numbers.size and node.read[1].is_like(y))
        return b.expand(node.read[1], y.shape)
    require("complex" not in node.x.dtype)  # A runtime that lacks a type refuses even an input that nothing reads.
    return y.holding(y.numbers)
