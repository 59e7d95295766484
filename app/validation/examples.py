"""A small working config for an operator, from the shapes in its `example`."""

from math import prod
from typing import Any

from opmatrix.matrix.dtypes import DataType
from opmatrix.matrix.model import Matrix, Operator, Types

_SCALE = 0.5


def example_config(
    matrix: Matrix, operator: Operator, target: str, types: Types | None = None
) -> dict[str, Any] | None:
    """The example with data, in the given row or else the target's first. None if the operator has no example."""
    if operator.example is None or not operator.rows.get(target):
        return None
    row = dict(zip(operator.columns, types or operator.rows[target][0].types, strict=True))
    stated = {
        name: {"scale": scale, "zero_point": zero_point}
        for name, (scale, zero_point) in operator.example.quantization.items()
    }
    inputs: dict[str, Any] = {}
    for operand in operator.inputs:
        shape, name = operator.example.shapes.get(operand.name), row[operand.name]
        if shape is not None and name is not None:
            shapes = shape if operand.variadic else [shape]
            tensors = [_tensor(matrix.data_types[name], each) | stated.get(name, {}) for each in shapes]
            inputs[operand.name] = tensors if operand.variadic else tensors[0]
    outputs: dict[str, Any] = {}
    for output in operator.outputs:
        if (name := row[output.name]) and not output.variadic:
            dtype = matrix.data_types[name]
            scaled = dtype.quantization in ("asymmetric", "symmetric")
            outputs[output.name] = {"dtype": dtype.name} | (stated.get(name, {"scale": _SCALE}) if scaled else {})
    attrs = dict(operator.example.attrs)
    return {"op": operator.name, "target": target, "inputs": inputs, "outputs": outputs, "attrs": attrs}


def _tensor(dtype: DataType, shape: list[int]) -> dict[str, Any]:
    tensor: dict[str, Any] = {"dtype": dtype.name, "shape": shape}
    if dtype.quantization == "per_channel":
        tensor |= {"scale": [_SCALE] * shape[0], "axis": 0}
    elif dtype.is_quantized:
        tensor["scale"] = _SCALE
    if not (dtype.is_float or dtype.is_integer):
        return tensor
    # Positive reals suit every function, and small whole numbers also serve as indices and conditions.
    return tensor | {"data": [index % 6 + 1.0 if dtype.is_float else index % 3 for index in range(prod(shape))]}
