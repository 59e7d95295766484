"""A run's outputs, as JSON or as safetensors."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from opmatrix.formats.arrays import Array
from opmatrix.formats.tensors.json_data import write_data
from opmatrix.formats.tensors.safetensors import read_safetensors, write_safetensors
from opmatrix.validation.tensor import Tensor
from opmatrix.validation.verdict import Finding


class RunAnswer(msgspec.Struct):
    """Each output has its stored values, flat, in `data`. `warnings` are those of the config's verdict."""

    outputs: dict[str, Tensor | list[Tensor]]
    warnings: list[Finding]


class Outputs(NamedTuple):
    """`arrays` go by flat name."""

    described: Mapping[str, Tensor | list[Tensor]]
    arrays: Mapping[str, Array]
    warnings: Sequence[Finding] = ()

    @classmethod
    def from_safetensors(cls, content: bytes) -> "Outputs":
        file = read_safetensors(np.frombuffer(content, np.uint8))
        described = msgspec.json.decode(file.metadata["outputs"], type=dict[str, Tensor | list[Tensor]])
        return cls(described, file.arrays, msgspec.json.decode(file.metadata["warnings"], type=list[Finding]))

    def as_json(self) -> bytes:
        outputs = {
            name: [self._filled(f"{name}.{index}", each) for index, each in enumerate(tensor)]
            if isinstance(tensor, list)
            else self._filled(name, tensor)
            for name, tensor in self.described.items()
        }
        return msgspec.json.encode(RunAnswer(outputs, list(self.warnings)))

    def as_safetensors(self) -> list[bytes | memoryview]:
        """The format knows storage types alone, so the metadata's `outputs` holds the full descriptions."""
        metadata = {"outputs": self.described, "warnings": self.warnings}
        return write_safetensors(
            self.arrays, {key: msgspec.json.encode(each).decode() for key, each in metadata.items()}
        )

    def _filled(self, name: str, tensor: Tensor) -> Tensor:
        return replace(tensor, data=write_data(self.arrays[name]))
