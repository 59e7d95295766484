"""ONNX's convolutions and pooling. They are NCHW; a signal is an image of height 1, and a volume many images."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import prod
from typing import NamedTuple

import numpy as np

from opmatrix.compiler.builder import Builder, Operands, no_mapping
from opmatrix.compiler.lowering import movement, reductions
from opmatrix.compiler.lowering.elementwise import apply, cast, scaled, widened
from opmatrix.compiler.lowering.indexing import iota, scatter
from opmatrix.compiler.lowering.quantization import as_quantized
from opmatrix.compiler.lowering.windows import dilated, halves, in_slabs, margins, same_padding, transpose_convolve
from opmatrix.compiler.operation import Value
from opmatrix.formats.arrays import Array
from opmatrix.validation.tensor import Tensor


class _Window(NamedTuple):
    """`reach` is the padding, and with ceil_mode what the last window reaches beyond it."""

    kernel: Sequence[int]
    stride: Sequence[int]
    dilation: Sequence[int] = (1, 1)
    padding: movement.Pairs = ((0, 0), (0, 0))
    reach: movement.Pairs = ((0, 0), (0, 0))

    @property
    def extent(self) -> list[int]:
        return dilated(self.kernel, self.dilation)


def _also_on_volumes(pool: Callable[[Builder, Operands], Value]) -> Callable[[Builder, Operands], Value]:
    """Each plane is pooled, and then the depth."""

    def lower(b: Builder, n: Operands) -> Value:
        if n[0].rank != 5:
            return pool(b, n)
        batch, channels, depth, *plane = n[0].shape
        planes = pool(b, _along(n, (1, 2), n[0].viewed((batch, channels * depth, *plane))))
        dst = pool(b, _along(n, (0, None), planes.viewed((batch, channels, depth, prod(planes.shape[2:])))))
        return dst.viewed((*dst.shape[:3], *planes.shape[2:]))

    return lower


def _along(n: Operands, axes: Sequence[int | None], *inputs: Value | None) -> Operands:
    """A node on volumes, as one on two of their axes. None is an axis that it leaves as it is."""
    attrs = dict(n.attrs)
    for name, usual, starts in (
        ("kernel_shape", 1, [0]),
        ("strides", 1, [0]),
        ("dilations", 1, [0]),
        ("pads", 0, [0, 3]),
    ):
        if given := attrs.get(name):
            if len(given) != 3 * len(starts):
                raise ValueError(f"its {name} are {given}")
            attrs[name] = [usual if axis is None else given[start + axis] for start in starts for axis in axes]
    return replace(n, inputs=inputs, attrs=attrs)


def _conv_of_volumes(b: Builder, n: Operands) -> Value:
    (batch, channels, depth, *_), (filters, own, kernel, *plane) = n[0].shape, n[1].shape
    column = n[0].viewed((batch, channels, depth, prod(n[0].shape[3:])))
    window = _window(_along(n, (0, None), column), column, (kernel, 1))
    slabs = in_slabs(b, n[0], kernel, window.stride[0], window.dilation[0], window.padding[0])
    dst = conv(b, _along(n, (1, 2), slabs, n[1].viewed((filters, own * kernel, *plane)), n.optional(2)))
    return movement.permute(b, dst.viewed((batch, dst.shape[0] // batch, *dst.shape[1:])), (0, 2, 1, 3, 4))


def conv(b: Builder, n: Operands) -> Value:
    if n[0].rank == 5:
        return _conv_of_volumes(b, n)
    src, weights, groups = _image(n[0]), _image(n[1]), n.attrs.get("group", 1)
    window = _window(n, src, weights.shape[2:])
    attrs = {"layout": "NCHW", "stride": window.stride, "padding": margins(window.padding), "dilation": window.dilation}
    if 1 < groups == src.shape[1] and weights.shape[1] == 1:
        planes, multiplier = weights.viewed((weights.shape[0], *window.kernel)), max(weights.shape[0] // groups, 1)
        return _like(n[0], b.emit("depthwise_conv2d", src, planes, n.optional(2), depth_multiplier=multiplier, **attrs))
    return _like(n[0], b.emit("conv2d", src, weights, n.optional(2), groups=groups, **attrs))


def conv_transpose(b: Builder, n: Operands) -> Value:
    src, weights, bias, groups = _image(n[0]), _image(n[1]), n.optional(2), n.attrs.get("group", 1)
    window = _window(n, src, weights.shape[2:])
    extras, mode = _per_axis(n, "output_padding", 0), n.attrs.get("auto_pad", "NOTSET")
    wanted = [size * step for size, step in zip(src.shape[2:], window.stride, strict=True)]
    wanted = [1, *n.attrs["output_shape"][2 - n[0].rank :]][-2:] if "output_shape" in n.attrs else wanted
    padding = []
    for axis, (before, after) in enumerate(window.padding):
        if "output_shape" in n.attrs or mode.startswith("SAME"):
            total = (src.shape[2 + axis] - 1) * window.stride[axis] + window.extent[axis] + extras[axis] - wanted[axis]
            before, after = halves(total, extra_first=mode != "SAME_UPPER") if total > 0 else (0, total)
        padding.append((before, after - extras[axis]))
        weights = _spread(b, weights, 2 + axis, window.dilation[axis])

    def grouped(value: Value, axis: int) -> list[Value]:
        b.program.charge(8 * groups)
        return movement.split(b, value, axis, [value.shape[axis] // groups] * groups)

    parts = zip(grouped(src, 1), grouped(weights, 0), grouped(bias, 0) if bias else [None] * groups, strict=True)
    results = [
        transpose_convolve(b, part, movement.permute(b, filters, (1, 0, 2, 3)), offsets, "NCHW", window.stride, padding)
        for part, filters, offsets in parts
    ]
    return _like(n[0], movement.concatenate(b, results, 1))


def max_pool(b: Builder, n: Operands) -> list[Value]:
    return [_maxima(b, n), *([_places_of_maxima(b, n)] if n.output_count > 1 else [])]


def _places_of_maxima(b: Builder, n: Operands) -> Value:
    """In the whole input, taken as flat."""
    src = _image(n[0]).stored()
    (batch, channels, height, width), window = src.shape, _window(n, src, n.attrs["kernel_shape"])
    down, across = map(_within, _taps(b, src, window), src.shape[2:])
    b.program.charge(32 * down.size * across.size)
    rows, columns, size = down[:, None, :, None], across[None, :, None, :], (len(down), len(across))
    read = (rows * width + columns).reshape(prod(size), -1)
    stated = columns * height + rows if n.attrs.get("storage_order") else read
    windows = movement.pick(b, src.viewed((batch * channels, height * width)), read, 1)
    best = apply(
        b, "add", b.emit("arg_max", windows, dtype="S64", axis=2), scaled(b, iota(b, len(read)), read.shape[1])
    )
    starts = scaled(b, iota(b, batch * channels, 0, 2), height * width)
    dst = apply(b, "add", movement.gather(b, b.constant(stated.ravel(), "S64"), best, 0), starts)
    return _like(n[0], dst.viewed((batch, channels, *size)))


def max_unpool(b: Builder, n: Operands) -> Value:
    """As in onnxruntime, the indices count in the result, whatever its shape."""
    count, kernel = n[0].rank - 2, n.attrs["kernel_shape"]
    strides, pads = n.attrs.get("strides", [1] * count), n.attrs.get("pads", [0] * 2 * count)
    sizes = [(n[0].shape[2 + at] - 1) * strides[at] + kernel[at] - pads[at] - pads[count + at] for at in range(count)]
    shape = b.ints(n[2], "a shape") if n.optional(2) else [*n[0].shape[:2], *sizes]
    zeros = movement.expand(b, b.constant(0, n[0].dtype), [prod(shape)])
    return scatter(b, "scatter_elements", zeros, *(n[at].viewed([n[0].tensor.size]) for at in (1, 0)), axis=0).viewed(
        shape
    )


def col_to_image(b: Builder, n: Operands) -> Value:
    size, kernel = b.ints(n[1], "a shape"), b.ints(n[2], "a block shape")
    batch, channels = n[0].shape[0], n[0].shape[1] // prod(kernel)
    image = Value(0, Tensor(n[0].dtype, (batch, channels, *size)))
    window = _window(replace(n, inputs=[image]), _image(image), kernel)
    (height, width), (down, across) = _image(image).shape[2:], _taps(b, _image(image), window)
    b.program.charge(32 * down.size * across.size)
    rows, columns = down.T[:, None, :, None], across.T[None, :, None, :]
    # What falls in the padding goes to one more pixel.
    inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    places = b.constant(np.where(inside, rows * width + columns, height * width).reshape(-1, 1), "S32")
    zeros = movement.expand(b, b.constant(0, n[0].dtype), (height * width + 1, batch * channels))
    updates = movement.permute(b, n[0].viewed((batch * channels, places.shape[0])), (1, 0))
    sums = movement.take_slices(b, scatter(b, "scatter_nd", zeros, places, updates, reduction="add"), {0: slice(-1)})
    return movement.permute(b, sums, (1, 0)).viewed(image.shape)


def _within(taps: Array, size: int) -> Array:
    """A maximum is not changed by reading one of the window's own elements in place of padding."""
    inside = (taps >= 0) & (taps < size)
    return np.where(inside, taps, np.take_along_axis(taps, inside.argmax(axis=1, keepdims=True), axis=1))


@_also_on_volumes
def _maxima(b: Builder, n: Operands) -> Value:
    src = as_quantized(_image(n[0]))
    window = _window(n, src, n.attrs["kernel_shape"])
    if window.dilation == [1, 1]:
        dst = _pool(b, "max", src, window)
    else:
        for axis, taps in enumerate(_taps(b, src, window), 2):
            src = movement.pick(b, src, _within(taps, src.shape[axis]).ravel(), axis)
        dst = _pool(b, "max", src, _Window(window.kernel, window.kernel))
    return _like(n[0], dst if n[0].tensor.scale else dst.stored())


@_also_on_volumes
def average_pool(b: Builder, n: Operands) -> Value:
    src, counts_padding = _image(n[0]), bool(n.attrs.get("count_include_pad"))
    window = _window(n, src, n.attrs["kernel_shape"])
    if window.dilation == [1, 1] and (not counts_padding or window.reach == window.padding):
        return _like(n[0], _pool(b, "average", src, window, not counts_padding))
    counted = window.padding if counts_padding else [(0, 0), (0, 0)]
    down, across = (
        ((taps >= -before) & (taps < size + after)).sum(axis=1)
        for taps, size, (before, after) in zip(_taps(b, src, window), src.shape[2:], counted, strict=True)
    )
    b.program.charge(16 * down.size * across.size)
    # A depthwise filter sums each window, scaled down by a power of two so that the sum fits.
    share = 2.0 ** -prod(window.kernel).bit_length()
    planes = movement.expand(b, b.constant(share, "F32"), (src.shape[1], *window.kernel))
    attrs = {"stride": window.stride, "padding": margins(window.reach), "dilation": window.dilation}
    sums = b.emit("depthwise_conv2d", widened(b, src), planes, layout="NCHW", **attrs)
    counts = b.constant(share * np.maximum(np.outer(down, across), 1), "F32")
    return _like(n[0], cast(b, apply(b, "div", sums, counts), src.dtype))


@_also_on_volumes
def lp_pool(b: Builder, n: Operands) -> Value:
    src, p = _image(n[0]), n.attrs.get("p", 2)
    window = _window(n, src, n.attrs["kernel_shape"])
    if p == 2 and window.dilation == [1, 1]:
        mean = _pool(b, "l2", widened(b, src), window, exclude_padding=False)
        return _like(n[0], cast(b, scaled(b, mean, prod(window.kernel) ** 0.5), src.dtype))
    picked = movement.pad(b, src, [(0, 0), (0, 0), *window.reach]) if any(margins(window.reach)) else src
    down, across = _taps(b, src, window)
    for axis, taps in enumerate((down, across)):
        picked = movement.pick(b, picked, taps.ravel() + window.reach[axis][0], 2 + axis)
    windows = picked.viewed((prod(src.shape[:2]) * len(down), window.kernel[0], *across.shape))
    return _like(n[0], reductions.norm(b, windows, p, (1, 3)).viewed((*src.shape[:2], len(down), len(across))))


def global_pool(kind: str, b: Builder, n: Operands) -> Value:
    if n[0].rank == 4:
        return _pool(b, kind, n[0], _Window(n[0].shape[2:], (1, 1)))
    return reductions.reduce(b, "mean" if kind == "average" else kind, n[0], range(2, n[0].rank), True)


def _image(value: Value) -> Value:
    if value.rank > 4:
        raise no_mapping(f"a window of {value.rank - 2} dimensions")
    if value.rank < 3:
        raise ValueError(f"a tensor of rank {value.rank} has no window")
    return value if value.rank == 4 else value.viewed((*value.shape[:2], 1, value.shape[2]))


def _like(src: Value, dst: Value) -> Value:
    return dst if src.rank == 4 else dst.viewed((*dst.shape[:2], dst.shape[3]))


def _per_axis(n: Operands, name: str, default: int) -> list[int]:
    given = n.attrs.get(name) or [default] * (n[0].rank - 2)
    if len(given) != n[0].rank - 2 or min(given) < default:
        raise ValueError(f"its {name} are {given}")
    return [default, *given][-2:]


def _window(n: Operands, src: Value, kernel: Sequence[int]) -> _Window:
    kernel, stride, dilation = [1, *kernel][-2:], _per_axis(n, "strides", 1), _per_axis(n, "dilations", 1)
    mode, pads = n.attrs.get("auto_pad") or "NOTSET", n.attrs.get("pads") or [0] * 2 * (n[0].rank - 2)
    if mode not in ("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER") or len(pads) != 2 * (n[0].rank - 2):
        raise ValueError(f"its auto_pad is {mode!r} and its pads are {pads}")
    if mode.startswith("SAME"):
        axes = zip(src.shape[2:], dilated(kernel, dilation), stride, strict=True)
        padding = [same_padding(*axis, extra_first=mode == "SAME_LOWER") for axis in axes]
    else:
        padding = [(0, 0), *zip(pads[: len(pads) // 2], pads[len(pads) // 2 :], strict=True)][-2:]
    padding = [(0, 0), (0, 0)] if mode == "VALID" else padding
    if not n.attrs.get("ceil_mode"):
        return _Window(kernel, stride, dilation, padding, padding)
    reach = list(map(_rounded_up, src.shape[2:], dilated(kernel, dilation), stride, padding))
    return _Window(kernel, stride, dilation, padding, reach)


def _rounded_up(size: int, extent: int, step: int, padding: tuple[int, int]) -> tuple[int, int]:
    """The padding that a last, partial window needs. None starts in the padding after."""
    before, after = padding
    last = -(-(size + before + after - extent) // step) * step
    return before, after if last >= size + before else max(last + extent - size - before, after)


def _taps(b: Builder, src: Value, window: _Window) -> list[Array]:
    """For each axis, the positions that each window reads, one window a row."""
    taps = []
    for axis, (before, after) in enumerate(window.reach):
        count = (src.shape[2 + axis] + before + after - window.extent[axis]) // window.stride[axis] + 1
        starts, offsets = np.divmod(movement.counted(b, count * window.kernel[axis]), window.kernel[axis])
        taps.append((starts * window.stride[axis] + offsets * window.dilation[axis] - before).reshape(count, -1))
    return taps


def _pool(b: Builder, kind: str, src: Value, window: _Window, exclude_padding: bool = True) -> Value:
    edges = margins(window.reach)
    attrs = {"window": window.kernel, "stride": window.stride, "padding": edges}
    return b.emit("pool2d", src, layout="NCHW", kind=kind, **attrs, exclude_padding=exclude_padding or not any(edges))


def _spread(b: Builder, weights: Value, axis: int, dilation: int) -> Value:
    """Puts zeros between the taps of the filters."""
    size = weights.shape[axis]
    if dilation == 1 or size == 1:
        return weights
    padded = movement.pad(b, weights, [(0, int(each == axis)) for each in range(4)])
    tap, gap = np.divmod(movement.counted(b, (size - 1) * dilation + 1), dilation)
    return movement.pick(b, padded, np.where(gap == 0, tap, size), axis)
