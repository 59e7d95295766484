"""Turns dequantize, an operation, quantize into one operation on quantized tensors.

Every quantized node is lowered in that form, be it TFLite's, ONNX's QOperator or ONNX's QDQ. What no quantized
operator computes stays in it, and runs in floats.
"""

import numpy as np
from msgspec import structs

from opmatrix.compiler.lowering.elementwise import CLAMPS
from opmatrix.compiler.operation import FLOATS, Operation, Value, reshaped, same_meaning
from opmatrix.compiler.program import Program
from opmatrix.formats.arrays import NUMPY_TYPES
from opmatrix.reference.numbers import scales
from opmatrix.validation.tensor import Tensor

_LONGEST_CHAIN = 16
# How far making a bias whole may move the output.
_BIAS_ERROR_STEPS = 0.25


def use_quantized_operators(program: Program, as_stated: bool) -> bool:
    """With `as_stated`, a node that is quantized in the file stays so even where we have no such operator.

    Without, it says whether there was such a node.
    """
    rewriter = _Rewriter(program, as_stated)
    operations = program.operations()
    for operation in operations if any(each.op in ("quantize", "dequantize") for each in operations) else ():
        rewriter.visit(operation)
    return rewriter.met_foreign_node


class _Rewriter:
    def __init__(self, program: Program, as_stated: bool) -> None:
        self.program, self._as_stated = program, as_stated
        self.met_foreign_node = False
        # The quantized value that a float one is exactly, by the float one's id.
        self._origins: dict[int, Value] = {}

    def visit(self, operation: Operation) -> None:
        if operation.op == "dequantize":
            self._origins[operation.dst.id] = operation.src
        elif operation.op == "quantize" and not operation.dst.constant:
            self._quantize(operation)
        elif operation.is_a("ranks") and (form := self._on_origins(operation)) and self._acceptable(form, form.node):
            self.program.define(form)
        elif _only_picks(operation) and (form := self._on_origins(operation)):
            self._follow(form)

    def _origin(self, value: Value) -> Value | None:
        origin = self._origins.get(value.id)
        tensor = origin and reshaped(origin.tensor, value.shape)
        return origin.described(tensor) if origin and tensor else None

    def _on_origins(self, operation: Operation) -> Operation | None:
        """The operation on the quantized values that its float inputs stand for, if all do. A bias is left alone."""
        real = operation.inputs[:2] if operation.has_weights else operation.inputs
        inputs = [self._origin(value) if value and value.dtype in FLOATS else value for value in real]
        if None in inputs or inputs == list(real):
            return None
        return operation.replaced(inputs=(*inputs, *operation.inputs[len(real) :]))

    def _follow(self, form: Operation) -> None:
        parts = [value.tensor for value in form.operands if value.tensor.scale]
        if not all(same_meaning(part, parts[0]) for part in parts):
            return
        if tensors := form.replaced(outputs=()).inferred():
            twins = self.program.add(form, tensors)
            self._origins.update({value.id: twin for value, twin in zip(form.outputs, twins, strict=True)})

    def _quantize(self, quantize: Operation) -> None:
        """Looks back through operations that commute with quantizing, for one that can write the quantized result."""
        value, dst, node = quantize.src, quantize.dst, quantize.node
        chain: list[Operation] = []
        while dst.tensor.axis is None and len(chain) < _LONGEST_CHAIN and (producer := self.program.producer(value)):
            if result := self._quantized(value, producer, dst.tensor, node):
                for step in reversed(chain):
                    form = step.replaced(inputs=(result.viewed(step.src.shape), *step.inputs[1:]))
                    result = self.program.add(form, [structs.replace(dst.tensor, shape=step.dst.shape)])[0]
                self.program.alias(dst, result, node)
                return
            if not _commutes(producer):
                return
            chain.append(producer)
            value = producer.src

    def _quantized(self, value: Value, producer: Operation, wanted: Tensor, node: int) -> Value | None:
        origin = self._origin(value)
        if origin and same_meaning(origin.tensor, wanted):
            return origin
        if origin and (producer.op == "dequantize" or len(producer.outputs) > 1):
            form: Operation | None = Operation("quantize", (origin,), (value,), {}, node)
        else:
            form = self._on_origins(producer)
            if form and form.has_weights:
                form = self._with_integer_bias(form, wanted)
        if form is None or len(form.outputs) > 1 or value.constant:
            return None
        dst = self.program.value(structs.replace(wanted, shape=form.dst.shape))
        form = form.replaced(outputs=(dst,))
        if not self._acceptable(form, node):
            return None
        self.program.define(form)
        return dst

    def _with_integer_bias(self, form: Operation, dst: Tensor) -> Operation | None:
        src, weights, *rest = form.operands
        wide = src.dtype == "QSYMM16"
        if wide and weights.dtype == "QASYMM8_SIGNED" and not weights.tensor.zero_point:
            weights = weights.described(Tensor("QSYMM8", weights.shape, weights.tensor.scale))
        if not rest:
            return form.replaced(inputs=(src, weights))
        if not (src.tensor.scale and weights.tensor.scale):
            return None
        bias, unit = rest[0], scales(src.tensor).max() * scales(weights.tensor).ravel()
        if not bias.constant or src.tensor.axis is not None or unit.size not in (1, bias.tensor.size):
            return None
        if origin := self._origin(bias):
            stored = self.program.data(origin).astype(np.float64) - (origin.tensor.zero_point or 0)
            counts = stored * (scales(origin.tensor) / unit)
        else:
            counts = self.program.data(bias).astype(np.float64) / unit
        dtype = NUMPY_TYPES["S64" if wide else "S32"]
        limits = np.iinfo(dtype)
        whole = np.rint(counts).clip(limits.min, np.nextafter(limits.max + 1.0, 0))
        if not (np.abs(counts - whole) * unit <= _BIAS_ERROR_STEPS * scales(dst).max()).all():
            return None
        return form.replaced(inputs=(src, weights, self.program.constant(whole.astype(dtype))))

    def _acceptable(self, form: Operation, node: int) -> bool:
        is_acceptable = (self._as_stated and form.node == node) or bool(form.call())
        self.met_foreign_node |= form.node == node and not is_acceptable
        return is_acceptable


def _only_picks(operation: Operation) -> bool:
    return operation.is_a("movement") or (operation.op == "pool2d" and operation.attrs["kind"] == "max")


def _commutes(operation: Operation) -> bool:
    """Whether quantizing the input gives what quantizing the output does."""
    real = [value for value in operation.operands if value.dtype in FLOATS]
    clamps = operation.attrs.get("function") in CLAMPS
    return len(real) == len(operation.outputs) == 1 and (_only_picks(operation) or clamps)
