"""Resize and Upsample: the `resize` operator where it samples the same places, and gathers where it does not."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import structs

from opmatrix.compiler.builder import Builder, Operands, no_mapping
from opmatrix.compiler.lowering import movement, reductions
from opmatrix.compiler.lowering.elementwise import apply, cast, select
from opmatrix.compiler.lowering.quantization import as_quantized
from opmatrix.compiler.lowering.windows import sampled_places
from opmatrix.compiler.operation import EMPTY, FLOATS, Value, along
from opmatrix.formats.arrays import Array
from opmatrix.matrix.bounds import MAX_DIMENSION

_LAYOUTS = {"NCHW": (2, 3), "NHWC": (1, 2)}
_SAMPLINGS = ("half_pixel", "asymmetric", "align_corners")
# onnxruntime takes a place this near to the middle of two pixels for a tie.
_TIE = 1e-6
_ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "round_prefer_floor": lambda x: np.ceil(x - 0.5 - _TIE),
    "round_prefer_ceil": lambda x: np.floor(x + 0.5 + _TIE),
    "floor": np.floor,
    "ceil": np.ceil,
}


@dataclass(frozen=True, slots=True)
class _Axis:
    """`wanted` is `size * scale` made whole. `roi` is the part of the input to crop, from 0 to 1."""

    size: int
    wanted: int
    scale: float
    roi: tuple[float, float] = (0.0, 1.0)

    @property
    def changes(self) -> bool:
        return self != _Axis(self.size, self.size, 1)

    def places(self, b: Builder, transformation: str, real: type[Any] = np.float64) -> Array:
        """Where in the input each output lies. In F32, each step rounds as onnxruntime's does."""
        x, scale, (start, end) = movement.counted(b, self.wanted).astype(real), real(self.scale), map(real, self.roi)
        last, steps = real(self.size - 1), real(max(self.wanted - 1, 1))
        match transformation:
            case "half_pixel":
                places = (x + 0.5) / scale - 0.5
            case "half_pixel_symmetric":
                offset = real(self.size / 2) * (1 - self.wanted / (scale * self.size))
                places = (offset + (x.astype(np.float64) + 0.5) / scale - 0.5).astype(real)
            case "pytorch_half_pixel":
                places = (x + 0.5) / scale - 0.5 if self.wanted > 1 else x
            case "tf_half_pixel_for_nn":
                places = (x + 0.5) / scale
            case "asymmetric":
                places = x / scale
            case "align_corners":
                places = x * last / steps
            case "tf_crop_and_resize":
                places = (
                    start * last + x * (end - start) * last / steps if self.wanted > 1 else x + (start + end) / 2 * last
                )
            case _:
                raise ValueError(f"its coordinate_transformation_mode is {transformation!r}")
        return np.asarray(places, np.float64)

    def sampled(self, places: Array, rounding: str | None) -> Array:
        return np.clip(_ROUNDINGS[rounding](places) if rounding else places, 0, self.size - 1)


def upsample(b: Builder, n: Operands) -> Value:
    """Also Resize before operator set 11."""
    if "height_scale" in n.attrs:
        scales = [1, 1, n.attrs["height_scale"], n.attrs["width_scale"]]
    else:
        scales = n.attrs.get("scales") or b.numbers(n[1], "scales")
    axes = [_scaled_axis(size, scale) for size, scale in zip(n[0].shape, scales, strict=True)]
    roundings = ["ceil" if scale < 1 else "floor" for scale in scales]
    return _resample(b, n, axes, "asymmetric", roundings)


def resize(b: Builder, n: Operands) -> Value:
    if n.opset < 11:
        return upsample(b, n)
    transformation = n.attrs.get("coordinate_transformation_mode", "half_pixel")
    axes = [_Axis(size, size, 1) for size in n[0].shape]
    listed = [movement.position(axis, n[0].rank) for axis in n.attrs.get("axes", range(n[0].rank))]
    for place, axis in zip(listed, _listed_axes(b, n, [n[0].shape[place] for place in listed]), strict=True):
        axes[place] = axis
    if transformation == "tf_crop_and_resize":
        roi = b.numbers(n[1], "a region")
        if not all(abs(edge) <= MAX_DIMENSION for edge in roi):
            raise ValueError(f"its roi is {roi}")
        for place, *region in zip(listed, roi[: len(listed)], roi[len(listed) :], strict=True):
            axes[place] = replace(axes[place], roi=(region[0], region[1]))
    return _resample(b, n, axes, transformation, [n.attrs.get("nearest_mode", "round_prefer_floor")] * len(axes))


def _scaled_axis(size: int, scale: float) -> _Axis:
    """The product is taken in F32, where runtimes take it: 0.7 of 10 is 7."""
    return _Axis(size, int(np.float32(size) * np.float32(scale)), scale)


def _listed_axes(b: Builder, n: Operands, own: Sequence[int]) -> list[_Axis]:
    if (scales := n.optional(2)) and scales.tensor.size:
        return [_scaled_axis(*pair) for pair in zip(own, b.numbers(scales, "scales"), strict=True)]
    pairs = list(zip(own, b.ints(n[3], "sizes"), strict=True))
    policy = n.attrs.get("keep_aspect_ratio_policy", "stretch")
    if policy == "stretch":
        return [_Axis(size, wanted, wanted / size) for size, wanted in pairs]
    scale = {"not_larger": min, "not_smaller": max}[policy](wanted / size for size, wanted in pairs)
    return [_Axis(size, math.floor(size * scale + 0.5), scale) for size in own]


def _resample(b: Builder, n: Operands, axes: Sequence[_Axis], transformation: str, roundings: Sequence[str]) -> Value:
    mode = n.attrs.get("mode", "nearest")
    if mode not in ("nearest", "linear", "bilinear", "cubic"):
        raise ValueError(f"its mode is {mode!r}")
    if min(axis.wanted for axis in axes) < 1:
        raise no_mapping(EMPTY)
    nearest, src = mode == "nearest", n[0]
    if transformation != "tf_crop_and_resize" and all(axis.wanted == axis.size for axis in axes):
        return src  # As in onnxruntime, whatever the scales.
    # Which pixel is nearest turns on the last bit of a place; what lies between two pixels does not.
    real = np.float32 if nearest else np.float64
    places = {at: axis.places(b, transformation, real) for at, axis in enumerate(axes) if axis.changes}
    samples = {at: axes[at].sampled(each, roundings[at] if nearest else None) for at, each in places.items()}
    widths = {at: max(1 / axes[at].scale, 1) if n.attrs.get("antialias") else 1 for at in places}
    is_plain = nearest or (mode != "cubic" and {*widths.values()} <= {1} and src.stored().dtype != "S32")
    if is_plain and (attrs := _as_operator(b, axes, samples, nearest)):
        dst = b.emit("resize", as_quantized(src) if src.dtype == "S8" else src, **attrs)
        dst = dst if src.tensor.scale else dst.stored()
    else:
        dst = src if nearest else cast(b, src.stored(), "F32")
        for at, sample in samples.items():
            if nearest:
                dst = movement.pick(b, dst, sample.astype(np.int64), at)
            else:
                dst = _interpolate(b, n, dst, at, places[at], widths[at])
        if not nearest:
            dst = cast(b, dst if src.dtype in FLOATS else b.emit("round", dst), src.stored().dtype)
            dst = dst.described(structs.replace(src.tensor, shape=dst.shape))
    for at in places:
        if transformation == "tf_crop_and_resize" and not (inside := _inside(b, axes[at])).all():
            condition = b.constant(inside.reshape(along(at, dst.rank)), "U8")
            dst = select(b, condition, dst.stored(), n.attrs.get("extrapolation_value", 0.0))
    return dst


def _inside(b: Builder, axis: _Axis) -> Array:
    places = axis.places(b, "tf_crop_and_resize", np.float32)
    return (places >= 0) & (places <= axis.size - 1)


def _as_operator(b: Builder, axes: Sequence[_Axis], samples: dict[int, Array], nearest: bool) -> dict[str, Any] | None:
    layout = next((name for name, pair in _LAYOUTS.items() if samples.keys() <= {*pair}), None)
    if layout is None or len(axes) != 4:
        return None
    attrs = {"layout": layout, "size": [axes[at].wanted for at in _LAYOUTS[layout]]}
    method = "nearest" if nearest else "bilinear"
    for sampling in _SAMPLINGS:
        ours = {at: sampled_places(b, axes[at].size, axes[at].wanted, method, sampling) for at in samples}
        if all(np.allclose(ours[at], sample, rtol=0, atol=1e-6) for at, sample in samples.items()):
            return {**attrs, "method": method, "sampling": sampling}
    return None


def _interpolate(b: Builder, n: Operands, src: Value, axis: int, places: Array, width: float) -> Value:
    """Weighs the neighbours of each place by a triangle or by Keys' cubic, stretched by `width`."""
    is_cubic, size = n.attrs.get("mode") == "cubic", src.shape[axis]
    count = 2 * math.ceil(width * (1 + is_cubic))
    offsets = movement.counted(b, count * len(places)).reshape(-1, count) % count - count // 2 + 1
    taps = np.floor(places).astype(np.int64)[:, None] + offsets
    x = np.abs(taps - places[:, None]) / width
    weights, slope = np.maximum(1 - x, 0), n.attrs.get("cubic_coeff_a", -0.75)
    if is_cubic:
        weights = np.where(x < 1, ((slope + 2) * x - slope - 3) * x * x + 1, (x < 2) * slope * (x - 1) * (x - 2) ** 2)
    if n.attrs.get("exclude_outside"):
        weights *= (taps >= 0) & (taps < size)
    totals = weights.sum(axis=1, keepdims=True)
    factors = b.constant((weights / np.where(totals == 0, 1, totals))[..., None], "F32")
    rows = src.viewed((math.prod(src.shape[:axis]), size, math.prod(src.shape[axis + 1 :])))
    products = apply(b, "mul", movement.pick(b, rows, taps.clip(0, size - 1), 1), factors)
    dst = reductions.reduce(b, "sum", products, [2], False)
    return dst.viewed((*src.shape[:axis], len(places), *src.shape[axis + 1 :]))
