"""Moves NCHW operations to NHWC, in which convolutions are fastest, and takes their neighbours along."""

from collections.abc import Sequence
from typing import Any

from opmatrix.compiler.operation import ALIAS, Operation, Value, permuted, reshaped, same_meaning
from opmatrix.compiler.program import Program

_TO_NHWC = (0, 2, 3, 1)
_TO_NCHW = (0, 3, 1, 2)


def use_channels_last(program: Program, roots: Sequence[Value]) -> None:
    """Each moved operation writes an NHWC twin. Its old output becomes a permute of that, run only if it is read."""
    mover = _Mover(program)
    for operation in program.needed(roots):
        mover.visit(operation)


class _Mover:
    def __init__(self, program: Program) -> None:
        self._program = program
        # By the id and the NCHW shape of the view that they are the twin of.
        self._twins: dict[tuple[int, tuple[int, ...]], Value] = {}
        self._moved: dict[int, Value] = {}

    def visit(self, operation: Operation) -> None:
        operation = self._as_channel_shuffle(operation) or self._on_whole_image(operation) or operation
        src, dst = operation.src.tensor, operation.dst.tensor
        if tuple(operation.attrs.get("perm", ())) == _TO_NCHW and same_meaning(src, dst):
            self._pair(operation.dst, operation.src)
        elif operation.attrs.get("layout") == "NCHW":
            # Padding goes along, so that it can fuse even at the model's input.
            before = self._program.producer(operation.src)
            if before and before.op == "pad" and before.dst == operation.src and not operation.src.constant:
                self._move(before, 1, _moved_attrs(before) or {})
            images = 2 if operation.has_weights else 1
            self._move(operation, images, {"layout": "NHWC"})
        elif self._moved and self._reads_moved(operation) and (attrs := _moved_attrs(operation)) is not None:
            self._move(operation, len(operation.inputs), attrs)

    def _reads_moved(self, operation: Operation) -> bool:
        return any(each.id in self._moved and self._moved[each.id].shape == each.shape for each in operation.operands)

    def _on_whole_image(self, operation: Operation) -> Operation | None:
        """A function of each element is the same in any shape, so it may have that of an image that was reshaped."""
        image = self._moved.get(operation.src.id)
        if not image or image.shape == operation.src.shape or not operation.is_a("elementwise"):
            return None
        if len(operation.inputs) > 1 or operation.src.tensor.axis is not None or operation.dst.tensor.axis is not None:
            return None
        return operation.replaced((operation.src.viewed(image.shape),), (operation.dst.viewed(image.shape),))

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
        if operation.has_weights and (weights := inputs[1]) and operation.operands[1].rank == 3:
            planes = weights.described(reshaped(weights.tensor, weights.shape[1:]) or weights.tensor)
            inputs = (inputs[0], planes, *inputs[2:])
        # A reduction that drops height and width leaves the same bytes in either layout.
        twins = [program.value(permuted(dst.tensor, _TO_NHWC)) if dst.rank == 4 else dst for dst in operation.outputs]
        moved = operation.replaced(inputs, tuple(twins), {**operation.attrs, **attrs})
        if not moved.call():
            return
        program.define(moved)
        for dst, twin in zip(operation.outputs, twins, strict=True):
            if twin is not dst:
                program.define(Operation("permute", (twin,), (dst,), {"perm": _TO_NCHW}, node))
                self._pair(dst, twin)

    def _pair(self, value: Value, twin: Value) -> None:
        self._twins[value.id, value.shape], self._moved[value.id] = twin, value

    def _twin(self, value: Value, node: int) -> Value:
        image, shape = value, value.shape
        if len(shape) < 4:
            shape = (1,) * (4 - len(shape)) + shape
            image = value.described(reshaped(value.tensor, shape) or value.tensor)
        tensor = permuted(image.tensor, _TO_NHWC)
        if (value.id, shape) not in self._twins:
            permute = Operation("permute", (image,), (), {"perm": _TO_NHWC}, node)
            (self._twins[value.id, shape],) = self._program.add(permute, [tensor])
        return self._twins[value.id, shape].described(tensor)


def _moved_attrs(operation: Operation) -> dict[str, Any] | None:
    """The attributes that change for an operation with no layout of its own, or None if it cannot move."""
    if operation.op == ALIAS or max(value.rank for value in operation.operands) != 4:
        return None
    if operation.is_a("elementwise"):
        return {}
    attrs, roles = operation.attrs, {name: each.role for name, each in operation.operator.attrs.items()}
    if per_axis := [name for name, role in roles.items() if role == "per_axis"]:
        return {name: [attrs[name][axis] for axis in _TO_NHWC] for name in per_axis}
    name = next((name for name, role in roles.items() if role == "axis"), None)
    if name is None:
        return None
    is_one = isinstance(attrs[name], int)
    axes = [_TO_NCHW[axis] for axis in ([attrs[name]] if is_one else attrs[name])]
    if operation.dst.rank != 4 and sorted(axes) != [1, 2]:
        return None
    return {name: axes[0] if is_one else axes}
