"""The host's side of values.h: the names of stored types, and how values are read and written."""

import math
from typing import Any

from opmatrix.kernels.plan import Operand, Plan
from opmatrix.kernels.source import source_constant
from opmatrix.matrix.attributes import FLOAT32_MAX
from opmatrix.matrix.dtypes import DataType

_TOKENS = {
    "uint8": "uchar", "int8": "char", "uint16": "ushort", "int16": "short", "uint32": "uint", "int32": "int",
    "uint64": "ulong", "int64": "long", "float16": "f16", "bfloat16": "bf16", "float32": "float",
}  # fmt: skip
_BOUNDS = {"relu": (0.0, math.inf), "relu6": (0.0, 6.0), "relu1": (-1.0, 1.0)}


def stored_token(dtype: DataType) -> str:
    return _TOKENS[dtype.storage]


def has_wide_range(dtype: DataType) -> bool:
    """Whether its values reach the ends of F32's range, where kernels must take care: see cl/floats.h."""
    return dtype.storage in ("float32", "bfloat16")


def bits_token(dtype: DataType) -> str:
    """The type that carries this one's bits: itself if it can be quantized, else the unsigned one of its size."""
    return stored_token(dtype) if not dtype.is_float and dtype.size <= 2 else _TOKENS[f"uint{dtype.bits}"]


def scale_of(operand: Operand) -> float:
    """The one scale of a tensor, which is 1 for a plain one."""
    scale = operand.tensor.scale
    assert not isinstance(scale, tuple), "per-channel scales travel in a table"
    return scale or 1.0


def zero_point_of(operand: Operand) -> int:
    return operand.tensor.zero_point or 0


def stored_zero(operand: Operand) -> int:
    """The bits that stand for real zero."""
    return zero_point_of(operand) % (1 << operand.type.bits)


def as_float32(value: float) -> float:
    """A factor held to what a float can carry; any result that needs more saturates anyway."""
    return min(value, FLOAT32_MAX)


def reading(operand: Operand) -> dict[str, Any]:
    return {"scale": as_float32(scale_of(operand)), "zero_point": zero_point_of(operand)}


def writing(operand: Operand, activation: str = "none", unit: float = 1.0) -> dict[str, Any]:
    """`unit` is the real value of 1 in what the kernel has computed."""
    dtype, scale, zero_point = operand.type, scale_of(operand), zero_point_of(operand)
    low, high = _BOUNDS.get(activation, (-math.inf, math.inf))
    # Saturation often does a clamp's work already, as it does in most quantized models.
    limits = (-math.inf, math.inf) if dtype.is_float else (dtype.lowest, dtype.highest)
    least, most = ((each - zero_point) * scale for each in limits)
    kind = "TANH" if activation == "tanh" else "CLAMP" if high < most else "FLOOR" if low > least else None
    return {
        "scale": as_float32(unit / scale),
        "zero_point": zero_point,
        "activation": source_constant("values.h", kind) if kind else 0,
        "low": low,
        "high": high,
    }


def with_tanh(plan: Plan, activation: str) -> bool:
    """On a GPU, jumping over its code slows every other activation; a CPU would rather build one program for all."""
    return activation == "tanh" or not plan.traits.is_gpu


def same_meaning(src: Operand, dst: Operand) -> bool:
    return scale_of(src) == scale_of(dst) and zero_point_of(src) == zero_point_of(dst)
