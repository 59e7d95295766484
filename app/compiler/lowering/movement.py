"""Operations that only move values."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from math import ceil, prod
from typing import Any

import numpy as np
from msgspec.structs import replace

from opmatrix.compiler.builder import LONGEST_LIST, Builder
from opmatrix.compiler.operation import Value
from opmatrix.formats.arrays import Array
from opmatrix.matrix.bounds import MAX_RANK

Pairs = Sequence[Sequence[int]]


def position(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise ValueError(f"{axis} is no axis of a tensor of rank {rank}")
    return axis % rank


def positions(axes: Iterable[int], rank: int) -> list[int]:
    return sorted({position(axis, rank) for axis in axes})


def counted(b: Builder, count: int) -> Array:
    """0, 1, ... count - 1, charged for as much as a few arrays made from them take."""
    b.program.charge(64 * count)
    return np.arange(count)


def _nothing(b: Builder, like: Value, shape: Sequence[int]) -> Value:
    return b.program.value(replace(like.tensor, shape=tuple(shape)))


def reshape(b: Builder, src: Value, shape: Sequence[int]) -> Value:
    if len(shape) > MAX_RANK:
        raise ValueError(f"a shape of {len(shape)} dimensions")
    known = prod(size for size in shape if size != -1)
    view = src.viewed([src.tensor.size // max(known, 1) if size == -1 else size for size in shape])
    return view if src.constant else b.emit("reshape", src, shape=view.shape)


def squeeze(b: Builder, src: Value, axes: Sequence[int]) -> Value:
    dropped = positions(axes, src.rank) or [axis for axis, size in enumerate(src.shape) if size == 1]
    return reshape(b, src, [size for axis, size in enumerate(src.shape) if axis not in dropped])


def unsqueeze(b: Builder, src: Value, axes: Sequence[int]) -> Value:
    shape = list(src.shape)
    for axis in positions(axes, src.rank + len(axes)):
        shape.insert(axis, 1)
    return reshape(b, src, shape)


def permute(b: Builder, src: Value, perm: Sequence[int]) -> Value:
    return b.emit("permute", src, perm=[position(axis, src.rank) for axis in perm])


def concatenate(b: Builder, parts: Sequence[Value], axis: int) -> Value:
    parts = [part for part in parts if part.tensor.size] or parts
    return b.emit("concatenate", *parts, axis=position(axis, parts[0].rank)) if len(parts) > 1 else parts[0]


def split(b: Builder, src: Value, axis: int, sizes: Sequence[int]) -> list[Value]:
    axis = position(axis, src.rank)
    if sum(sizes) != src.shape[axis] or min(sizes) < 0 or len(sizes) > LONGEST_LIST:
        raise ValueError(f"{len(sizes)} parts of {sum(sizes)} in all do not divide an axis of {src.shape[axis]}")
    if 0 in sizes and not src.constant:
        parts = iter(split(b, src, axis, [size for size in sizes if size]))
        return [
            next(parts) if size else _nothing(b, src, (*src.shape[:axis], 0, *src.shape[axis + 1 :])) for size in sizes
        ]
    return b.emit_all("split", src, axis=axis, sizes=sizes) if len(sizes) > 1 else [src]


def take_slices(b: Builder, src: Value, slices: Mapping[int, slice]) -> Value:
    """Python slices, by axis."""
    spans = [range(size)[slices.get(axis, slice(None))] for axis, size in enumerate(src.shape)]
    if not all(spans):
        return _nothing(b, src, [len(span) for span in spans])
    spans = [span if len(span) > 1 else range(span[0], span[0] + 1) for span in spans]
    ends = [span.stop if span.stop >= 0 else -size - 1 for span, size in zip(spans, src.shape, strict=True)]
    starts, strides = [span.start for span in spans], [span.step for span in spans]
    return b.emit("strided_slice", src, starts=starts, ends=ends, strides=strides)


def reverse(b: Builder, src: Value, axes: Sequence[int]) -> Value:
    return take_slices(b, src, dict.fromkeys(positions(axes, src.rank), slice(None, None, -1)))


def gather(b: Builder, src: Value, indices: Value, axis: int) -> Value:
    axis = position(axis, src.rank)
    if indices.constant:
        return pick(b, src, b.data(indices, "indices").astype(np.int64), axis)
    return b.emit("gather", src, indices, axis=axis)


def pick(b: Builder, src: Value, indices: Array, axis: int) -> Value:
    size = src.shape[axis]
    if ((indices < -size) | (indices >= size)).any():
        raise ValueError(f"an index is out of range for an axis of {size}")
    return b.emit("gather", src, b.constant(indices % max(size, 1), "S32"), axis=axis)


def tile(b: Builder, src: Value, multiples: Sequence[int]) -> Value:
    if len(multiples) != src.rank or min(multiples, default=0) < 0:
        raise ValueError(f"{list(multiples)} are no multiples for a tensor of rank {src.rank}")
    if 0 in multiples:
        return _nothing(b, src, [size * times for size, times in zip(src.shape, multiples, strict=True)])
    return b.emit("tile", src, multiples=multiples)


def expand(b: Builder, src: Value, shape: Sequence[int]) -> Value:
    whole = np.broadcast_shapes(src.shape, tuple(shape))
    src = src.viewed((1,) * (len(whole) - src.rank) + src.shape)
    multiples = [size if own == 1 else 1 for own, size in zip(src.shape, whole, strict=True)]
    return src if src.shape == whole else tile(b, src, multiples)


def arange(b: Builder, start: Value, limit: Value, delta: Value, real: Callable[[float], Any]) -> Value:
    """`real` is the type in which the format's runtime counts the steps of floats."""
    (first,), (last,), (step,) = (b.numbers(value, "a range") for value in (start, limit, delta))
    with np.errstate(all="ignore"):
        count = -((first - last) // step) if isinstance(step, int) else ceil(real(last - first) / step)
    return b.constant(first + counted(b, max(count, 0)) * step, start.dtype)


def pad(b: Builder, src: Value, padding: Pairs, mode: str = "constant", fill: Value | None = None) -> Value:
    """`mode` is one of numpy.pad's. Negative padding crops."""
    margins = dict(zip(range(src.rank), padding, strict=True))
    if any(min(pair) < 0 for pair in padding):
        kept = {axis: slice(max(-before, 0), min(after, 0) or None) for axis, (before, after) in margins.items()}
        added = [[max(each, 0) for each in pair] for pair in padding]
        # A crop may reach into the constant on the other side; the other modes repeat only what it leaves.
        if mode == "constant":
            return take_slices(b, pad(b, src, added, mode, fill), kept)
        return pad(b, take_slices(b, src, kept), added, mode)
    mirror_fits = all(max(pair) < size + (mode == "symmetric") for pair, size in zip(padding, src.shape, strict=True))
    if (mode == "constant" and (fill is None or b.scalar(fill) == 0)) or (
        mode in ("reflect", "symmetric") and mirror_fits
    ):
        return b.emit("pad", src, padding=padding, mode=mode)
    for axis, (before, after) in margins.items():
        if mode == "constant" and fill:
            shapes = [(*src.shape[:axis], width, *src.shape[axis + 1 :]) for width in (before, after)]
            first, last = ([expand(b, fill.viewed(()), shape)] if shape[axis] else [] for shape in shapes)
            src = concatenate(b, [*first, src, *last], axis)
        elif before or after:
            b.program.charge(64 * (before + after))
            src = pick(b, src, np.pad(counted(b, src.shape[axis]), (before, after), mode), axis)  # type: ignore[call-overload]
    return src
