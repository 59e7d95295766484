"""Runs on this process's devices. Each is opened by the first run that is accepted for it, and then kept."""

import os
import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from opmatrix.formats.arrays import Array
from opmatrix.formats.model_file import ModelFile
from opmatrix.formats.tensors.outputs import Outputs
from opmatrix.interface.calls import Device
from opmatrix.interface.inputs import operator_run
from opmatrix.interface.model import Model
from opmatrix.rewriting.result import Comparison
from opmatrix.runtime.errors import DeviceError, NoDeviceError
from opmatrix.validation.tensor import Tensor
from opmatrix.validation.validator import Validator

if TYPE_CHECKING:
    from opmatrix.compiler.any_shape import AnyShapeModel
    from opmatrix.runtime.engine import Engine
    from opmatrix.runtime.loaded import ResidentModel

_engines: dict[str, "Engine"] = {}
_opening = threading.Lock()
_opened_by: int | None = None


def run_operator(validator: Validator, config: dict[str, Any], arrays: Mapping[str, Array], device: Device) -> Outputs:
    call, verdict, inputs = operator_run(validator, config, arrays)
    return Outputs(verdict.outputs, engine_for(device).run(call, inputs).outputs, verdict.warnings)


def load_model(model: "AnyShapeModel", name: str, device: Device) -> Model:
    return Model(_Resident(engine_for(device).load_model(model)), model.description, name)


def compare_files(original: ModelFile, fixed: bytes, device: Device) -> Comparison:
    """That there is no device is no error, unless one was named."""
    from opmatrix.rewriting.comparison import compared, graphs_to_compare

    if isinstance(graphs := graphs_to_compare(original, fixed), Comparison):
        return graphs
    try:
        engine = engine_for(device)
        return compared(graphs, lambda graph, inputs: engine.run_once(graph, inputs).outputs)
    except DeviceError as error:
        if device is not None and isinstance(error, NoDeviceError):
            raise
        return Comparison.failed(error)


def engine_for(device: Device) -> "Engine":
    global _opened_by
    if _is_forked():
        raise _forked_error()
    name = "" if device is None else str(device)
    if name not in _engines:
        _opened_by = os.getpid()
        with _opening:
            from opmatrix.runtime.engine import Engine

            _engines[name] = _engines.get(name) or Engine(name)
    return _engines[name]


class _Resident:
    def __init__(self, model: "ResidentModel") -> None:
        self._model: ResidentModel | None = model

    def run(self, inputs: Mapping[str, Array], wanted: Mapping[str, Tensor]) -> Outputs:
        arrays = self._open().run(inputs, list(wanted)).outputs
        described = {
            name: each if each.shape == arrays[name].shape else replace(each, shape=arrays[name].shape)
            for name, each in wanted.items()
        }
        return Outputs(described, arrays)

    def prepare(self, inputs: Mapping[str, Array]) -> None:
        self._open().prepare({name: array.shape for name, array in inputs.items()})

    def release(self) -> None:
        """The memory goes with the last run that uses it."""
        if not _is_forked():
            self._model = None

    def _open(self) -> "ResidentModel":
        if _is_forked():
            raise _forked_error()
        if (model := self._model) is None:
            raise ValueError("the model is closed")
        return model


def _is_forked() -> bool:
    return _opened_by not in (None, os.getpid())


def _forked_error() -> DeviceError:
    """The driver's threads are gone in the child, where a run would wait for them for ever."""
    return DeviceError(
        "this process was forked after its parent opened a device, and no OpenCL driver survives that; start it with "
        "multiprocessing.get_context('spawn'), fork before the first run, or use a Client"
    )
