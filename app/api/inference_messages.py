"""The messages of the Open Inference Protocol, with its binary extension: JSON, then the tensors' bytes in order."""

from collections.abc import Collection
from math import prod
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from opmatrix.formats.arrays import NUMPY_TYPES, Array, shaped
from opmatrix.formats.tensors.json_data import read_data, write_data
from opmatrix.formats.tensors.outputs import Outputs
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.tensor import ArrayShape, Tensor, flat_items

JSON_LENGTH_HEADER = b"inference-header-content-length"
VERSION = "1"

_OUR_NAMES = {
    "BOOL": "BOOL",
    **{f"UINT{bits}": f"U{bits}" for bits in (8, 16, 32, 64)},
    **{f"INT{bits}": f"S{bits}" for bits in (8, 16, 32, 64)},
    "FP16": "F16",
    "FP32": "F32",
    "BF16": "BFLOAT16",
}
_DATATYPES = {NUMPY_TYPES[name]: datatype for datatype, name in _OUR_NAMES.items()}


# Any party may define parameters, so unknown ones are passed over. Whatever is optional may also be null.
class InputParameters(Struct):
    binary_data_size: Annotated[int, Meta(ge=0)] | None = None


class RequestInput(Struct):
    name: str
    shape: ArrayShape
    datatype: str
    parameters: InputParameters | None = None
    data: Any = None


class OutputParameters(Struct):
    """Triton's `classification` and `shared_memory_region` ask for another answer than ours, so they are refused."""

    binary_data: bool | None = None
    classification: int | None = None
    shared_memory_region: str | None = None


class RequestOutput(Struct):
    name: str
    parameters: OutputParameters | None = None


class RequestParameters(Struct):
    """`config` is an operator's config as a JSON string. It need not repeat what the inputs say."""

    config: str | None = None
    binary_data_output: bool | None = None


class InferenceRequest(Struct):
    inputs: list[RequestInput]
    id: str | None = None
    parameters: RequestParameters | None = None
    outputs: list[RequestOutput] | None = None

    def config(self) -> str:
        return (self.parameters and self.parameters.config) or "{}"

    def output_names(self) -> list[str]:
        """Raises ConfigError."""
        for index, output in enumerate(self.outputs or ()):
            for extension in ("classification", "shared_memory_region"):
                if getattr(output.parameters, extension, None):
                    raise ConfigError(f"outputs[{index}].parameters.{extension}", "this server lacks that extension")
        return [output.name for output in self.outputs or ()]

    def in_json(self, outputs: Collection[str]) -> frozenset[str]:
        """Those of the answer's tensors that are not to be binary."""
        stated = {each.name: each.parameters.binary_data for each in self.outputs or () if each.parameters}
        binary = {name: choice for name, choice in stated.items() if choice is not None}
        by_default = self.parameters and self.parameters.binary_data_output
        return frozenset(name for name in outputs if not binary.get(name, by_default))


class TensorMetadata(Struct, omit_defaults=True):
    """`datatype` is how values are stored. `parameters` has our `dtype` and the quantization."""

    name: str
    datatype: str
    shape: tuple[int, ...]
    parameters: dict[str, Any] = {}
    data: Any = None


class InferenceResponse(Struct, omit_defaults=True):
    """A verdict's warnings are a JSON string in the parameter `warnings`."""

    model_name: str
    model_version: str
    outputs: list[TensorMetadata]
    id: str | None = None
    parameters: dict[str, str] = {}


def datatype_of(dtype: str) -> str:
    return _DATATYPES[NUMPY_TYPES[dtype]]


def tensor_metadata(name: str, tensor: Tensor) -> TensorMetadata:
    # A parameter is a string, a number or a boolean, so a list of scales is a JSON string.
    scale = msgspec.json.encode(tensor.scale).decode() if isinstance(tensor.scale, tuple) else tensor.scale
    described = {"dtype": tensor.dtype, "scale": scale, "zero_point": tensor.zero_point, "axis": tensor.axis}
    parameters = {key: value for key, value in described.items() if value is not None}
    shape = (-1,) if tensor.shape is None else tuple(size if isinstance(size, int) else -1 for size in tensor.shape)
    return TensorMetadata(
        name, datatype_of(tensor.dtype) if tensor.dtype in NUMPY_TYPES else "BYTES", shape, parameters
    )


def read_inputs(request: InferenceRequest, binary: Array) -> dict[str, Array]:
    """`binary` is the bytes after the JSON. Raises ConfigError."""
    arrays: dict[str, Array] = {}
    for index, each in enumerate(request.inputs):
        place, size = f"inputs[{index}]", each.parameters.binary_data_size if each.parameters else None
        if each.name in arrays:
            raise ConfigError(f"{place}.name", f"{each.name[:80]!r} is given twice")
        if each.datatype not in _OUR_NAMES:
            raise ConfigError(f"{place}.datatype", f"is {each.datatype[:80]!r}; expected {', '.join(_OUR_NAMES)}")
        dtype = _OUR_NAMES[each.datatype]
        if size is None:
            arrays[each.name] = read_data(each.data, dtype, each.shape, f"{place}.data")
            continue
        if size != (needed := prod(each.shape) * NUMPY_TYPES[dtype].itemsize) or size > binary.size:
            problem = (
                f"is {size}; {each.datatype} {list(each.shape)} takes {needed}, and the body has {binary.size} left"
            )
            raise ConfigError(f"{place}.parameters.binary_data_size", problem)
        arrays[each.name], binary = (
            shaped(binary[:size].view(NUMPY_TYPES[dtype]), each.shape, f"{place}.shape"),
            binary[size:],
        )
    if binary.size:
        raise ConfigError("", f"the body has {binary.size} bytes after its last tensor")
    return arrays


def write_response(name: str, request_id: str | None, outputs: Outputs, in_json: Collection[str]) -> bytes:
    """The JSON. The bytes of the tensors that are not `in_json` must follow it."""
    response = InferenceResponse(name, VERSION, [], request_id)
    if outputs.warnings:
        response.parameters = {"warnings": msgspec.json.encode(outputs.warnings).decode()}
    for output, tensor in flat_items(outputs.described):
        metadata, array = tensor_metadata(output, tensor), outputs[output]
        if output in in_json:
            metadata.data = write_data(array)
        else:
            metadata.parameters["binary_data_size"] = array.nbytes
        response.outputs.append(metadata)
    return msgspec.json.encode(response)
