"""Plans the operators that read a small window of an image: pooling, resizing and depthwise convolution."""

from collections.abc import Mapping
from functools import partial
from math import prod
from typing import Any

import numpy as np

from app.kernels.filters import bias_token, filter_scales
from app.kernels.plan import CHUNK_BYTES, Job, Operand, Plan, Program, ceil_div
from app.kernels.reductions import over_pixels, reduce_axis, reduce_programs
from app.kernels.values import same_meaning, scale_of, stored_token, writing, zero_point_of
from app.kernels.views import by_name, dense

_MOST_LANES = 8
_DEPTHWISE_LANES, _PATCH = 4, (4, 2)
# So many products of 8-bit values, with a bias of their size, are exact in a float.
_MOST_FLOAT_TAPS = 64
_SAMPLE = np.dtype([("first", np.uint32), ("second", np.uint32), ("weight", np.float32)])


def plan_pool(plan: Plan, job: Job) -> None:
    src, dst, attrs, layout = job.src, job.dst, job.attrs, job.attrs["layout"]
    program, lanes = _program(plan, job, "pool.cl", _lanes(src), KIND=attrs["kind"].upper())
    if reduction := {"max": "max", "average": "mean"}.get(attrs["kind"]):
        # A window over the whole image has too few results to keep a device busy, one work-item each.
        plan.expect(reduce_programs(reduction, dst, src))
        if attrs["window"] == by_name(src.shape, layout)[1:3] and not any(attrs["padding"]):
            reduce_axis(plan, reduction, dst, src, over_pixels(src, layout))
            return
    grid = _grid(dst, layout, lanes)
    params = {
        "grid": grid,
        "src": _image(src.shape, layout),
        **_sweeps(attrs, attrs["window"]),
        "excludes_padding": attrs["exclude_padding"],
        "zero_point": zero_point_of(src),
        "writing": writing(dst, unit=scale_of(src)),
    }
    plan.launch(program, grid["count"], [dst.buffer], [src.buffer], params)


def plan_resize(plan: Plan, job: Job) -> None:
    src, dst, attrs, layout = job.src, job.dst, job.attrs, job.attrs["layout"]
    program, lanes = _program(plan, job, "resize.cl", _lanes(src))
    is_bilinear = attrs["method"] == "bilinear"
    sizes = zip(by_name(src.shape, layout)[1:3], attrs["size"], strict=True)
    samples = b"".join(_samples(before, after, attrs["sampling"], is_bilinear) for before, after in sizes)
    grid = _grid(dst, layout, lanes)
    params = {
        "grid": grid,
        "src": _image(src.shape, layout),
        "copies_nearest": not is_bilinear and same_meaning(src, dst),
        "is_bilinear": is_bilinear,
        "zero_point": zero_point_of(src),
        "writing": writing(dst, unit=scale_of(src)),
    }
    plan.launch(program, grid["count"], [dst.buffer], [src.buffer, plan.table(samples)], params)


def plan_depthwise(plan: Plan, job: Job) -> None:
    src, weights, dst, attrs, layout = job.src, job.inputs["weights"], job.dst, job.attrs, job.attrs["layout"]
    bias, window = job.inputs.get("bias"), by_name((1, *weights.shape), layout)[1:3]
    sums = ["float"] if src.type.is_float else ["long"] if src.type.bits > 8 else ["float", "long"]
    stride = attrs["stride"][0] if attrs["stride"] in ((1, 1), (2, 2)) and attrs["dilation"] == (1, 1) else None
    variant = partial(
        _program,
        plan,
        job,
        "depthwise.cl",
        PATCH_ROWS=_PATCH[0],
        PATCH_COLUMNS=_PATCH[1],
        WEIGHTS=stored_token(weights.type),
        BIAS=bias_token(src),
        QUANTIZED=int(src.type.is_quantized),
    )
    general = variant(_DEPTHWISE_LANES, SUM=sums[0])
    three_by_three = variant(_DEPTHWISE_LANES, SUM=sums[0], STRIDE=stride, ALWAYS_UNROLLS=True) if stride else general
    large = variant(1, SUM=sums[1]) if len(sums) > 1 else general
    program, lanes = three_by_three if window == (3, 3) else general if prod(window) <= _MOST_FLOAT_TAPS else large
    scales, scale_stride = filter_scales(plan, src, weights) if src.type.is_quantized else (None, 0)
    grid = _grid(dst, layout, lanes, _PATCH)
    params = {
        "grid": grid,
        "src": _image(src.shape, layout),
        "weights": _image((1, *weights.shape), layout),
        "dst": _image(dst.shape, layout),
        **_sweeps(attrs, window),
        "multiplier": attrs["depth_multiplier"],
        "src_zero_point": zero_point_of(src),
        "weights_zero_point": zero_point_of(weights),
        "scale_stride": scale_stride,
        "has_bias": bias is not None,
        "writing": writing(dst, attrs["activation"]),
    }
    reads = [src.buffer, weights.buffer, bias.buffer if bias else None, scales]
    plan.launch(program, grid["count"], [dst.buffer], reads, params, group_size=128)


def _lanes(image: Operand) -> int:
    return min(CHUNK_BYTES // image.type.size, _MOST_LANES)


def _program(plan: Plan, job: Job, file: str, lanes: int, **defines: object) -> tuple[Program, int]:
    """The program that takes `lanes` channels at a time if this image allows it, else the one that takes one."""
    programs = {n: Program.of(file, STORED=stored_token(job.src.type), LANES=n, **defines) for n in (1, lanes)}
    plan.expect(programs.values())
    aligned = job.attrs["layout"] == "NHWC" and job.src.shape[3] == job.dst.shape[3] and job.src.shape[3] % lanes == 0
    chosen = lanes if aligned else 1
    return programs[chosen], chosen


def _image(shape: tuple[int, ...], layout: str) -> dict[str, int]:
    (_, batch), (height, row), (width, column), (_, channel) = by_name(dense(shape), layout)
    strides = {"batch_stride": batch, "row_stride": row, "column_stride": column, "channel_stride": channel}
    return {"height": height, "width": width, **strides}


def _grid(dst: Operand, layout: str, lanes: int, patch: tuple[int, int] = (1, 1)) -> dict[str, int]:
    batch, height, width, channels = by_name(dst.shape, layout)
    rows, columns, bundles = ceil_div(height, patch[0]), ceil_div(width, patch[1]), channels // lanes
    side = "channels_inside" if layout == "NHWC" else "channels_outside"
    return {"count": batch * rows * columns * bundles, "columns": columns, "rows": rows, side: bundles}


def _sweeps(attrs: Mapping[str, Any], window: tuple[int, ...]) -> dict[str, dict[str, int]]:
    axes = zip(window, attrs["stride"], attrs.get("dilation", (1, 1)), attrs["padding"][::2], strict=True)
    down, across = (
        {"size": size, "stride": stride, "dilation": dilation, "start": -padding}
        for size, stride, dilation, padding in axes
    )
    return {"down": down, "across": across}


def _samples(before: int, after: int, sampling: str, is_bilinear: bool) -> bytes:
    """Where each position of the result samples an axis. Fractions of integers keep ties exact."""
    index = np.arange(after, dtype=np.int64)
    numerator, denominator = {
        "half_pixel": ((2 * index + 1) * before - after, 2 * after),
        "asymmetric": (index * before, after),
        "align_corners": (index * (before - 1), max(after - 1, 1)),
    }[sampling]
    first, rest = np.divmod(np.clip(numerator, 0, (before - 1) * denominator), denominator)
    samples = np.empty(after, _SAMPLE)
    samples["first"] = first if is_bilinear or sampling == "asymmetric" else first + (2 * rest >= denominator)
    samples["second"], samples["weight"] = np.minimum(first + 1, before - 1), rest / denominator
    return samples.tobytes()
