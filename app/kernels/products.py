"""Plans the operators that are a tiled product: conv2d, transpose_conv2d, fully_connected and matmul."""

from collections.abc import Iterator
from itertools import product as each_pair
from typing import NamedTuple

from opmatrix.kernels.gemm import Product, multiply
from opmatrix.kernels.packing import Slide, by_rows, channels_last, packed
from opmatrix.kernels.plan import SECTOR_CHUNKS, Job, Operand, Plan, ceil_div
from opmatrix.kernels.views import broadcast, by_name
from opmatrix.validation.views import Strided, dense

_ONE_PIXEL = Slide(1, 1)


def plan_conv2d(plan: Plan, job: Job) -> None:
    attrs, layout, groups, lanes = job.attrs, job.attrs["layout"], job.attrs["groups"], job.src.lanes
    *pixels, (_, channel_stride) = by_name(dense(job.src.shape), layout)
    *taps, channels = by_name(dense(job.inputs["weights"].shape), layout)
    *dst_rows, (filters, filter_stride) = by_name(dense(job.dst.shape), layout)
    per_group = channels[0]
    down, across = (
        Slide(pixels[axis][0], dst_rows[axis][0], taps[axis][0], stride, -padding, dilation)
        for axis, stride, padding, dilation in zip(
            (1, 2), attrs["stride"], attrs["padding"][::2], attrs["dilation"], strict=True
        )
    )
    # With few channels, as in a first layer, most of a chunk would be padding: a whole row of taps shares its chunks.
    row_chunks, tap_chunks = ceil_div(across.taps * per_group, lanes), across.taps * ceil_div(per_group, lanes)
    tap_pixels = 1
    if layout == "NHWC" and groups == across.dilation == 1 and 3 * row_chunks <= 2 * tap_chunks:
        taps, channels = taps[:2], (across.taps * per_group, 1)
        tap_pixels, across = across.taps, across._replace(taps=1)
    product = Product(
        src=channels_last(plan, job.src, [*pixels, (groups, per_group * channel_stride)], (per_group, channel_stride)),
        weights=packed(plan, job.inputs["weights"], taps, channels, lanes),
        down=down,
        across=across,
        dst_rows=dst_rows,
        dst_columns=(filters // groups, filter_stride),
        groups=groups,
        tap_pixels=tap_pixels,
        src_batches=[(groups, 1)],
        filter_batches=[(groups, filters // groups)],
        dst_batches=[(groups, filters // groups * filter_stride)],
    )
    multiply(plan, job.dst, product, job.inputs.get("bias"), attrs["activation"])


class _Phase(NamedTuple):
    """The results of a transposed convolution that share their taps along one axis: an ordinary convolution."""

    slide: Slide
    taps: Strided
    first_tap: int
    results: Strided
    first_result: int


def plan_transpose_conv2d(plan: Plan, job: Job) -> None:
    attrs, layout, weights, lanes = job.attrs, job.attrs["layout"], job.inputs["weights"], job.src.lanes
    *pixels, src_channels = by_name(dense(job.src.shape), layout)
    *taps, channels = by_name(dense(weights.shape), layout)
    *dst_rows, dst_columns = by_name(dense(job.dst.shape), layout)
    src = channels_last(plan, job.src, pixels, src_channels)
    bias, strides = job.inputs.get("bias"), attrs["stride"]
    if any(taps[axis][0] < stride for axis, stride in zip((1, 2), strides, strict=True)):
        # No tap reaches some results, which are then their bias: a product of no depth, for which any weights will do.
        rows_of, columns_of = (Slide(pixels[axis][0], dst_rows[axis][0], taps=0) for axis in (1, 2))
        multiply(plan, job.dst, Product(src, weights, rows_of, columns_of, dst_rows, dst_columns), bias)
    phases = (
        _phases(pixels[axis][0], taps[axis], dst_rows[axis], stride, padding)
        for axis, stride, padding in zip((1, 2), strides, attrs["padding"][::2], strict=True)
    )
    for down, across in each_pair(*phases):
        filters = packed(
            plan, weights, [taps[0], down.taps, across.taps], channels, lanes, down.first_tap + across.first_tap
        )
        rows, base = [dst_rows[0], down.results, across.results], down.first_result + across.first_result
        multiply(plan, job.dst, Product(src, filters, down.slide, across.slide, rows, dst_columns, dst_base=base), bias)


def _phases(extent: int, taps: Strided, results: Strided, stride: int, padding: int) -> Iterator[_Phase]:
    """Result y takes the taps k with k = y + padding (mod stride), from position (y + padding - k) / stride."""
    (tap_count, tap_stride), (result_count, result_stride) = taps, results
    for first_tap in range(min(stride, tap_count)):
        first = (first_tap - padding) % stride
        if first < result_count:
            count, pixels = ceil_div(tap_count - first_tap, stride), ceil_div(result_count - first, stride)
            yield _Phase(
                Slide(extent, pixels, count, start=(first + padding) // stride, dilation=-1),
                (count, tap_stride * stride),
                first_tap * tap_stride,
                (pixels, result_stride * stride),
                first * result_stride,
            )


def plan_fully_connected(plan: Plan, job: Job) -> None:
    product = _matrices(plan, job.dst, job.src, job.inputs["weights"], False, False)
    multiply(plan, job.dst, product, job.inputs.get("bias"), job.attrs["activation"])


def plan_matmul(plan: Plan, job: Job) -> None:
    left, right = job.inputs.values()
    product = _matrices(plan, job.dst, left, right, job.attrs["transpose0"], not job.attrs["transpose1"])
    multiply(plan, job.dst, product, None)


def _matrices(plan: Plan, dst: Operand, left: Operand, right: Operand, turn_left: bool, turn_right: bool) -> Product:
    """Each row of `left` times each row of `right`, after turning those whose rows are stored as columns."""
    lanes, (*batches, rows, columns) = left.lanes, dense(dst.shape)
    onto = dst.shape[:-2]
    return Product(
        src=channels_last(plan, left, *by_rows(left, turn_left)),
        weights=right if turn_right else packed(plan, right, *by_rows(right, turn=False), SECTOR_CHUNKS * lanes),
        has_turned_weights=turn_right,
        down=_ONE_PIXEL,
        across=_ONE_PIXEL,
        dst_rows=[rows, (1, 0), (1, 0)],
        dst_columns=columns,
        src_batches=broadcast(left.shape[:-2], onto, rows[0]),
        filter_batches=broadcast(right.shape[:-2], onto, columns[0]),
        dst_batches=batches,
    )
