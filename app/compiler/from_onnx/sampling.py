"""GridSample and RoiAlign: each result is a weighted sum of pixels that are gathered around a computed place."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from opmatrix.compiler.builder import Builder, Operands, no_mapping
from opmatrix.compiler.lowering import movement, reductions
from opmatrix.compiler.lowering.elementwise import apply, cast, chained, clip, compare, in_f32, scaled, select
from opmatrix.compiler.lowering.indexing import iota
from opmatrix.compiler.operation import Value

_CUBIC = -0.75
# Where an interpolation's pixels lie, from the one at or before its place.
_OFFSETS = {"nearest": [0], "linear": [0, 1], "cubic": [-1, 0, 1, 2]}


class _Taps(NamedTuple):
    """Along one axis, for each place. Those that are not `inside` read zero."""

    pixels: Value
    weights: Value
    inside: Value | None = None


@in_f32
def grid_sample(b: Builder, n: Operands) -> Value:
    (batch, channels, *sizes), grid = n[0].shape, n[1]
    mode, padding = n.attrs.get("mode", "linear").removeprefix("bi"), n.attrs.get("padding_mode", "zeros")
    if mode not in _OFFSETS or padding not in ("zeros", "border", "reflection"):
        raise ValueError(f"its mode is {mode!r} and its padding_mode is {padding!r}")
    if (grid.rank, grid.shape[0], grid.shape[-1]) != (n[0].rank, batch, len(sizes)):
        raise ValueError(f"a grid of {list(grid.shape)} does not fit {list(n[0].shape)}")
    corners, points, taps = bool(n.attrs.get("align_corners")), prod(grid.shape[1:-1]), []
    coordinates = movement.split(b, grid.viewed((batch, points, len(sizes))), 2, [1] * len(sizes))
    for coordinate, size in zip(coordinates[::-1], sizes, strict=True):
        spread = scaled(b, apply(b, "add", coordinate, 1), size - corners)
        place = scaled(b, spread if corners else apply(b, "sub", spread, 1), 0.5)
        taps.append(_padded(b, _around(b, place, mode), size, padding, corners))
    dst = _sampled(b, cast(b, n[0], "F32"), iota(b, batch, 0, 2, "S32"), taps, "sum")
    return movement.permute(b, dst, (0, 2, 1)).viewed((batch, channels, *grid.shape[1:-1]))


@in_f32
def roi_align(b: Builder, n: Operands) -> Value:
    ratio, kind = n.attrs.get("sampling_ratio", 0), {"avg": "sum", "max": "max"}[n.attrs.get("mode", "avg")]
    if ratio < 1:
        raise no_mapping("RoiAlign with a number of samples that is computed while the model runs")
    is_centred = n.attrs.get("coordinate_transformation_mode", "half_pixel" if n.opset >= 16 else "") == "half_pixel"
    (_, channels, *sizes), count = n[0].shape, n[1].shape[0]
    edges = apply(b, "sub", scaled(b, n[1], n.attrs.get("spatial_scale", 1.0)), is_centred / 2)
    left, top, right, bottom = movement.split(b, edges, 1, [1] * 4)
    bins, taps = [n.attrs.get(f"output_{side}", 1) for side in ("height", "width")], []
    for axis, (start, end, size) in enumerate(zip((top, left), (bottom, right), sizes, strict=True)):
        length = apply(b, "sub", end, start) if is_centred else apply(b, "max", apply(b, "sub", end, start), 1)
        steps = movement.counted(b, prod(bins) * ratio**2).reshape(*bins, ratio, ratio)
        own = steps // (ratio**2 * (bins[1], 1)[axis]) % bins[axis] * ratio + steps // (ratio, 1)[axis] % ratio
        shares = b.constant((own.ravel() + 0.5) / (bins[axis] * ratio), "F32")
        place = apply(b, "add", apply(b, "mul", length, shares), start).viewed((count, own.size, 1))
        inside = compare(b, "equal", place, clip(b, place, -1, size))
        near = _around(b, clip(b, place, 0, size - 1), "linear")
        taps.append(_Taps(clip(b, near.pixels, 0, size - 1), near.weights, inside))
    samples = _sampled(b, n[0], cast(b, n[2], "S32").viewed((count, 1)), taps, kind)
    pooled = reductions.reduce(
        b, "mean" if kind == "sum" else kind, samples.viewed((count, *bins, ratio**2, channels)), [3], False
    )
    return movement.permute(b, pooled, (0, 3, 1, 2))


def _around(b: Builder, place: Value, mode: str) -> _Taps:
    whole = b.emit("round" if mode == "nearest" else "floor", place)
    offsets = b.constant(_OFFSETS[mode], "F32")
    distance = b.emit("abs", apply(b, "sub", apply(b, "sub", place, whole), offsets))
    if mode == "cubic":
        near = _polynomial(b, distance, [_CUBIC + 2, -_CUBIC - 3, 0, 1])
        far = _polynomial(b, distance, [_CUBIC, -5 * _CUBIC, 8 * _CUBIC, -4 * _CUBIC])
        weights = select(b, b.constant([0, 1, 1, 0], "U8"), near, far)
    else:
        weights = apply(b, "sub", 1, distance) if mode == "linear" else b.constant([[[1]]], "F32")
    return _Taps(apply(b, "add", whole, offsets), weights)


def _polynomial(b: Builder, x: Value, coefficients: Sequence[float]) -> Value:
    total = b.constant(coefficients[0], "F32")
    for each in coefficients[1:]:
        total = apply(b, "add", apply(b, "mul", total, x), each)
    return total


def _padded(b: Builder, taps: _Taps, size: int, padding: str, corners: bool) -> _Taps:
    pixels = taps.pixels
    if padding == "reflection" and size > 1:
        period = 2 * (size - corners)
        turn = apply(b, "mod", pixels, period, rounding="down")
        pixels = apply(b, "min", turn, apply(b, "sub", period - (not corners), turn))
    held = clip(b, pixels, 0, size - 1)
    return _Taps(held, taps.weights, compare(b, "equal", held, pixels) if padding == "zeros" else None)


def _sampled(b: Builder, images: Value, chosen: Value, taps: Sequence[_Taps], kind: str) -> Value:
    """[n, places, channels], from the image that is `chosen` for each n. Taps are [n, places, pixels along an axis]."""
    (batch, channels, *sizes), rank = images.shape, len(taps)
    count = chosen.shape[0]

    def crossed(op: str, parts: Sequence[Value]) -> Value:
        apart = [
            each.viewed((prod(each.shape[:2]), *[1] * axis, each.shape[2], *[1] * (rank - axis - 1)))
            for axis, each in enumerate(parts)
        ]
        whole = chained(b, op, apart)
        return whole.viewed((*parts[0].shape[:2], prod(whole.shape[1:]), 1))

    steps = [scaled(b, cast(b, each.pixels, "S32"), prod(sizes[axis + 1 :])) for axis, each in enumerate(taps)]
    flat = crossed("add", steps)
    indices = movement.concatenate(b, [movement.expand(b, chosen.viewed((count, 1, 1, 1)), flat.shape), flat], 3)
    pixels = b.emit("gather_nd", movement.permute(b, images.viewed((batch, channels, prod(sizes))), (0, 2, 1)), indices)
    weighted = apply(b, "mul", pixels, crossed("mul", [each.weights for each in taps]))
    if insides := [each.inside for each in taps if each.inside]:
        weighted = select(b, crossed("logical_and", insides), weighted, 0)
    return reductions.reduce(b, kind, weighted, [2], False)
