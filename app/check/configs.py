"""A file's node as a config in the dialect of its format."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from opmatrix.formats.graph import FileGraph, FileNode, FileTensor
from opmatrix.matrix.dialects.signature import Formal, Signature

# Longer constants are weights, and decide no shape.
_LONGEST_DATA = 256


class Known(NamedTuple):
    """What is known of a tensor: for inference, and as a config states it."""

    tensor: FileTensor
    stated: Mapping[str, Any]

    @property
    def is_constant(self) -> bool:
        return "constant" in self.stated


def known(tensor: FileTensor, is_folded: bool = False) -> Known:
    stated = _described(tensor)
    if is_folded or tensor.data is not None or tensor.form == "external":
        stated["constant"] = True
    data = tensor.data
    if data is not None and data.dtype.kind in "biuf":
        if data.size <= _LONGEST_DATA and np.isfinite(data).all():
            return Known(tensor, stated | {"data": data.ravel().tolist()})
        if data.dtype.kind in "iu":
            stated |= {"least": int(data.min()), "greatest": int(data.max())}
    return Known(tensor._replace(data=None), stated)


def config_of(
    node: FileNode, signature: Signature, inputs: Mapping[str, Known], outputs: Mapping[str, FileTensor]
) -> dict[str, Any]:
    """`outputs` are those of which something is known. Raises ValueError."""
    written = {name: _described(each) for name, each in outputs.items() if each.dtype and each.form == "dense"}
    return {
        "op": node.full_op,
        "opset": node.version,
        "inputs": dict(_operands(signature.inputs, node.inputs, {name: x.stated for name, x in inputs.items()})),
        "attrs": {name: _attribute(value) for name, value in node.attrs.items()},
        "outputs": dict(_operands(signature.outputs, node.outputs, written)),
    }


def names_by_formal(formals: Sequence[Formal], names: Sequence[str]) -> Iterator[tuple[Formal, Sequence[str]]]:
    """Those that are present. A variadic operand takes all that the others leave."""
    rest = len(names) - len(formals) + 1
    if any(names[len(formals) :]) and not any(each.variadic for each in formals):
        raise ValueError(f"it has {len(names)} operands where the operator takes {len(formals)}")
    start = 0
    for formal in formals:
        end = start + (max(rest, 0) if formal.variadic else 1)
        if present := [name for name in names[start:end] if name]:
            yield formal, present
        start = end


def _described(tensor: FileTensor) -> dict[str, Any]:
    stated: dict[str, Any] = {"dtype": tensor.dtype, "shape": None}
    if tensor.shape is not None:
        stated["shape"] = [None if axis in tensor.varying else size for axis, size in enumerate(tensor.shape)]
    if (quantization := tensor.quantization) and quantization.scales.size:
        scales, zero_points = quantization.scales.tolist(), quantization.zero_points.tolist() or [0]
        per_axis = {"scale": scales, "zero_point": zero_points, "axis": quantization.axis}
        stated |= per_axis if len(scales) > 1 else {"scale": scales[0], "zero_point": zero_points[0]}
    return stated


def _operands(formals: Sequence[Formal], names: Sequence[str], stated: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for formal, present in names_by_formal(formals, names):
        tensors = [stated.get(name, {}) for name in present]
        yield formal.name, tensors if formal.variadic else tensors[0]


def _attribute(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return {"dtype": "string" if value.dtype == object else value.dtype.name, "shape": list(value.shape)}
    return value if isinstance(value, int | float | str | list) and not isinstance(value, FileGraph) else {}
