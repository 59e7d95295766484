"""Where the probing of a TFLite operator starts, and what makes a config a valid node."""

from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from itertools import product
from math import prod
from typing import Any

import numpy as np
import yaml

from opmatrix.matrix.dialects.tflite_tables import operands
from opmatrix.matrix.dtypes import type_named
from opmatrix.matrix.model import Operator
from opmatrix.probe.knobs import Config, tensors_of
from opmatrix.probe.sources.tflite_quantization import with_quantization
from opmatrix.probe.sources.tflite_shapes import output_shapes

MOST_ELEMENTS = 1 << 16
# Past these, a case takes so long that it looks like a hang, or has too many sizes to vary.
_MOST_WORK, _MOST_INPUTS = 1 << 24, 48
# Operands with items for each axis of the input, and the items of an axis that they leave as it is.
_PER_AXIS = {
    "MIRROR_PAD": {"paddings": [0, 0]},
    "PAD": {"paddings": [0, 0]},
    "PADV2": {"paddings": [0, 0]},
    "SLICE": {"begin": [0], "size": [-1]},
    "STRIDED_SLICE": {"begin": [0], "end": [1], "strides": [1]},
    "TILE": {"multiples": [1]},
    "DILATE": {"dilations": [1]},
    "DYNAMIC_UPDATE_SLICE": {"start_indices": [0]},
    "REDUCE_WINDOW": {"window_shape": [1], "window_strides": [1], "window_dilations": [1]},
}
_WEIGHTS = ("filter", "input2", "bias")
_WEIGHT_TYPES = {"float32", "float16", "int8", "uint8", "int16", "int32", "int64", "int4", "int2"}
_PRODUCTS = ("BATCH_MATMUL", "CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV")
_WIDENED = {("int8", "int16"), ("uint8", "int16"), ("int8", "int32"), ("int16", "int32"), ("int16", "int8")}
# The types of input and output, where they may differ.
_TYPE_CHANGES = {
    **dict.fromkeys((*_PRODUCTS, "ADD", "MUL", "SUB", "SOFTMAX"), _WIDENED),
    "EMBEDDING_LOOKUP": set(product(("int8", "uint8", "int4", "int2"), ("float32", "float16"))),
}
# Other integer outputs have one type.
_CHOOSE_INDEX_TYPE = ("ARG_MAX", "ARG_MIN", "SHAPE", "TOPK_V2", "UNIQUE")
_CONVERSIONS = ("CAST", "QUANTIZE")
_POSITIONS = ("indices", "lookup", "condition")
# Options that repeat what the tensors say, or that only an old layout of the weights needs.
_LEFT_AT_DEFAULT = {"in_data_type": "FLOAT32", "out_data_type": "FLOAT32", "quantized_bias_type": "FLOAT32"}
_LEFT_AT_DEFAULT["weights_format"] = "DEFAULT"


def starts(operator: Operator) -> Iterator[Config]:
    """They state every option that is a number or a truth value, since only those are varied."""
    numbers = {x.name: x.default for x in operator.attrs.values() if isinstance(x.default, int | float)}
    for written in _starts().get(operator.name, ()):
        attrs = {name: value for name, value in written.items() if name in operator.attrs}
        yield _start(operator.name, written) | {"attrs": numbers | attrs}


def completed(config: Config) -> Config | None:
    """With its outputs' shapes, its quantization, and the operands and options that follow from the others."""
    tensors = [each for _, each in tensors_of(config, "inputs")]
    if any(config["attrs"].get(name, usual) != usual for name, usual in _LEFT_AT_DEFAULT.items()):
        return None
    # A runtime may fold such a node, and its answer would say nothing of the operator.
    is_folded = all(each.get("constant") for each in tensors) and not all("data" in each for each in tensors)
    if is_folded or len(tensors) > _MOST_INPUTS or not all(map(_is_sound, tensors)) or not _is_well_typed(config):
        return None
    config = config | {"inputs": config["inputs"] | _fitted_inputs(config)}
    if (shapes := output_shapes(config)) is None:
        return None
    config = _with_outputs(config, shapes)
    if not all(_is_sound(each) for _, each in tensors_of(config, "outputs")) or _work(config) > _MOST_WORK:
        return None
    return with_quantization(_with_derived(config))


def _is_well_typed(config: Config) -> bool:
    """The format allows any type for any tensor, and kernels that do not check theirs read one type as another."""
    op, inputs, outputs = config["op"], set[str](), set[str]()
    if any(name.endswith("state") for name in config["inputs"]):
        return _is_recurrence_well_typed(config)
    for (section, name, *_), tensor in tensors_of(config):
        dtype, own = tensor["dtype"], _own_types(op).get(name)
        if op in _PRODUCTS and name in _WEIGHTS:
            is_allowed = dtype in _WEIGHT_TYPES
        elif own and op not in _CONVERSIONS:
            is_index = own == "int32" and (section == "inputs" or op in _CHOOSE_INDEX_TYPE)
            is_allowed = dtype in (("int32", "int64") if is_index else (own,))
        else:
            is_allowed = dtype not in ("resource", "variant")
            (inputs if section == "inputs" else outputs).add(dtype)
        if not is_allowed:
            return False
    is_change = len(inputs) == len(outputs) == 1 and (*inputs, *outputs) in _TYPE_CHANGES.get(op, ())
    return op in _CONVERSIONS or len(inputs | outputs) < 2 or is_change


def _is_recurrence_well_typed(config: Config) -> bool:
    """All weights have one type, and so has the rest. Those of integers need tensors that are no operands."""
    if any(x.get("constant") for name, x in config["inputs"].items() if name.endswith("state")):
        return False
    weights, rest = (
        {x["dtype"] for path, x in tensors_of(config) if ("weights" in path[1]) == is_so} for is_so in (1, 0)
    )
    return len(weights) == len(rest) == 1 and "float" in rest.pop()


@cache
def _own_types(op: str) -> dict[str, str]:
    """The type of each operand that has one of its own in the first start. The others hold values."""
    start = _start(op, _starts()[op][0])
    tensors = {path[1]: tensor for path, tensor in tensors_of(start)}
    if op in ("RANGE", "BROADCAST_ARGS"):
        return {}
    values = (x for name, x in tensors.items() if "data" not in x and (name not in _POSITIONS or op == "WHERE"))
    usual = next(values)["dtype"]
    return {name: x["dtype"] for name, x in tensors.items() if x["dtype"] != usual or "data" in x}


def _is_sound(tensor: dict[str, Any]) -> bool:
    """It is not empty, and its type holds its data."""
    dtype, data = type_named(tensor["dtype"]), tensor.get("data") or [0]
    fits = dtype and (not dtype.is_integer or dtype.lowest <= min(data) <= max(data) <= dtype.highest)
    return bool(fits) and all(size > 0 for size in tensor["shape"])


def _work(config: Config) -> int:
    attrs, weights = config["attrs"], config["inputs"].get("filter", {"shape": []})["shape"]
    window = attrs.get("filter_height", 1) * attrs.get("filter_width", 1) * prod(weights[1:])
    return int(window * prod(next(tensors_of(config, "outputs"))[1]["shape"]))


def _fitted_inputs(config: Config) -> dict[str, Any]:
    """Those that a change of the input's shape has left behind."""
    op, inputs, fitted = config["op"], config["inputs"], dict[str, Any]()
    shape = inputs.get("input", {}).get("shape", [])
    for name, neutral in _PER_AXIS.get(op, {}).items() if shape else ():
        data = (neutral * len(shape) + inputs[name]["data"])[-len(neutral) * len(shape) :]
        fitted[name] = inputs[name] | {"shape": [len(shape), *inputs[name]["shape"][1:]], "data": data}
    if op == "TRANSPOSE" and shape and len(perm := inputs["perm"]["data"]) != len(shape):
        moved = [each + len(shape) - len(perm) for each in perm]
        fitted["perm"] = _holding(inputs["perm"], [*range(min(moved)), *(each for each in moved if each >= 0)])
    if op == "RESHAPE" and min(sizes := inputs.get("shape", {}).get("data", [0])) > 0 and not output_shapes(config):
        fitted["shape"] = _holding(inputs["shape"], [prod(shape) // prod(sizes[1:]), *sizes[1:]])
        if prod(fitted["shape"]["data"]) != prod(shape):
            fitted["shape"] = _holding(inputs["shape"], [1] * (len(sizes) - 1) + [prod(shape)])
    if len(shape) > 1 and (state := next((name for name in inputs if name.endswith("state")), None)):
        batch = shape[len(shape) == 3 and config["attrs"].get("time_major", False)]
        sizes = _recurrent_shapes(op, (inputs[state]["shape"] or [1])[-1], batch, shape[-1])
        fitted = {name: inputs[name] | {"shape": sizes[name]} for name in inputs if name != "input"}
    return fitted


def _with_outputs(config: Config, shapes: tuple[Any, ...]) -> Config:
    outputs: dict[str, Any] = {}
    for formal, shape in zip(operands()[config["op"]][1], shapes, strict=False):
        stated = config["outputs"].get(formal.name) or next(iter(config["outputs"].values()))
        if formal.variadic:
            outputs[formal.name] = [stated[min(at, len(stated) - 1)] | {"shape": x} for at, x in enumerate(shape)]
        else:
            outputs[formal.name] = stated | {"shape": shape}
    return config | {"outputs": outputs}


def _with_derived(config: Config) -> Config:
    op, inputs, outputs, attrs = config["op"], config["inputs"], config["outputs"], dict(config["attrs"])
    attrs |= {name: len(outputs["outputs"]) for name in ("num", "num_splits") if name in attrs}
    if op == "PACK":
        attrs["values_count"] = len(inputs["inputs"])
    elif op == "DEPTHWISE_CONV_2D":
        attrs["depth_multiplier"] = inputs["filter"]["shape"][3] // inputs["input"]["shape"][3]
    elif op in ("TRANSPOSE_CONV", "CONV_3D_TRANSPOSE"):
        inputs = inputs | {"output_shape": _holding(inputs["output_shape"], outputs["output"]["shape"])}
    return config | {"inputs": inputs, "attrs": attrs}


def _holding(tensor: dict[str, Any], data: list[int]) -> dict[str, Any]:
    return tensor | {"shape": [len(data)], "data": data}


def _start(op: str, written: dict[str, Any]) -> Config:
    takes, gives = operands()[op]
    if "units" in written:
        written = _recurrent_operands(op, written["units"]) | written
    inputs: dict[str, Any] = {
        x.name: [*map(_tensor, written[x.name])] if x.variadic else _tensor(written[x.name])
        for x in takes
        if x.name in written
    }
    dtypes = (each["dtype"] for _, each in tensors_of({"inputs": inputs}) if "data" not in each)
    usual = {"dtype": next(dtypes, "float32")}
    outputs = {x.name: [usual] if x.variadic else written.get(x.name, usual) for x in gives}
    return {"op": op, "inputs": inputs, "outputs": outputs}


def _recurrent_shapes(op: str, units: int, batch: int, depth: int) -> dict[str, list[int]]:
    """By the operands' names. SVDF has rank 1, and remembers one step."""

    def shape(name: str) -> list[int]:
        if name.endswith("state"):
            return [batch, units]
        if "bias" in name or "cell_to" in name or "norm" in name:
            return [units]
        return [units, 1 if name == "weights_time" else units if "recurrent" in name or "proj" in name else depth]

    return {each.name: shape(each.name) for each in operands()[op][0]}


def _recurrent_operands(op: str, units: int) -> dict[str, Any]:
    """Without peepholes, projections, layer norms and auxiliary inputs."""
    shapes = _recurrent_shapes(op, units, 1, 1).items()
    plain = {name: x for name, x in shapes if not any(part in name for part in ("cell_to", "proj", "norm", "aux"))}
    return {name: shape if name.endswith("state") else {"weights": shape} for name, shape in plain.items()}


def _tensor(written: Any) -> dict[str, Any]:
    tensor: dict[str, Any] = {"dtype": "float32"} | ({"shape": written} if isinstance(written, list) else written)
    if "weights" in tensor:
        tensor |= {"shape": tensor.pop("weights"), "constant": True}
    if "data" in tensor:
        values = np.asarray(tensor["data"])
        dtype = written.get("dtype", "int32" if values.dtype.kind == "i" else "float32")
        tensor |= {"dtype": dtype, "shape": list(values.shape), "constant": True, "data": values.ravel().tolist()}
    return tensor


@cache
def _starts() -> dict[str, Any]:
    table = yaml.load((files(__package__) / "tflite_starts.yaml").read_text("utf-8"), yaml.CSafeLoader)
    return {op: listed for ops, listed in table.items() for op in ops.split()}
