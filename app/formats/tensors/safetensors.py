"""The safetensors format, read and written in place. Its own package would copy every tensor each way.

A file is the header's length in 8 bytes, the header as JSON, and the tensors' bytes with no gaps.
"""

from collections.abc import Mapping
from math import prod
from typing import Any, NamedTuple

import msgspec

from opmatrix.formats.arrays import NUMPY_TYPES, Array, bytes_of, shaped
from opmatrix.formats.json_text import decode_json
from opmatrix.spelling import unknown
from opmatrix.validation.errors import ConfigError, converted
from opmatrix.validation.tensor import ArrayShape

MEDIA_TYPE = "application/x-safetensors"

_PREFIX = 8
_METADATA = "__metadata__"
_OUR_NAMES = {"I8": "S8", "I16": "S16", "I32": "S32", "I64": "S64", "BF16": "BFLOAT16"}
_SAME_NAMES = ("U8", "U16", "U32", "U64", "F16", "F32", "BOOL")
_STORAGE = {code: NUMPY_TYPES[_OUR_NAMES.get(code, code)] for code in (*_OUR_NAMES, *_SAME_NAMES)}
_CODES = {storage: code for code, storage in _STORAGE.items()}


class _Entry(msgspec.Struct):
    dtype: str
    shape: ArrayShape
    data_offsets: tuple[int, int]


class TensorFile(NamedTuple):
    arrays: dict[str, Array]
    metadata: dict[str, str]


def header_size(content: Array) -> int:
    size = int.from_bytes(content.data[:_PREFIX], "little")
    if size + _PREFIX > content.size:
        raise ConfigError("", f"not a safetensors file, or a truncated one: its {content.size} bytes hold no header")
    return size


def read_safetensors(content: Array) -> TensorFile:
    """Views of `content`, an array of bytes. Raises ConfigError."""
    start = _PREFIX + header_size(content)
    header = decode_json(content[_PREFIX:start].tobytes(), "header")
    if not isinstance(header, dict):
        raise ConfigError("header", "expected a JSON object")
    metadata = converted(header.pop(_METADATA, None) or {}, dict[str, str], _METADATA)
    entries = {name: converted(entry, _Entry, name) for name, entry in header.items()}
    arrays, position, body = {}, 0, content[start:]
    for name, entry in sorted(entries.items(), key=lambda item: item[1].data_offsets):
        arrays[name] = _view(name, entry, body, position)
        position = entry.data_offsets[1]
    if position != body.size:
        raise ConfigError("", f"the file has {body.size - position} bytes after its last tensor")
    return TensorFile(arrays, metadata)


def write_safetensors(arrays: Mapping[str, Array], metadata: Mapping[str, str]) -> list[bytes | memoryview]:
    """The file in parts: the header, then a view of each array."""
    header: dict[str, Any] = {_METADATA: metadata}
    parts, position = [], 0
    # The widest elements go first, so that every tensor is aligned for a reader that maps the file.
    for name, array in sorted(arrays.items(), key=lambda item: -item[1].itemsize):
        header[name] = _Entry(_CODES[array.dtype], array.shape, (position, position + array.nbytes))
        parts.append(bytes_of(array).data)
        position += array.nbytes
    text = msgspec.json.encode(header)
    text += b" " * (-len(text) % _PREFIX)
    return [len(text).to_bytes(_PREFIX, "little") + text, *parts]


def _view(name: str, entry: _Entry, body: Array, position: int) -> Array:
    if entry.dtype not in _STORAGE:
        raise ConfigError(f"{name}.dtype", unknown("safetensors type", entry.dtype, _STORAGE))
    (begin, end), storage = entry.data_offsets, _STORAGE[entry.dtype]
    size = prod(entry.shape) * storage.itemsize
    if begin != position:
        raise ConfigError(f"{name}.data_offsets", f"starts at {begin}, but the tensor before it ends at {position}")
    if end - begin != size:
        problem = f"spans {end - begin} bytes, but {entry.dtype} {list(entry.shape)} takes {size}"
        raise ConfigError(f"{name}.data_offsets", problem)
    if end > body.size:
        raise ConfigError(f"{name}.data_offsets", f"ends at {end}, but the file is truncated at {body.size}")
    return shaped(body[begin:end].view(storage), entry.shape, f"{name}.shape")
