"""The public calls. A subclass does the work that they have prepared, in this process or on a server."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from opmatrix.interface.arguments import File, Sizes, model_file, plain, plain_config, shape_texts
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.verdict import Verdict

if TYPE_CHECKING:
    from opmatrix.check.report import ModelReport, ModelReports
    from opmatrix.formats.arrays import Array
    from opmatrix.formats.model_file import ModelFile
    from opmatrix.formats.tensors.outputs import Outputs
    from opmatrix.interface.model import Model, TensorLike
    from opmatrix.matrix.targets import TargetSummary
    from opmatrix.rewriting.result import FixedModel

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

    @overload
    def check(  # type: ignore[overload-overlap]
        self,
        model: File,
        target: Literal["all"] | list[str] | tuple[str, ...],
        *,
        shapes: Sizes | None = None,
        matrix: File | None = None,
    ) -> ModelReports: ...

    @overload
    def check(
        self, model: File, target: str | None = None, *, shapes: Sizes | None = None, matrix: File | None = None
    ) -> ModelReport: ...

    def check(
        self,
        model: File,
        target: str | list[str] | tuple[str, ...] | None = None,
        *,
        shapes: Sizes | None = None,
        matrix: File | None = None,
    ) -> ModelReport | ModelReports:
        """Gives a verdict on each node of a .tflite or .onnx file, from its path or its bytes. Needs no device.

        For a list of targets, or "all", it gives a report on each. `shapes` gives inputs their sizes. What is no model
        raises ModelError.
        """
        named = "".join(f"{each}," for each in target) or "," if isinstance(target, list | tuple) else target
        return self._check(model_file(model), None if named is None else str(named), shape_texts(shapes), matrix)

    def fix(
        self,
        model: File,
        target: str | None = None,
        output: str | PathLike[str] | None = None,
        *,
        allow: bool = False,
        shapes: Sizes | None = None,
        compare: bool = True,
        matrix: File | None = None,
        device: Device = None,
    ) -> FixedModel:
        """Rewrites a .tflite or .onnx file until `target` takes as much of it as it can, and writes it to `output`.

        What changes results past the tolerance, or the inputs or outputs, is only offered unless it may `allow` it.
        `shapes` are built into the file. To `compare` is to run both files, where our kernels can.
        """
        from opmatrix.rewriting.saving import require_writable, save

        file, source = model_file(model), Path(model) if isinstance(model, str | PathLike) else None
        if output is not None:
            require_writable(Path(output), source)
        named = ",".join(target) if isinstance(target, list | tuple) else target
        fixed = self._fix(file, named, shape_texts(shapes), bool(allow), compare, matrix, device)
        if output is not None:
            save(fixed, Path(output), file, source)
        return fixed

    def targets(self, *, matrix: File | None = None) -> list[TargetSummary]:
        """Lists what can be asked about, with what "supported" means there and how that was measured."""
        return self._targets(matrix)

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
        outputs: Iterable[str] = (),
        name: str = "",
        matrix: File | None = None,
        device: Device = None,
    ) -> Model:
        """Puts a .tflite or .onnx file on the device, from its path or its bytes.

        Raises UnsupportedModelError unless both `target` and our kernels support it. With `outputs`, it is only the
        part that computes those tensors, such as the nodes before a custom operator. Runs may have any shapes that the
        file allows; `shapes` are those to get ready first. A server keeps a model that has a `name`.
        """
        names = [outputs] if isinstance(outputs, str) else [*map(str, outputs)]
        return self._load(model_file(model), target, shape_texts(shapes), names, name, matrix, device)

    @abstractmethod
    def _validate(self, config: dict[str, Any], matrix: File | None) -> Verdict: ...

    @abstractmethod
    def _check(
        self, file: ModelFile, target: str | None, shapes: list[str], matrix: File | None
    ) -> ModelReport | ModelReports: ...

    @abstractmethod
    def _fix(
        self,
        file: ModelFile,
        target: str | None,
        shapes: list[str],
        allow: bool,
        compare: bool,
        matrix: File | None,
        device: Device,
    ) -> FixedModel: ...

    @abstractmethod
    def _targets(self, matrix: File | None) -> list[TargetSummary]: ...

    @abstractmethod
    def _run(
        self, config: dict[str, Any], arrays: Mapping[str, Array], matrix: File | None, device: Device
    ) -> Outputs: ...

    @abstractmethod
    def _load(
        self,
        file: ModelFile,
        target: str | None,
        shapes: list[str],
        outputs: list[str],
        name: str,
        matrix: File | None,
        device: Device,
    ) -> Model: ...
