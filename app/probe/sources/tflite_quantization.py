"""Gives a TFLite node's tensors the quantization that a converter would, where a case does not choose another."""

from typing import Any

from opmatrix.matrix.dialects.tflite_tables import FIXED_QUANTIZATION
from opmatrix.matrix.dtypes import type_named
from opmatrix.probe.knobs import Config, tensors_of, with_item

_QUANTIZED = ("int8", "uint8", "int16", "int4", "uint4", "int2")
_FIELDS = ("scale", "zero_point", "axis")
_RANGE = ("least", "greatest")
_USUAL = 0.05, 0
# Beyond these a scale is no model's, and only shows where a library's arithmetic overflows.
_LEAST_SCALE, _GREATEST_SCALE = 1e-7, 1e3
_CELL_STATE = {"int16": (1 / 2048, 0)}
_ON_PLAIN_INTEGERS = ("BITCAST", "BITWISE_XOR", "CAST", "FLOOR_DIV", "FLOOR_MOD", "RIGHT_SHIFT", "HASHTABLE_LOOKUP")


def with_quantization(config: Config) -> Config | None:
    """None if what it has is malformed. A scale of 0 stands for none, and one with an `axis` for one on each index."""
    op = config["op"]
    quantized = () if op in _ON_PLAIN_INTEGERS else (*_QUANTIZED, "int32") if op == "QUANTIZE" else _QUANTIZED
    for path, tensor in list(tensors_of(config)):
        plain = {name: value for name, value in tensor.items() if name not in _FIELDS + _RANGE * (path[1] == "alpha")}
        fields: dict[str, Any] | None = {}
        if path[1] == "bias" and "filter" in config["inputs"]:
            fields = _of_bias(config["inputs"]) if tensor["dtype"] in ("int16", "int32", "int64") else {}
        elif tensor["dtype"] in quantized and "data" not in tensor:
            fixed = (
                FIXED_QUANTIZATION.get(op, {}) if path[0] == "outputs" else _CELL_STATE if "cell_state" in path else {}
            )
            fields = _of_values(tensor, fixed)
            if fields and path[1] == "alpha":
                fields |= _range_of(tensor, fields["zero_point"])
        if fields is None:
            return None
        config = with_item(config, path, plain | fields)
    return config


def _of_values(tensor: dict[str, Any], fixed: dict[str, tuple[float, int]]) -> dict[str, Any] | None:
    stated, dtype = (_first(tensor.get("scale")), tensor.get("zero_point", 0)), type_named(tensor["dtype"])
    # Those of another type were left by a change of type.
    is_unchosen = stated[0] is None or stated in fixed.values()
    scale, zero_point = fixed.get(tensor["dtype"], _USUAL) if is_unchosen else stated
    assert dtype
    if not (scale == 0 or _LEAST_SCALE <= scale <= _GREATEST_SCALE) or not dtype.lowest <= zero_point <= dtype.highest:
        return None
    if not scale or "axis" not in tensor:
        return {"scale": scale, "zero_point": zero_point if scale else 0}
    if not 0 <= (axis := tensor["axis"]) < len(tensor["shape"]) or tensor["shape"][axis] > 512:
        return None
    scales = [scale * (1 + at % 2) for at in range(tensor["shape"][axis])]
    return {"scale": scales, "zero_point": zero_point, "axis": axis}


def _range_of(slopes: dict[str, Any], zero_point: int) -> dict[str, int]:
    """A compiler chooses its method by the slopes' values, so a case must state them."""
    dtype = type_named(slopes["dtype"])
    assert dtype
    least = min(zero_point + 1, int(dtype.highest) - 1)
    is_lone = all(size == 1 for size in slopes["shape"])
    return {"least": least, "greatest": least + (not is_lone)} if slopes.get("constant") else {}


def _of_bias(inputs: dict[str, Any]) -> dict[str, Any]:
    of_input, of_filter = _first(inputs["input"].get("scale")), inputs["filter"].get("scale")
    if not of_input or not of_filter:
        return {}
    if isinstance(of_filter, list):
        return {"scale": [of_input * each for each in of_filter], "zero_point": 0, "axis": 0}
    return {"scale": of_input * of_filter, "zero_point": 0}


def _first(scale: Any) -> Any:
    return scale[0] if isinstance(scale, list) else scale
