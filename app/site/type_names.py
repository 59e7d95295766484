"""What each data type is, and what the dialects call it."""

from typing import NamedTuple

from opmatrix.matrix.dtypes import SPELLINGS, DataType
from opmatrix.matrix.model import Matrix

_KINDS = {"uint": "unsigned integer", "int": "signed integer", "float": "float", "complex": "complex number"}
_OTHERS = {
    "bfloat": "A 16-bit float with the range of a 32-bit one, and 8 bits of precision.",
    "bool": "True or false.",
    "string": "Text.",
    "resource": "A handle to a variable or a table.",
    "variant": "A handle to a value of any other kind.",
}
_QUANTIZATIONS = {
    "none": "",
    "asymmetric": " It is quantized: it means `scale * (stored - zero_point)`.",
    "symmetric": " It is quantized with no zero point: it means `scale * stored`.",
    "per_channel": " It is quantized with no zero point, and a scale for each position along `axis`.",
}


class TypeEntry(NamedTuple):
    """`stored` is the name of its stored values, as NumPy, ONNX and TFLite spell it."""

    name: str
    stored: str
    meaning: str
    spellings: list[str]


def type_entries(root: Matrix) -> list[TypeEntry]:
    """The matrix's own, and then those that only its libraries have."""
    plain = {each.storage for each in root.data_types.values() if not each.is_quantized}
    theirs = (each for library in root.libraries.values() for each in library.data_types.values())
    types = {**root.data_types, **{each.name: each for each in theirs if each.storage not in plain}}
    return [TypeEntry(name, each.storage, _meaning(each), _spellings(each)) for name, each in types.items()]


def _meaning(dtype: DataType) -> str:
    if dtype.encoding in _OTHERS:
        return _OTHERS[dtype.encoding]
    said = f"{'An' if dtype.bits in (8, 11, 18) else 'A'} {dtype.bits}-bit {_KINDS[dtype.encoding]}"
    if dtype.is_integer:
        said += f", from {dtype.lowest:,} to {dtype.highest:,}"
    return f"{said}{f' in the form {dtype.form}' * bool(dtype.form)}.{_QUANTIZATIONS[dtype.quantization]}"


def _spellings(dtype: DataType) -> list[str]:
    """The other names that a config may use."""
    if dtype.is_quantized:
        return []
    same = (name for name, each in SPELLINGS.items() if each.storage == dtype.storage and not each.is_quantized)
    return [name for name in same if name not in (dtype.name.lower(), dtype.storage)]
