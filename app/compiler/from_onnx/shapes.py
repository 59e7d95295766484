"""ONNX's operators that move values or make constants. What was an attribute is an input in later operator sets."""

from math import prod

import numpy as np

from opmatrix.compiler.builder import Builder, Operands, no_mapping
from opmatrix.compiler.lowering import movement
from opmatrix.compiler.lowering.computed_slices import Bounds, is_known, take_from
from opmatrix.compiler.operation import Value

_CONSTANT_TYPES = {"value_float": "F32", "value_floats": "F32", "value_int": "S64", "value_ints": "S64"}


def ints(b: Builder, n: Operands, place: int, name: str) -> list[int]:
    """The input at `place`, or the attribute that it replaced; empty if there is neither."""
    given = n.optional(place)
    return b.ints(given, name) if given and given.tensor.size else list(n.attrs.get(name, ()))


def constant(b: Builder, n: Operands) -> Value:
    ((name, value),) = n.attrs.items()
    if name == "value":
        return b.program.constant(value)
    if name not in _CONSTANT_TYPES:
        raise no_mapping(f"a Constant given as {name}")
    return b.constant(value, _CONSTANT_TYPES[name])


def constant_of_shape(b: Builder, n: Operands) -> Value:
    fill = b.program.constant(n.attrs.get("value", np.zeros(1, np.float32)))
    return movement.expand(b, fill.viewed(()), ints(b, n, 0, "a shape"))


def dropout(b: Builder, n: Operands) -> list[Value]:
    ratio, training = n.optional(1), n.optional(2)
    if training and b.scalar(training) != 0 and not (ratio and b.scalar(ratio) == 0):
        raise no_mapping("Dropout in training mode")
    if n.output_count == 1:
        return [n[0]]
    return [n[0], movement.expand(b, b.constant(1, "U8" if n.opset >= 10 else n[0].dtype), n[0].shape)]


def reshape(b: Builder, n: Operands) -> Value:
    copies = not n.attrs.get("allowzero")
    shape = [n[0].shape[axis] if size == 0 and copies else size for axis, size in enumerate(ints(b, n, 1, "shape"))]
    return movement.reshape(b, n[0], shape)


def flatten(b: Builder, n: Operands) -> Value:
    axis = n.attrs.get("axis", 1)
    return movement.reshape(b, n[0], (prod(n[0].shape[:axis]), prod(n[0].shape[axis:])))


def split(b: Builder, n: Operands) -> list[Value]:
    axis = n.attrs.get("axis", 0)
    size = n[0].shape[axis]
    part = -(-size // n.output_count)
    even = [max(min(part, size - place * part), 0) for place in range(n.output_count)]
    return movement.split(b, n[0], axis, ints(b, n, 1, "split") or even)


def slice_(b: Builder, n: Operands) -> Value:
    bounds = Bounds(b)
    starts, ends = (bounds.of(n[at]) if n.optional(at) else n.attrs[name] for at, name in ((1, "starts"), (2, "ends")))
    axes, steps = ints(b, n, 3, "axes") or range(len(starts)), ints(b, n, 4, "steps") or [1] * len(starts)
    src, slices = n[0], {}
    for at, (axis, start, end, step) in enumerate(zip(axes, starts, ends, steps, strict=True)):
        if is_known(start, end):
            # Unlike Python, ONNX keeps the first element when it steps backwards from before it.
            slices[movement.position(axis, src.rank)] = slice(max(start, -src.shape[axis]), end, step)
        else:
            src = take_from(b, src, axis, n[1], at, end - start, step)
    return movement.take_slices(b, src, slices) if slices or src is n[0] else src


def pad(b: Builder, n: Operands) -> Value:
    src, mode = n[0], n.attrs.get("mode", "constant")
    if mode not in ("constant", "reflect", "edge", "wrap"):
        raise ValueError(f"its mode is {mode!r}")
    pads, axes = ints(b, n, 1, "paddings" if n.opset < 2 else "pads"), ints(b, n, 3, "axes") or range(src.rank)
    padding = [(0, 0)] * src.rank
    for axis, before, after in zip(axes, pads[: len(axes)], pads[len(axes) :], strict=True):
        padding[axis] = before, after
    fill = b.constant(n.attrs["value"], src.dtype) if "value" in n.attrs else n.optional(2)
    return movement.pad(b, src, padding, mode, fill if fill and fill.tensor.size else None)


def tile(b: Builder, n: Operands) -> Value:
    multiples = b.ints(n[1], "repeats")
    if n.opset < 6:
        along = movement.position(b.ints(n[2], "an axis")[0], n[0].rank)
        multiples = [multiples[0] if axis == along else 1 for axis in range(n[0].rank)]
    return movement.tile(b, n[0], multiples)


def move_blocks(op: str, b: Builder, n: Operands) -> Value:
    """In CRD order the channel is the slower index, which is DCR order with the channels shuffled."""
    block, mode = n.attrs["blocksize"], n.attrs.get("mode", "DCR")
    if mode not in ("DCR", "CRD"):
        raise ValueError(f"its mode is {mode!r}")

    def shuffled(image: Value, groups: int) -> Value:
        unchanged = mode == "DCR" or groups in (1, image.shape[1])
        return image if unchanged else b.emit("channel_shuffle", image, layout="NCHW", groups=groups)

    if op == "depth_to_space":
        return b.emit(op, shuffled(n[0], n[0].shape[1] // block**2), layout="NCHW", block=block)
    return shuffled(b.emit(op, n[0], layout="NCHW", block=block), block**2)
