"""The four calls. A subclass does the work that they have prepared, in this process or on a server."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from opmatrix.interface.arguments import File, Sizes, content_of, plain, plain_config, shape_texts
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.verdict import Verdict

if TYPE_CHECKING:
    from opmatrix.check.report import ModelReport
    from opmatrix.formats.arrays import Array
    from opmatrix.formats.tensors.outputs import Outputs
    from opmatrix.interface.model import Model, TensorLike

    Operand = TensorLike | Sequence[TensorLike] | None

# An id from `opmatrix devices`, "gpu", "cpu", or part of a device's name.
Device = str | int | None


class Calls(ABC):
    def validate(
        self, config: Mapping[str, object] | File, target: str | None = None, *, matrix: File | None = None
    ) -> Verdict:
        """Says whether a config is supported, on `target` or else on its own. It may be a JSON file's path or bytes.

        A refusal is a verdict too. What is no config raises ConfigError.
        """
        stated = plain_config(config)
        if target is not None:
            stated["target"] = target
        return self._validate(stated, matrix)

    def check(
        self, model: File, target: str | None = None, *, shapes: Sizes | None = None, matrix: File | None = None
    ) -> ModelReport:
        """Gives a verdict on each node of a .tflite or .onnx file, from its path or its bytes. Needs no device.

        `shapes` gives symbolic inputs their sizes. What is no model raises ModelError.
        """
        return self._check(content_of(model, "model"), target, shape_texts(shapes), matrix)

    def run(
        self,
        op: str | Mapping[str, object],
        inputs: Mapping[str, Operand] | None = None,
        *,
        attrs: Mapping[str, object] | None = None,
        outputs: Mapping[str, object] | None = None,
        capabilities: Collection[str] | None = None,
        target: str | None = None,
        matrix: File | None = None,
        device: Device = None,
        **tensors: Operand,
    ) -> Outputs:
        """Computes an operator, given by its name or by a config, and gives its outputs by name.

        A tensor is an array, numbers, or a description such as {"dtype": "QASYMM8", "scale": 0.5, "data": array}.
        `attrs`, `outputs`, `capabilities` and `target` are as in a config. A refusal raises UnsupportedError.
        """
        from opmatrix.interface.operands import Operands

        if not isinstance(op, (str, Mapping)):
            raise ConfigError("", "expected an operator's name, or a config: a JSON object with `op` and `inputs`")
        config: dict[str, Any] = {"op": op} if isinstance(op, str) else dict(op)
        sources = (config.pop("inputs", None), inputs, tensors)
        operands = Operands.of_operator(config.get("op"), [each for each in sources if each is not None])
        for key, value in (("attrs", attrs), ("outputs", outputs), ("capabilities", capabilities), ("target", target)):
            if value is not None:
                stated = config.get(key)
                config[key] = stated | dict(value) if isinstance(stated, dict) and isinstance(value, Mapping) else value
        return self._run(plain(config, "") | {"inputs": operands.stated}, operands.arrays, matrix, device)

    def load(
        self,
        model: File,
        target: str | None = None,
        *,
        shapes: Sizes | None = None,
        matrix: File | None = None,
        device: Device = None,
    ) -> Model:
        """Puts a .tflite or .onnx file on the device, from its path or its bytes.

        Raises UnsupportedModelError unless both `target` and our kernels support it.
        """
        return self._load(content_of(model, "model"), target, shape_texts(shapes), matrix, device)

    @abstractmethod
    def _validate(self, config: dict[str, Any], matrix: File | None) -> Verdict: ...

    @abstractmethod
    def _check(self, content: bytes, target: str | None, shapes: list[str], matrix: File | None) -> ModelReport: ...

    @abstractmethod
    def _run(
        self, config: dict[str, Any], arrays: Mapping[str, Array], matrix: File | None, device: Device
    ) -> Outputs: ...

    @abstractmethod
    def _load(
        self, content: bytes, target: str | None, shapes: list[str], matrix: File | None, device: Device
    ) -> Model: ...
