"""Plans depthwise convolution."""

from math import prod
from typing import NamedTuple

from opmatrix.kernels.filter_terms import bias_token, filter_scales
from opmatrix.kernels.images import grid, image, sweeps, window_program
from opmatrix.kernels.plan import LINK_GROUP_SIZE, Job, Plan, Program, ceil_div
from opmatrix.kernels.tails import tail_of
from opmatrix.kernels.values import has_wide_range, stored_token, with_tanh, writing, zero_point_of
from opmatrix.kernels.views import by_name

# So many products of 8-bit values, with a bias of their size, are exact in a float.
_MOST_FLOAT_TAPS = 64
# With fewer results than these for each compute unit, a larger patch leaves a GPU idle, and each takes long.
_FEW_RESULTS, _FEW_IN_A_CHAIN, _SOME_IN_A_CHAIN = 2500, 1000, 4500


class _Variant(NamedTuple):
    """One with a `stride` serves only 3 x 3 filters, and one with a `width` only square ones that move by `step`."""

    patch: tuple[int, int]
    stride: int | None = None
    sums: str | None = None
    lanes: int = 4
    width: int | None = None
    step: int | None = None


_ANY_FILTER, _LARGE_FILTER = _Variant((4, 2)), _Variant((4, 2), sums="long", lanes=1)
_BY_STRIDE = {(1, 1): _Variant((4, 2), 1), (2, 2): _Variant((4, 1), 2)}
_WIDTHS = (5, 7)
_SMALL_PATCH, _ONE_PIXEL = _Variant((2, 2), 1), _Variant((1, 1), 1)


def plan_depthwise_conv2d(plan: Plan, job: Job) -> None:
    src, weights, dst, attrs, layout = job.src, job.inputs["weights"], job.dst, job.attrs, job.attrs["layout"]
    bias, window = job.inputs.get("bias"), by_name((1, *weights.shape), layout)[1:3]
    variant = _best_variant(plan, job, window)
    program, lanes = _program(plan, job, variant)
    extents = by_name(dst.shape, layout)[1:3]
    is_spread = variant.stride == 1 and variant is not _ONE_PIXEL
    down, across = spacings = tuple(map(min, attrs["dilation"], extents)) if is_spread else (1, 1)
    rows, columns = (
        ceil_div(extent, size * spacing) * spacing
        for extent, size, spacing in zip(extents, variant.patch, spacings, strict=True)
    )
    items = grid(job, lanes, (rows, columns))
    scales, scale_stride = filter_scales(plan, src, weights) if src.type.is_quantized else (None, 0)
    tail = tail_of(dst)
    params = {
        "grid": items,
        "src": image(src.shape, layout),
        "weights": image((1, *weights.shape), layout),
        "dst": image(dst.shape, layout),
        **sweeps(attrs, window),
        "spacing_down": down,
        "spacing_across": across,
        "multiplier": attrs["depth_multiplier"],
        "src_zero_point": zero_point_of(src),
        "weights_zero_point": zero_point_of(weights),
        "scale_stride": scale_stride,
        "has_bias": bias is not None,
        "writing": writing(dst, attrs["activation"]),
        **tail.params,
    }
    reads = [src.buffer, weights.buffer, bias.buffer if bias else None, scales, *tail.reads]
    plan.launch(
        program, items["count"], [dst.buffer], reads, params, group_size=min(LINK_GROUP_SIZE, plan.traits.group_size)
    )


def _best_variant(plan: Plan, job: Job, window: tuple[int, int]) -> _Variant:
    traits, stride = plan.traits, job.attrs["stride"]
    patched = _BY_STRIDE.get(stride) if stride == (1, 1) or job.attrs["dilation"] == (1, 1) else None
    large = _LARGE_FILTER if job.src.type.size == 1 else _ANY_FILTER
    unpatched = _ONE_PIXEL if traits.is_gpu else _ANY_FILTER
    widths = _WIDTHS if traits.is_gpu and patched and job.attrs["dilation"] == (1, 1) else ()
    wide = {(width, width): _Variant((1, 4), width=width, step=stride[0]) for width in widths}
    for possible in {_ANY_FILTER, large, unpatched, patched or unpatched, *wide.values()}:
        _program(plan, job, possible)
    if window in wide:
        return wide[window]
    if window != (3, 3):
        return _ANY_FILTER if prod(window) <= _MOST_FLOAT_TAPS else large
    results = job.dst.tensor.size / traits.compute_units
    if traits.chains and stride == (1, 1) and _FEW_IN_A_CHAIN <= results < _SOME_IN_A_CHAIN:
        return _SMALL_PATCH
    return patched if patched and not (traits.is_gpu and results < _FEW_RESULTS) else unpatched


def _program(plan: Plan, job: Job, variant: _Variant) -> tuple[Program, int]:
    src = job.src
    return window_program(
        plan,
        job,
        "depthwise.cl",
        variant.lanes,
        PATCH_ROWS=variant.patch[0],
        PATCH_COLUMNS=variant.patch[1],
        WEIGHTS=stored_token(job.inputs["weights"].type),
        BIAS=bias_token(src),
        QUANTIZED=int(src.type.is_quantized),
        SUM=variant.sums or ("long" if src.type.is_quantized and src.type.size > 1 else "float"),
        WIDE_RANGE=has_wide_range(src.type),
        STRIDE=variant.stride,
        WIDTH=variant.width,
        STEP=variant.step,
        WITH_TANH=with_tanh(plan, job.attrs["activation"]),
        ALWAYS_UNROLLS=variant.stride is not None,
        **tail_of(job.dst).defines,
    )
