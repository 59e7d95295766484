"""A config in the tflite dialect as a model of one node. Needs only `tflite` and NumPy."""

from collections.abc import Iterator, Mapping, Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from opmatrix.formats.errors import ModelError
from opmatrix.formats.graph import FileGraph, FileModel, FileNode, FileQuantization, FileTensor
from opmatrix.formats.tflite_writer import write_tflite
from opmatrix.matrix.dialects.signature import Formal
from opmatrix.matrix.dialects.tflite_tables import accessors, first_version, operands, options_table
from opmatrix.matrix.dtypes import DataType, type_named

Config = Mapping[str, Any]
Operand = Mapping[str, Any]

_OPEN_SIZE = 2
# Made-up weights stay small, since runtimes limit their sums.
_STEPS = np.array([1, 4, 7, 3, 6, 2, 5], np.int8)
# The options that repeat an operand's type.
_TYPE_OPTIONS = {"output_type": "output", "out_type": "output", "idx_out_type": "idx"}


class OneNode(NamedTuple):
    """`feeds` has a value for each input of the model. Tensors go by their operands' names, as in `inputs.0`."""

    content: bytes
    feeds: dict[str, NDArray[Any]]
    graph: FileGraph


def one_node_model(config: Config, fill: int = 1) -> OneNode:
    """Plain integers without data are all `fill`: 1 is safe to divide by, and 0 to index with. Raises ModelError.

    An output has the first input's type unless the config states one. A size that is left open varies in the file,
    and a scale of 0 stands for no quantization.
    """
    op = config["op"]
    if op not in operands():
        raise ModelError(f"TFLite has no builtin operator {op}")
    takes, gives = operands()[op]
    required: dict[str, Any] = {x.name: [{}] if x.variadic else {} for x in gives if not x.optional}
    inputs = list(_placed(takes, config.get("inputs") or {}))
    outputs = list(_placed(gives, required | dict(config.get("outputs") or {})))
    attrs = {name: value for name, value in (config.get("attrs") or {}).items() if value is not None}
    usual = next((each["dtype"] for name, each in inputs if name), "float32")
    tensors, feeds = {}, {}
    for name, operand in (each for each in inputs if each[0]):
        tensors[name] = tensor = _tensor(operand)
        if operand.get("constant"):
            tensors[name] = tensor._replace(data=values_of(name, tensor, operand, fill))
        elif name.endswith("state"):
            tensors[name] = tensor._replace(form="variable")
        else:
            feeds[name] = values_of(name, tensor, operand, fill)
    tensors |= {name: _tensor({**each, "dtype": each.get("dtype") or usual}) for name, each in outputs if name}
    for option in _TYPE_OPTIONS.keys() & accessors(options_table(op) or object):
        attrs[option] = tensors[_TYPE_OPTIONS[option]].dtype
    if (kind := options_table(op)) and not attrs:
        attrs = dict.fromkeys(accessors(kind))
    read, written = (tuple(name for name, _ in side) for side in (inputs, outputs))
    node = FileNode(op, op, "", config.get("opset") or first_version(op), read, written, attrs, None)
    graph = FileGraph("", [node], tensors, list(feeds), list(filter(None, written)))
    return OneNode(write_tflite(FileModel("tflite", b"", [graph], {})), feeds, graph)


def values_of(name: str, tensor: FileTensor, operand: Operand, fill: int) -> NDArray[Any]:
    """The operand's data, or else made-up values: above zero, and unlike each other where that does no harm."""
    dtype, shape = _data_type(tensor.dtype), [int(size or 0) for size in tensor.shape or ()]
    count, quantization = prod(shape), tensor.quantization
    steps = np.tile(_STEPS, count // _STEPS.size + 1)[:count]
    if operand.get("data") is not None:
        values = np.asarray(operand["data"])
        if values.size != count:
            raise ModelError(f"{name} has {values.size} values for the shape {shape}")
    elif quantization and quantization.scales.size and dtype.is_integer:
        values = np.clip(steps + quantization.zero_points[0].astype(np.int64), dtype.lowest, dtype.highest)
    else:
        values = steps / np.float32(8) if dtype.is_float else np.full(count, fill)
    if operand.get("data") is None and operand.get("least") is not None and count:
        values = np.clip(values, operand["least"], operand.get("greatest"))
        values[0], values[-1] = operand["least"], operand.get("greatest", values[-1])
    return _stored(values.reshape(shape), dtype)


def _stored(values: NDArray[Any], dtype: DataType) -> NDArray[Any]:
    """The bits of a float that NumPy lacks. Those of 8 bits are not converted, as no verdict depends on them."""
    if dtype.encoding == "bfloat":
        return np.asarray(values.astype(np.float32).view(np.uint32) >> 16, np.uint16)
    if dtype.encoding == "string":
        return values.astype(bytes)
    return values.astype(np.int8 if dtype.bits < 8 or dtype.form else dtype.storage)


def _placed(formals: Sequence[Formal], given: Mapping[str, Any]) -> Iterator[tuple[str, Operand]]:
    """Each operand in the node's order. An absent one has the empty name.

    As converters do, a lone one at the end is left out, unless it is a bias.
    """
    if stray := [name for name in given.keys() - {each.name for each in formals} if given[name] is not None]:
        raise ModelError(f"the operator has no operand {stray[0]}")
    for at, formal in enumerate(formals):
        operand = given.get(formal.name)
        if isinstance(operand, list):
            yield from ((f"{formal.name}.{place}", each) for place, each in enumerate(operand))
        elif operand is not None:
            yield formal.name, operand
        elif not formal.optional:
            raise ModelError(f"the operand {formal.name} is missing")
        elif at < len(formals) - 1 or formal.name == "bias" or (at and formals[at - 1].optional):
            yield "", {}


def _tensor(operand: Operand) -> FileTensor:
    sizes, quantization = operand.get("shape") or (), None
    if operand.get("scale"):
        scales, zero_points = np.atleast_1d(operand["scale"]), np.atleast_1d(operand.get("zero_point") or 0)
        zero_points = np.resize(zero_points, scales.shape) if zero_points.size == 1 else zero_points
        quantization = FileQuantization(scales, zero_points, operand.get("axis") or 0, False)
    varying = tuple(at for at, size in enumerate(sizes) if not isinstance(size, int))
    shape = tuple(_OPEN_SIZE if at in varying else size for at, size in enumerate(sizes))
    return FileTensor(_data_type(operand["dtype"]).storage, shape, None, "dense", quantization, varying)


def _data_type(name: str) -> DataType:
    if not (dtype := type_named(name)):
        raise ModelError(f"TFLite has no type {name}")
    return dtype
