"""Moves NCHW operations to NHWC, in which convolutions are fastest, and takes their neighbours along."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from opmatrix.models.operation import WEIGHTED, Operation, Value, permuted, reshaped, same_meaning
from opmatrix.models.program import Program
from opmatrix.validation.validator import Validator

_TO_NHWC = (0, 2, 3, 1)
_TO_NCHW = (0, 3, 1, 2)
_ELEMENTWISE = (
    "add", "sub", "mul", "div", "max", "min", "squared_diff", "pow", "compare", "logical_and", "logical_or",
    "logical_not", "rsqrt", "exp", "neg", "sin", "log", "abs", "round", "floor", "activation", "prelu", "select",
    "cast", "quantize", "dequantize",
)  # fmt: skip
_ALONG_AXES = ("concatenate", "split", "softmax", "log_softmax", "l2_normalize", "reduce", "reduce_mean")
_PER_AXIS = {"pad": ("padding",), "tile": ("multiples",), "strided_slice": ("starts", "ends", "strides")}


def use_channels_last(program: Program, roots: Sequence[Value], validator: Validator) -> None:
    """Each moved operation writes an NHWC twin. Its old output becomes a permute of that, run only if it is read."""
    mover = _Mover(program, validator)
    for operation in program.needed(roots):
        mover.visit(operation)


class _Mover:
    def __init__(self, program: Program, validator: Validator) -> None:
        self._program, self._validator = program, validator
        # By the id and the NCHW shape of the view that they are the twin of.
        self._twins: dict[tuple[int, tuple[int, ...]], Value] = {}
        self._moved: dict[int, Value] = {}

    def visit(self, operation: Operation) -> None:
        operation = self._as_channel_shuffle(operation) or operation
        if _leaves_nhwc(operation):
            self._pair(operation.dst, operation.src)
        elif operation.attrs.get("layout") == "NCHW":
            # Padding goes along, so that it can fuse even at the model's input.
            before = self._program.producer(operation.src)
            if before and before.op == "pad" and before.dst == operation.src and not operation.src.constant:
                self._move(before, 1, _moved_attrs(before) or {})
            images = 2 if operation.op in WEIGHTED else 1
            self._move(operation, images, {"layout": "NHWC"})
        elif (
            any(self._is_moved(value) for value in operation.operands)
            and (attrs := _moved_attrs(operation)) is not None
        ):
            self._move(operation, len(operation.inputs), attrs)

    def _is_moved(self, value: Value) -> bool:
        return value.id in self._moved and self._moved[value.id].shape == value.shape

    def _as_channel_shuffle(self, operation: Operation) -> Operation | None:
        """Recognises a permute that swaps the two halves of a split channel axis."""
        image = self._moved.get(operation.src.id)
        if not image or operation.op != "permute" or list(operation.attrs["perm"]) != [0, 2, 1, 3, 4]:
            return None
        batch, groups, _, *size = operation.src.shape
        if (batch, *size) != (image.shape[0], *image.shape[2:]):
            return None
        src, dst = operation.src.viewed(image.shape), operation.dst.viewed(image.shape)
        return Operation("channel_shuffle", (src,), (dst,), {"layout": "NCHW", "groups": groups}, operation.node)

    def _move(self, operation: Operation, images: int, attrs: dict[str, Any]) -> None:
        program, node = self._program, operation.node
        if any(value.tensor.axis is not None and not value.constant for value in (*operation.operands, operation.dst)):
            return
        inputs = (*(self._twin(value, node) for value in operation.operands[:images]), *operation.inputs[images:])
        if operation.op == "depthwise_conv2d" and (weights := inputs[1]):
            inputs = (inputs[0], _without_batch(weights), *inputs[2:])
        # A reduction that drops height and width leaves the same bytes in either layout.
        twins = tuple(
            program.value(permuted(dst.tensor, _TO_NHWC)) if dst.rank == 4 else dst for dst in operation.outputs
        )
        moved = replace(operation, inputs=inputs, outputs=twins, attrs={**operation.attrs, **attrs})
        if not moved.inferred(self._validator):
            return
        program.define(moved)
        for dst, twin in zip(operation.outputs, twins, strict=True):
            if twin is not dst:
                program.define(Operation("permute", (twin,), (dst,), {"perm": _TO_NCHW}, node))
                self._pair(dst, twin)

    def _pair(self, value: Value, twin: Value) -> None:
        self._twins[value.id, value.shape], self._moved[value.id] = twin, value

    def _twin(self, value: Value, node: int) -> Value:
        shape = (1,) * (4 - value.rank) + value.shape
        image = value.described(reshaped(value.tensor, shape) or value.tensor)
        tensor = permuted(image.tensor, _TO_NHWC)
        if (value.id, shape) not in self._twins:
            self._twins[value.id, shape] = self._program.derive("permute", image, tensor, node, perm=_TO_NHWC)
        return self._twins[value.id, shape].described(tensor)


def _leaves_nhwc(operation: Operation) -> bool:
    return tuple(operation.attrs.get("perm", ())) == _TO_NCHW and same_meaning(
        operation.src.tensor, operation.dst.tensor
    )


def _without_batch(weights: Value) -> Value:
    return weights.described(reshaped(weights.tensor, weights.shape[1:]) or weights.tensor)


def _moved_attrs(operation: Operation) -> dict[str, Any] | None:
    """The attributes that change for an operation with no layout of its own, or None if it cannot move."""
    op, attrs = operation.op, operation.attrs
    if max(value.rank for value in operation.operands) != 4:
        return None
    if op in _ELEMENTWISE:
        return {}
    if op in _PER_AXIS:
        return {name: [attrs[name][axis] for axis in _TO_NHWC] for name in _PER_AXIS[op]}
    if op not in _ALONG_AXES:
        return None
    axes = [axis % 4 for axis in attrs.get("axes") or [attrs["axis"]]]
    if not attrs.get("keep_dims", True) and sorted(axes) != [2, 3]:
        return None
    return {"axes": [_TO_NCHW[axis] for axis in axes]} if "axes" in attrs else {"axis": _TO_NCHW[axes[0]]}
