"""Folds an operation into the attributes or the constants of its neighbour, which then costs nothing at all."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from msgspec import structs

from opmatrix.compiler.operation import FLOATS, Operation, Value, along, same_meaning
from opmatrix.compiler.program import Program
from opmatrix.formats.arrays import Array

# Were the largest weight smaller, others that matter beside it would underflow.
_LEAST_WEIGHT = 1e-30


def fuse(program: Program, roots: Sequence[Value]) -> None:
    uses = program.uses(roots)
    for operation in program.needed(roots):
        computed = [value for value in operation.operands if not value.constant]
        first = program.producer(computed[0]) if len(computed) == 1 and uses[computed[0].id] == 1 else None
        if first is None:
            continue
        fusions = _FUSIONS if program.writer(computed[0]) else _FUSIONS_ACROSS_RESHAPES
        for fusion in fusions:
            if fused := fusion(program, first, operation):
                if fused.call():
                    program.define(fused)
                break
    _skip_unread_parts(program, roots)


def _skip_unread_parts(program: Program, roots: Sequence[Value]) -> None:
    """A split copies every part, so one with a part that nothing reads becomes a slice for each."""
    splits = [each for each in program.needed(roots) if each.op == "split"]
    uses = program.uses(roots) if splits else {}
    for split in splits:
        if not all(uses[part.id] for part in split.outputs):
            axis, ends = split.attrs["axis"], accumulate(split.attrs["sizes"])
            for part, end in zip(split.outputs, ends, strict=True):
                starts = [*[0] * axis, end - part.shape[axis]]
                attrs = {"starts": starts, "ends": [*part.shape[:axis], end], "strides": [1] * len(starts)}
                program.define(Operation("strided_slice", split.inputs, (part,), attrs, split.node))


def _is_linear(operation: Operation) -> bool:
    return bool(operation.attrs.get("activation", "none") == "none")


def _activation(program: Program, first: Operation, second: Operation) -> Operation | None:
    fused = len(first.outputs) == 1 and first.operator.attrs.get("activation")
    function = second.attrs.get("function")
    if not fused or function not in fused.choices or not _is_linear(first):
        return None
    # Rounding between the two changes nothing only if the second is a clamp in the same quantization.
    if first.dst.tensor.scale and (function == "tanh" or not same_meaning(first.dst.tensor, second.dst.tensor)):
        return None
    outputs = (second.dst.viewed(first.dst.shape),)
    return first.replaced(outputs=outputs, attrs={**first.attrs, "activation": function})


def _padding(program: Program, first: Operation, second: Operation) -> Operation | None:
    if first.op != "pad" or first.attrs["mode"] != "constant" or not same_meaning(first.src.tensor, first.dst.tensor):
        return None
    if (
        not (second.has_weights and "dilation" in second.attrs)
        or second.attrs["layout"] != "NHWC"
        or second.src != first.dst
    ):
        return None
    batch, down, across, channels = first.attrs["padding"]
    if any((*batch, *channels)):
        return None
    padding = [own + extra for own, extra in zip(second.attrs["padding"], (*down, *across), strict=True)]
    return second.replaced(inputs=(first.src, *second.inputs[1:]), attrs={**second.attrs, "padding": padding})


def _bias(program: Program, first: Operation, second: Operation) -> Operation | None:
    if not first.has_weights or first.attrs.get("layout") == "NCHW" or len(first.operands) > 2 or not _is_linear(first):
        return None
    bias, row = next((each for each in second.operands if each.constant), None), first.dst.shape[-1:]
    if second.op != "add" or not bias or bias.dtype not in FLOATS or second.dst.tensor.size != first.dst.tensor.size:
        return None
    if not (bias.tensor.size,) == bias.shape[-1:] == second.dst.shape[-1:] == row:
        return None
    attrs = first.attrs if _is_linear(second) else {**first.attrs, "activation": second.attrs["activation"]}
    return first.replaced(
        inputs=(*first.operands, bias.viewed(row)), outputs=(second.dst.viewed(first.dst.shape),), attrs=attrs
    )


def _channel_scaling(program: Program, first: Operation, second: Operation) -> Operation | None:
    """Folds a constant factor and offset for each channel into weights and bias."""
    if not first.has_weights or first.attrs.get("layout") == "NCHW" or not _is_linear(first):
        return None
    _, weights, *bias = first.operands
    if first.dst.dtype != "F32" or not all(each.constant for each in (weights, *bias)):
        return None
    with np.errstate(all="ignore"):
        src = next(each for each in second.operands if not each.constant)
        affine = _affine(program, second, src) if src.shape[-1:] == first.dst.shape[-1:] else None
    if affine is None:
        return None
    factor, offset = (np.broadcast_to(each, first.dst.shape[-1:]) for each in affine)
    dims = first.operator.inputs[1].dims[first.attrs.get("layout", "")]
    filters = along(dims.index("filters"), weights.rank)

    @np.errstate(all="ignore")
    def folded() -> list[Array]:
        program.charge(4 * weights.tensor.size)
        shifted = (offset + (program.data(bias[0]) * factor if bias else 0)).astype(np.float32)
        if (factor == 1).all():
            return [shifted] if np.isfinite(shifted).all() else []
        exact = program.data(weights, keeps=False) * factor.reshape(filters)
        scaled = exact.astype(np.float32)
        fits = np.isfinite(scaled).all() and np.isfinite(shifted).all() and not 0 < np.abs(exact).max() < _LEAST_WEIGHT
        return [scaled, shifted] if fits else []

    read = [weights, *bias, *(each for each in second.operands if each.constant)]
    if not (made := program.derived(f"{first.op} {second.op} {second.attrs}", read, folded)):
        return None
    inputs = (first.src, *[weights, *made][-2:])
    attrs = first.attrs if _is_linear(second) else {**first.attrs, "activation": second.attrs["activation"]}
    return first.replaced(inputs=inputs, outputs=(second.dst.viewed(first.dst.shape),), attrs=attrs)


def _affine(program: Program, operation: Operation, src: Value) -> tuple[Array, Array] | None:
    """The factor and offset along the last axis that the operation applies to `src`, if it does no more."""
    constants = [value for value in operation.operands if value != src]
    if operation.dst.shape != src.shape or any(each.tensor.size not in (1, *each.shape[-1:]) for each in constants):
        return None
    if operation.attrs.get("layout") == "NCHW":
        return None
    vectors = (program.data(value).astype(np.float64).ravel() for value in constants)
    match operation.op:
        case "add":
            return np.ones(1), next(vectors)
        case "mul":
            return next(vectors), np.zeros(1)
        case "batch_norm" if operation.src == src:
            mean, variance, beta, gamma = vectors
            factor = gamma / np.sqrt(variance + operation.attrs["epsilon"])
            return factor, beta - mean * factor
    return None


def _channel_selection(program: Program, first: Operation, second: Operation) -> Operation | None:
    """A pointwise convolution of half a tensor's channels or more reads them all, and weighs the rest by zero.

    Only on quantized tensors, which hold no NaN to survive that.
    """
    if (first.op, second.op) != ("split", "conv2d") or second.src.constant:
        return None
    whole, (part, weights, *_) = first.src, second.operands
    is_pointwise = (second.attrs["layout"], second.attrs["groups"], weights.shape[1:3]) == ("NHWC", 1, (1, 1))
    if first.attrs["axis"] != 3 or not is_pointwise:
        return None
    if not part.tensor.scale or not same_meaning(whole.tensor, part.tensor) or whole.shape[3] > 2 * part.shape[3]:
        return None
    before = sum(first.attrs["sizes"][: first.outputs.index(part)])
    margins = [(0, 0), (0, 0), (0, 0), (before, whole.shape[3] - part.shape[3] - before)]
    program.charge(2 * weights.tensor.size)
    wider = program.constant(np.pad(program.data(weights), margins, constant_values=weights.tensor.zero_point or 0))
    return second.replaced(
        inputs=(whole, wider.described(structs.replace(weights.tensor, shape=wider.shape)), *second.inputs[2:])
    )


def _interleaving(program: Program, first: Operation, second: Operation) -> Operation | None:
    """Shuffling the channels of equal parts that were just joined is stacking the parts."""
    if (first.op, second.op) != ("concatenate", "channel_shuffle") or second.attrs["layout"] != "NHWC":
        return None
    parts = first.operands
    if first.attrs["axis"] % 4 != 3 or len(parts) != second.attrs["groups"] or len({each.shape for each in parts}) > 1:
        return None
    if not same_meaning(first.dst.tensor, second.dst.tensor):
        return None
    return Operation(
        "stack", first.inputs, (second.dst.viewed((*first.src.shape, len(parts))),), {"axis": 4}, first.node
    )


_FUSIONS_ACROSS_RESHAPES = (_activation, _bias, _channel_scaling)
_FUSIONS = (*_FUSIONS_ACROSS_RESHAPES, _padding, _channel_selection, _interleaving)
