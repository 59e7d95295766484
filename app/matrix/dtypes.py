"""Data types: how their values are stored and what the stored values mean."""

from dataclasses import dataclass
from typing import Literal

Quantization = Literal["none", "asymmetric", "symmetric", "per_channel"]
Encoding = Literal["uint", "int", "float", "bfloat", "bool", "complex", "string", "resource", "variant"]


@dataclass(frozen=True, slots=True)
class DataType:
    """`form` tells floats of one width apart. Strings and handles have no fixed width, and so 0 bits."""

    name: str
    encoding: Encoding
    bits: int
    quantization: Quantization = "none"
    form: str = ""

    @property
    def storage(self) -> str:
        """NumPy's name for the stored values, or else that of ml_dtypes or of the file formats."""
        if self.encoding == "bool" or not self.bits:
            return self.encoding
        return f"{self.encoding}{self.bits}{'_' * bool(self.form)}{self.form}"

    @property
    def size(self) -> int:
        """Bytes per element."""
        return self.bits // 8

    @property
    def is_float(self) -> bool:
        return self.encoding in ("float", "bfloat")

    @property
    def is_integer(self) -> bool:
        """Whether it is stored as one, as a quantized type is."""
        return self.encoding in ("int", "uint")

    @property
    def is_quantized(self) -> bool:
        return self.quantization != "none"

    @property
    def is_plain_integer(self) -> bool:
        return self.is_integer and not self.is_quantized

    @property
    def lowest(self) -> int:
        """The least stored value of an integer type."""
        return -(1 << (self.bits - 1)) if self.encoding == "int" else 0

    @property
    def highest(self) -> int:
        """The greatest stored value of an integer type."""
        return 1 if self.encoding == "bool" else (1 << (self.bits - (self.encoding == "int"))) - 1


# What `All` means in a file without `data_types`, and what our kernels take. It never grows.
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

KNOWN_TYPES = STANDARD_TYPES | {
    dtype.name: dtype
    for dtype in (
        DataType("BOOL", "bool", 8),
        DataType("U2", "uint", 2),
        DataType("S2", "int", 2),
        DataType("U4", "uint", 4),
        DataType("S4", "int", 4),
        DataType("F64", "float", 64),
        DataType("F8E4M3FN", "float", 8, form="e4m3fn"),
        DataType("F8E4M3FNUZ", "float", 8, form="e4m3fnuz"),
        DataType("F8E5M2", "float", 8, form="e5m2"),
        DataType("F8E5M2FNUZ", "float", 8, form="e5m2fnuz"),
        DataType("F8E8M0", "float", 8, form="e8m0fnu"),
        DataType("F6E2M3", "float", 6, form="e2m3fn"),
        DataType("F6E3M2", "float", 6, form="e3m2fn"),
        DataType("F4E2M1", "float", 4, form="e2m1fn"),
        DataType("COMPLEX64", "complex", 64),
        DataType("COMPLEX128", "complex", 128),
        DataType("STRING", "string", 0),
        DataType("RESOURCE", "resource", 0),
        DataType("VARIANT", "variant", 0),
    )
}

_OTHER_SPELLINGS = {"F16": ["half"], "F32": ["float"], "F64": ["double"], "BFLOAT16": ["bf16"], "STRING": ["object"]}


def _spellings(dtype: DataType) -> list[str]:
    if dtype.is_quantized:
        return [dtype.name.lower()]
    in_onnx = [dtype.name.lower().replace("f", "float", 1)] if dtype.form else []
    return [dtype.name.lower(), dtype.storage, *in_onnx, *_OTHER_SPELLINGS.get(dtype.name, ())]


# In lower case: ours, NumPy's, ONNX's and TFLite's.
SPELLINGS = {spelling: dtype for dtype in KNOWN_TYPES.values() for spelling in _spellings(dtype)}


def type_named(spelling: str) -> DataType | None:
    return SPELLINGS.get(spelling.lower())
