"""The values of ONNX's tensors, left where they lie: in the model's own bytes, or in its external data."""

import re
from collections.abc import Iterator
from math import prod

import numpy as np
from onnx import GraphProto, ModelProto, TensorProto, helper, numpy_helper

from opmatrix.formats.arrays import Array
from opmatrix.formats.errors import MissingDataError, ModelError
from opmatrix.formats.model_file import Content, DataFiles

# Lowering reads shapes and scalars at every new shape, so they must not depend on a file that may change.
_MOST_COPIED_BYTES = 512
_LEAST_BYTES_LEFT_OUT = 1 << 16
# A file of more fields is no model of ours, and the library refuses it faster.
_MOST_FIELDS = 1 << 20
_VARINT, _DELIMITED, _FIXED_BYTES = 0, 2, {1: 8, 5: 4}
_NARROWER_THAN_A_BYTE = re.compile(r"u?int[24]|float[46]_.*")


def without_weights(content: Content) -> tuple[Content, dict[int, memoryview]]:
    """The model less its large initializers' raw data, which parsing would copy; and that data, by their places."""
    whole, raw, count = memoryview(content), dict[int, memoryview](), 0
    budget = iter(range(_MOST_FIELDS))

    def rewritten(message: memoryview, path: tuple[int, ...]) -> bytes:
        nonlocal count
        parts: list[Content] = []
        for number, field, value in _fields(message):
            next(budget)
            if number != path[0] or value is None:
                parts.append(field)
            elif len(path) == 1:
                raw[count - 1] = value
            else:
                count += len(path) == 2
                is_small = len(path) == 2 and len(value) < _LEAST_BYTES_LEFT_OUT
                inner = value if is_small else rewritten(value, path[1:])
                parts += [_varint(number << 3 | _DELIMITED), _varint(len(inner)), inner]
        return b"".join(parts)

    if len(whole) < 64 * _LEAST_BYTES_LEFT_OUT:
        return content, {}
    try:
        path = ModelProto.GRAPH_FIELD_NUMBER, GraphProto.INITIALIZER_FIELD_NUMBER, TensorProto.RAW_DATA_FIELD_NUMBER
        return rewritten(whole, path), raw
    except (LookupError, StopIteration):
        return content, {}


def external_bytes(name: str, tensor: TensorProto, files: DataFiles) -> memoryview:
    """Raises MissingDataError if the file is not there, and else ModelError."""
    stated = {each.key: str(each.value) for each in tensor.external_data}
    location, offset, length = stated.get("location", ""), stated.get("offset") or "0", stated.get("length")
    files.fewest_values = min(files.fewest_values, prod(tensor.dims))
    if (content := files.content(location)) is None:
        raise MissingDataError(f"tensor {name!r} points to external data in {location[:200]!r}, {files.absence}")
    if not all(re.fullmatch("[0-9]{1,18}", each) for each in (offset, length or "0")):
        raise ModelError(f"the offset or length of tensor {name!r} in its external data is no count of bytes")
    start, size = int(offset), int(length or 0) or _byte_count(tensor)
    if start + size > len(content):
        raise ModelError(
            f"tensor {name!r} ends at byte {start + size} of {location[:200]!r}, which has {len(content)}; "
            "that file is truncated, or belongs to another model"
        )
    return content[start : start + size]


def values_of(tensor: TensorProto, raw: memoryview | None) -> Array | None:
    """`raw` stands for the tensor's raw data. None if there are not the values that the tensor states."""
    shape = tuple(tensor.dims)
    try:
        if raw is not None:
            dtype = helper.tensor_dtype_to_np_dtype(tensor.data_type)
            if not _NARROWER_THAN_A_BYTE.fullmatch(dtype.name):
                return np.frombuffer(bytes(raw) if len(raw) <= _MOST_COPIED_BYTES else raw, dtype).reshape(shape)
            tensor = TensorProto(data_type=tensor.data_type, dims=shape, raw_data=bytes(raw))
        # No type packs more than eight elements into a byte. The count comes first, as unpacking trusts it.
        return numpy_helper.to_array(tensor) if prod(shape) <= 8 * tensor.ByteSize() else None
    except (KeyError, OverflowError, TypeError, ValueError):
        return None


def _byte_count(tensor: TensorProto) -> int:
    if tensor.data_type not in helper.get_all_tensor_dtypes():
        return 0
    dtype = helper.tensor_dtype_to_np_dtype(tensor.data_type)
    bits = int(re.findall(r"\d", dtype.name)[0]) if _NARROWER_THAN_A_BYTE.fullmatch(dtype.name) else 8 * dtype.itemsize
    return -(-max(prod(tensor.dims), 0) * bits // 8)


def _fields(message: memoryview) -> Iterator[tuple[int, memoryview, memoryview | None]]:
    """Each field's number, its bytes, and its value if that has a length. Raises LookupError."""
    at = 0
    while (start := at) < len(message):
        tag, at = _read_varint(message, at)
        size, at = (_FIXED_BYTES[tag & 7], at) if tag & 7 not in (_VARINT, _DELIMITED) else _read_varint(message, at)
        end = at if tag & 7 == _VARINT else at + size
        if end > len(message):
            raise IndexError("the message is truncated")
        yield tag >> 3, message[start:end], message[at:end] if tag & 7 == _DELIMITED else None
        at = end


def _read_varint(message: memoryview, at: int) -> tuple[int, int]:
    value = 0
    for count in range(10):
        value |= (message[at + count] & 0x7F) << 7 * count
        if message[at + count] < 0x80:
            return value, at + count + 1
    raise IndexError("the number has no end")


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)
