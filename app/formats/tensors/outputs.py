"""A run's outputs: as arrays, as text, as JSON or as safetensors."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from opmatrix.formats.arrays import Array
from opmatrix.formats.tensors.json_data import write_data
from opmatrix.formats.tensors.safetensors import read_safetensors, write_safetensors
from opmatrix.spelling import printable, unknown
from opmatrix.validation.tensor import OpenlySized, Tensor, as_tensor, flat_items
from opmatrix.validation.verdict import Finding

_MOST_SHOWN = 200


class RunAnswer(msgspec.Struct):
    """Each output has its stored values, flat, in `data`. `warnings` are those of the config's verdict."""

    outputs: dict[str, OpenlySized | list[OpenlySized]]
    warnings: list[Finding]


class Outputs(dict[str, Array]):
    """Arrays of stored values by name. A variadic output's are `dst.0`, `dst.1`, ..., and `dst` is their list."""

    def __init__(
        self,
        described: Mapping[str, Tensor | list[Tensor]],
        arrays: Mapping[str, Array],
        warnings: Sequence[Finding] = (),
    ) -> None:
        super().__init__({name: arrays[name] for name, _ in flat_items(described)})
        self.described, self.warnings = described, list(warnings)

    @property
    def tensors(self) -> dict[str, Tensor]:
        """Each array as the `data` of its description, quantization included. A run takes these as inputs."""
        return {name: replace(tensor, data=self[name]) for name, tensor in flat_items(self.described) if name in self}

    def __missing__(self, name: str) -> Any:
        if isinstance(listed := self.described.get(name), list):
            return [self[f"{name}.{index}"] for index in range(len(listed))]
        raise KeyError(unknown("output", str(name), self))

    def __str__(self) -> str:
        return "\n".join(
            f"{printable(f'{name}: {tensor}')}\n{np.array2string(tensor.data, threshold=_MOST_SHOWN)}"
            for name, tensor in self.tensors.items()
        )

    @classmethod
    def from_safetensors(cls, content: bytes) -> "Outputs":
        file = read_safetensors(np.frombuffer(content, np.uint8).copy())  # So that the arrays are writable.
        described = msgspec.json.decode(file.metadata["outputs"], type=dict[str, OpenlySized | list[OpenlySized]])
        described = {
            name: [*map(as_tensor, x)] if isinstance(x, list) else as_tensor(x) for name, x in described.items()
        }
        return cls(described, file.arrays, msgspec.json.decode(file.metadata["warnings"], type=list[Finding]))

    def as_json(self) -> bytes:
        filled = {name: replace(tensor, data=write_data(self[name])) for name, tensor in flat_items(self.described)}
        outputs = {
            name: [filled[f"{name}.{at}"] for at in range(len(each))] if isinstance(each, list) else filled[name]
            for name, each in self.described.items()
        }
        return msgspec.json.encode(RunAnswer(outputs, self.warnings))

    def as_safetensors(self) -> list[bytes | memoryview]:
        """The format knows storage types alone, so the metadata's `outputs` holds the full descriptions."""
        metadata = {"outputs": self.described, "warnings": self.warnings}
        return write_safetensors(self, {key: msgspec.json.encode(each).decode() for key, each in metadata.items()})
