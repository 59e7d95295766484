"""Data types: how their values are stored and what the stored values mean."""

from dataclasses import dataclass
from typing import Literal

Quantization = Literal["none", "asymmetric", "symmetric", "per_channel"]
Encoding = Literal["uint", "int", "float", "bfloat"]


@dataclass(frozen=True, slots=True)
class DataType:
    name: str
    encoding: Encoding
    bits: int
    quantization: Quantization = "none"

    @property
    def storage(self) -> str:
        """NumPy's name for the stored values."""
        return f"{self.encoding}{self.bits}"

    @property
    def size(self) -> int:
        """Bytes per element."""
        return self.bits // 8

    @property
    def is_float(self) -> bool:
        return self.encoding in ("float", "bfloat")

    @property
    def is_quantized(self) -> bool:
        return self.quantization != "none"

    @property
    def is_plain_integer(self) -> bool:
        return not self.is_float and not self.is_quantized

    @property
    def lowest(self) -> int:
        """The least stored value of an integer type."""
        return -(1 << (self.bits - 1)) if self.encoding == "int" else 0

    @property
    def highest(self) -> int:
        """The greatest stored value of an integer type."""
        return (1 << (self.bits - (self.encoding == "int"))) - 1


STANDARD_TYPES = {
    dtype.name: dtype
    for dtype in (
        DataType("U8", "uint", 8),
        DataType("S8", "int", 8),
        DataType("U16", "uint", 16),
        DataType("S16", "int", 16),
        DataType("U32", "uint", 32),
        DataType("S32", "int", 32),
        DataType("U64", "uint", 64),
        DataType("S64", "int", 64),
        DataType("F16", "float", 16),
        DataType("F32", "float", 32),
        DataType("BFLOAT16", "bfloat", 16),
        DataType("QASYMM8", "uint", 8, "asymmetric"),
        DataType("QASYMM8_SIGNED", "int", 8, "asymmetric"),
        DataType("QSYMM8", "int", 8, "symmetric"),
        DataType("QSYMM8_PER_CHANNEL", "int", 8, "per_channel"),
        DataType("QSYMM16", "int", 16, "symmetric"),
        DataType("QASYMM16", "uint", 16, "asymmetric"),
    )
}
