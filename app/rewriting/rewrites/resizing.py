"""Resizes an image in steps, or by other operators."""

from collections.abc import Sequence

import numpy as np

from opmatrix.formats.arrays import Array
from opmatrix.rewriting.builder import Builder
from opmatrix.rewriting.rewrite import Effect, rewrite
from opmatrix.rewriting.rewrites.movement import picked
from opmatrix.rewriting.rewrites.windows import Window, resized, spatial, spatial_axes, windowed
from opmatrix.rewriting.values import Node, UnfitError, Value, require

_CORNERS, _CENTRES, _STARTS = "align_corners", "half_pixel", "asymmetric"
# LiteRT's integer kernel holds a position in this many parts of a pixel.
_PARTS = 1024


def _alignment(b: Builder, node: Node) -> str:
    if b.format == "onnx":
        require(node.version >= 11 and not node.attrs.get("antialias") and "axes" not in node.attrs)
        require(node.x.shape[:2] == node.y.shape[:2])
        return str(node.attrs.get("coordinate_transformation_mode", _CENTRES))
    require(b.parameter(node, "size") == list(spatial(b, node.y)))
    require(not (node.attrs["align_corners"] and node.attrs["half_pixel_centers"]))
    return _CORNERS if node.attrs["align_corners"] else _CENTRES if node.attrs["half_pixel_centers"] else _STARTS


def _factors(b: Builder, node: Node) -> list[int]:
    """Whole ones."""
    ends, factors = _alignment(b, node) == _CORNERS, []
    for own, new in zip(spatial(b, node.x), spatial(b, node.y), strict=True):
        factor, rest = (1, 0) if own == new else divmod(new - ends, own - ends)
        require(factor and not rest)
        factors.append(factor)
    if b.format == "onnx" and (scales := b.parameter(node, "scales")):
        require(scales[2:] == [new / own for own, new in zip(spatial(b, node.x), spatial(b, node.y), strict=True)])
    return factors


def _to_sizes(b: Builder, node: Node, x: Value, sizes: Sequence[int]) -> Value:
    y = x.shaped(resized(b, x.shape, sizes))
    if b.format == "tflite":
        return b.again(node, [x], y, size=sizes)
    nothing = b.constant([], "float32") if node.version < 13 else None
    return b.again(node, [x], y, scales=nothing, sizes=y.shape, keep_aspect_ratio_policy=None)


def _nearest(own: int, new: int, alignment: str) -> Array:
    """The index that LiteRT picks for each, with its arithmetic."""
    ends = alignment == _CORNERS and new > 1
    places = (np.arange(new, dtype="f4") + np.float32(0.5 * (alignment == _CENTRES))) * (
        np.float32(own - ends) / np.float32(new - ends)
    )
    return np.asarray(np.minimum(np.floor(places.astype(float) + 0.5 * (alignment == _CORNERS)), own - 1), int)


def _repeats(own: int, new: int, alignment: str) -> bool:
    return np.array_equal(_nearest(own, new, alignment), np.arange(new) // (new // own))


@rewrite("Resized it in two steps", "Resize RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR", (8, 4, 2, 3))
def resized_in_steps(b: Builder, node: Node, last: int) -> Value:
    """Interpolating a line that was interpolated gives the same line, if its points are among the new ones."""
    alignment, factors, sizes = _alignment(b, node), _factors(b, node), spatial(b, node.x)
    first = [factor // last if factor % last == 0 else factor for factor in factors]
    require(max(first) > 1 and first != factors)
    ends = alignment == _CORNERS
    between = [(size - ends) * factor + ends for size, factor in zip(sizes, first, strict=True)]
    if node.op == "RESIZE_BILINEAR" or node.attrs.get("mode") == "linear":
        require(alignment in (_CORNERS, _STARTS) and (node.x.is_float or node.x.quantization))
        b.rounds(node.y)
        b.effect |= _drift(node.x, factors)
    elif b.format == "onnx":
        rounding = node.attrs.get("nearest_mode", "round_prefer_floor")
        is_nearest = node.attrs.get("mode", "nearest") == "nearest"
        require(is_nearest and (alignment, rounding[:5]) in ((_STARTS, "floor"), (_CENTRES, "round")))
    else:
        steps = zip(sizes, between, spatial(b, node.y), strict=True)
        require(not ends and all(_repeats(*pair, alignment) for x, y, z in steps for pair in ((x, y), (y, z), (x, z))))
    return _to_sizes(b, node, _to_sizes(b, node, node.x, between), spatial(b, node.y))


def _drift(x: Value, factors: Sequence[int]) -> Effect:
    """Unless a factor divides the parts of a pixel, the kernel's positions drift from the true ones."""
    return Effect.VALUES if x.dtype in ("int8", "int16") and any(_PARTS % each for each in factors) else Effect.EXACT


@rewrite("Replaced it by repeating each pixel and averaging", "RESIZE_BILINEAR")
def resized_by_averaging(b: Builder, node: Node) -> Value:
    """A box over repeated pixels is a triangle over the pixels. It rounds once, and as the resize does."""
    alignment, factors, x = _alignment(b, node), _factors(b, node), node.x
    require(max(factors) > 1)
    # Centres of an even factor lie between two repeats, so there are twice as many.
    strides = [2 if alignment == _CENTRES and factor % 2 == 0 else 1 for factor in factors]
    repeats = [factor * stride for factor, stride in zip(factors, strides, strict=True)]
    for axis, factor in zip(spatial_axes(b, x), factors, strict=True):
        if factor > 1 and alignment != _CORNERS:
            x = picked(b, x, axis, [*[0] * (alignment == _CENTRES), *range(x.shape[axis]), x.shape[axis] - 1])
    sizes = [size * count for size, count in zip(spatial(b, x), repeats, strict=True)]
    require(all(_repeats(own, new, _STARTS) for own, new in zip(spatial(b, x), sizes, strict=True)))
    x = b.emit("RESIZE_NEAREST_NEIGHBOR", [x], x.shaped(resized(b, x.shape, sizes)), size=sizes)
    cuts = {}
    for axis, factor, count, stride in zip(spatial_axes(b, x), factors, repeats, strides, strict=True):
        start = (factor + 1) * stride // 2 if alignment == _CENTRES and factor > 1 else 0
        cuts[axis] = range(start, start + (node.y.shape[axis] - 1) * stride + count)
    if x.is_float or any(_PARTS % each for each in factors):
        b.rounds(node.y)
    b.effect |= _drift(x, factors)
    window = Window(repeats, strides, [1, 1], [(0, 0)] * 2)
    return windowed(b, "AVERAGE_POOL_2D", {}, [b.slice(x, cuts)], window, x)


@rewrite("Replaced it by picking each row and column", "RESIZE_NEAREST_NEIGHBOR RESIZE_BILINEAR")
def resized_by_indices(b: Builder, node: Node) -> Value:
    x, alignment = node.x, _alignment(b, node)
    for axis in spatial_axes(b, x):
        own, new = x.shape[axis], node.y.shape[axis]
        if node.op == "RESIZE_BILINEAR" and own not in (1, new):
            raise UnfitError
        x = b.take(x, axis, _nearest(own, new, alignment).tolist())
    return x
