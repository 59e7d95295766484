"""Configs, files and shapes, from the forms that callers hold them in to the one that JSON has. Loads no NumPy."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, SupportsIndex

import msgspec

from opmatrix.formats.errors import ModelError
from opmatrix.formats.json_text import decode_json
from opmatrix.matrix.attributes import MAX_LIST_LENGTH
from opmatrix.matrix.dtypes import STANDARD_TYPES
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.tensor import Tensor

if TYPE_CHECKING:
    from opmatrix.formats.model_file import ModelFile

# A file's path, or its content.
File = str | PathLike[str] | bytes | bytearray | memoryview
Sizes = Mapping[str, Iterable[SupportsIndex] | SupportsIndex]


def content_of(file: File, what: str) -> bytes:
    if isinstance(file, str | PathLike):
        return Path(file).read_bytes()
    if not isinstance(file, bytes | bytearray | memoryview):
        raise TypeError(f"expected the {what} as a path or as the file's bytes, got {type(file).__name__}")
    return bytes(file)


def model_file(model: "File | ModelFile") -> "ModelFile":
    """Only one that is given by its path has external data beside it."""
    from opmatrix.formats.model_file import ModelFile

    if isinstance(model, ModelFile):
        return model
    return ModelFile.at(Path(model)) if isinstance(model, str | PathLike) else ModelFile.of(content_of(model, "model"))


def shape_texts(shapes: Sizes | None) -> list[str]:
    """As `--shape` and `?shape=` take them."""
    if shapes is None:
        return []
    if not isinstance(shapes, Mapping) or not all(
        isinstance(each, Iterable | SupportsIndex) for each in shapes.values()
    ):
        raise ModelError(
            "expected shapes by the name of their input, as in {'input': (1, 3, 320, 320)} or {'batch': 1}"
        )
    return [
        f"{name}={sizes if isinstance(sizes, str) or not isinstance(sizes, Iterable) else ','.join(map(str, sizes))}"
        for name, sizes in shapes.items()
    ]


def plain_config(config: Mapping[str, object] | File) -> dict[str, Any]:
    """A copy, in which an array that stands for an input has become its description."""
    if not isinstance(config, dict) and isinstance(config, str | PathLike | bytes | bytearray | memoryview):
        config = decode_json(content_of(config, "config"))
    if not isinstance(config, (dict, Mapping)):
        raise ConfigError("", "a config is a JSON object with `op` and `inputs`")
    try:
        copied: dict[str, Any] = msgspec.to_builtins(config)
    except TypeError:
        if isinstance(inputs := config.get("inputs"), Mapping):
            config = {**config, "inputs": {name: _described(each) for name, each in inputs.items()}}
        copied = plain(config, "")
    return copied


def plain(value: object, field: str) -> Any:
    """A copy in JSON's own types."""
    try:
        return msgspec.to_builtins(value, enc_hook=_simpler)
    except TypeError as error:
        raise ConfigError(field, str(error)) from None


def tensor_fields(tensor: object) -> dict[str, Any]:
    """What a tensor's description states, or else the tensor as `data`."""
    if isinstance(tensor, Tensor):
        return {key: value for key, value in msgspec.structs.asdict(tensor).items() if value is not None}
    return dict(tensor) if isinstance(tensor, Mapping) else {"data": tensor}


def quantized_type(storage: str, scale: object) -> str:
    """What values of a NumPy type are with this scale or list of scales: the asymmetric type, if there are two."""
    for kind in ("per_channel",) if isinstance(scale, list | tuple) else ("asymmetric", "symmetric"):
        for dtype in STANDARD_TYPES.values():
            if (dtype.storage, dtype.quantization) == (storage, kind):
                return dtype.name
    return storage


def _described(tensor: object) -> object:
    if isinstance(tensor, list | tuple):
        return [_described(each) for each in tensor]
    fields = tensor_fields(tensor)
    if not hasattr(array := fields.pop("data", None), "__array__"):
        return tensor
    array = array.__array__()
    # A verdict reads only the values that decide a shape, and those are few.
    values = array.reshape(-1) if array.size <= MAX_LIST_LENGTH and array.dtype.kind in "iu" else None
    dtype = (
        quantized_type(array.dtype.name, plain(fields["scale"], "scale"))
        if fields.get("scale") is not None
        else array.dtype
    )
    return {"dtype": dtype, "shape": array.shape, "data": values} | fields


def _simpler(value: Any) -> object:
    if isinstance(value, type):  # Such as np.float32.
        return value.__name__
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if hasattr(value, "newbyteorder"):  # A NumPy dtype.
        return value.name
    if isinstance(value, range):
        return list(value)
    raise TypeError(f"a config cannot hold a value of type {type(value).__name__}")
