"""A file's node as a config in the dialect of its format."""

from collections.abc import Container, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from opmatrix.check.trace import Site, Traced
from opmatrix.formats.arrays import Array
from opmatrix.formats.graph import FileGraph, FileQuantization, FileTensor
from opmatrix.formats.shape_arithmetic import LONGEST
from opmatrix.matrix.dialects.signature import Formal, Signature

_T = TypeVar("_T")
# Longer quantized constants are weights or biases, of which rules read only the range.
_LONGEST_QUANTIZED = 8
# What TFLite reads from an option that names an index's type and was not set. The tensor's own type then counts.
_UNSET_TYPE = "FLOAT32"


def config_of(site: Site, signature: Signature | None, constants: Container[Traced] = ()) -> dict[str, Any]:
    """`constants` are those that the target has made so. Raises ValueError."""
    config: dict[str, Any] = {"op": site.op, "opset": site.node.version, "inputs": {}}
    if signature:
        for section, formals, tensors in (
            (
                "inputs",
                signature.inputs,
                [each and _read(each, each.is_constant or each in constants) for each in site.inputs],
            ),
            ("outputs", signature.outputs, [each and _written(each) for each in site.outputs]),
        ):
            present = by_formal(formals, tensors)
            config[section] = {formal.name: each if formal.variadic else each[0] for formal, each in present}
        unset = {(typing.attribute, _UNSET_TYPE) for typing in signature.typed_by.values()}
        attrs = ((name, _attribute(value)) for name, value in site.node.attrs.items())
        config["attrs"] = {name: value for name, value in attrs if not unset or (name, str(value)) not in unset}
    return config


def by_formal(formals: Sequence[Formal], operands: Sequence[_T | None]) -> Iterator[tuple[Formal, list[_T]]]:
    """Those that are present. A variadic operand takes all that the others leave."""
    rest = len(operands) - len(formals) + 1
    if any(each is not None for each in operands[len(formals) :]) and not any(each.variadic for each in formals):
        raise ValueError(f"it has {len(operands)} operands where the operator takes {len(formals)}")
    start = 0
    for formal in formals:
        end = start + (max(rest, 0) if formal.variadic else 1)
        if present := [each for each in operands[start:end] if each is not None]:
            yield formal, present
        start = end


def _written(traced: Traced) -> dict[str, Any]:
    return _read(traced, False) if traced.tensor.dtype and traced.tensor.form == "dense" else {}


def _read(traced: Traced, is_constant: bool) -> dict[str, Any]:
    if not traced.tensor.dtype:
        return {}
    if is_constant not in traced.stated:
        traced.stated[is_constant] = _described(traced.tensor) | (_constant(traced) if is_constant else {})
    return traced.stated[is_constant]


def _described(tensor: FileTensor) -> dict[str, Any]:
    stated: dict[str, Any] = {"dtype": tensor.dtype, "shape": None}
    if tensor.shape is not None:
        stated["shape"] = [None if axis in tensor.varying else size for axis, size in enumerate(tensor.shape)]
    # A runtime that loads scales without zero points takes the tensor for a plain one.
    if (quantization := tensor.quantization) and quantization.scales.size and quantization.zero_points.size:
        scales, zero_points = quantization.scales.tolist(), quantization.zero_points.tolist()
        per_axis = {"scale": scales, "zero_point": zero_points, "axis": _channel_axis(tensor)}
        stated |= per_axis if len(scales) > 1 else {"scale": scales[0], "zero_point": zero_points[0]}
    return stated


def _constant(traced: Traced) -> dict[str, Any]:
    """Its few values, or else what rules read of integer ones."""
    tensor, stated = traced.tensor, dict[str, Any](constant=True)
    data = tensor.data if traced.is_constant else traced.with_data.data
    if data is None or data.dtype.kind not in "biuf":
        return stated
    quantization = tensor.quantization if tensor.quantization and tensor.quantization.scales.size else None
    if data.size <= (_LONGEST_QUANTIZED if quantization else LONGEST):
        return stated | {"data": data.ravel().tolist()} if np.isfinite(data).all() else stated
    if data.dtype.kind in "iu":
        stated |= {"least": int(data.min()), "greatest": int(data.max())}
        stated |= _channel_sum(data, quantization, _channel_axis(tensor)) if quantization else {}
    return stated


def _channel_axis(tensor: FileTensor) -> int:
    """Early converters gave a bias the axis of its weights."""
    quantization = tensor.quantization
    return quantization.axis if quantization and quantization.scales.size > 1 and len(tensor.shape or ()) > 1 else 0


def _channel_sum(data: Array, quantization: FileQuantization, axis: int) -> dict[str, float]:
    zero_points = quantization.zero_points
    if not 0 <= axis < data.ndim or zero_points.size not in (1, data.shape[axis]):
        return {}
    channels = data.swapaxes(0, axis).reshape(data.shape[axis], -1)
    steps = channels - zero_points.astype(np.int32 if data.itemsize <= 2 else np.float64)[:, None]
    return {"channel_sum": float(np.abs(steps, out=steps).sum(axis=1).max())}


def _attribute(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return {"dtype": "string" if value.dtype == object else value.dtype.name, "shape": list(value.shape)}
    return value if isinstance(value, int | float | str | list) and not isinstance(value, FileGraph) else {}
