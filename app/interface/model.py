"""A loaded model, here or on a server."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from opmatrix.compiler.steps import ModelDescription, chosen_tensors
from opmatrix.formats.arrays import Array
from opmatrix.formats.tensors.outputs import Outputs
from opmatrix.interface.inputs import model_inputs
from opmatrix.interface.operands import Operands
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.tensor import Tensor

# Values, or a config's description of a tensor with the values under `data`.
TensorLike = ArrayLike | Tensor | Mapping[str, object]
_MOST_FITTING = 256


class Resident(Protocol):
    """A model on its device. Dropping it frees the device as `release` does."""

    def run(self, inputs: Mapping[str, Array], wanted: Mapping[str, Tensor]) -> Outputs: ...

    def prepare(self, inputs: Mapping[str, Array]) -> None: ...

    def release(self) -> None: ...


class Model:
    """What `load` gives. It holds device memory until it is closed or dropped, and threads may share it.

    `inputs` and `outputs` describe tensors by name. `tensors` is all that a run can be asked for. A size that the
    load left open is the file's symbol for it, or None.
    """

    def __init__(self, resident: Resident, description: ModelDescription, name: str = "") -> None:
        self._resident: Resident | None = resident
        self.inputs, self.outputs, self.tensors, self._sizes = description
        self.name = name
        # The names, types, shapes and strides of arrays that were taken as they came. No check reads their values.
        self._fitting: set[object] = set()

    def run(self, inputs: Mapping[str, TensorLike] | ArrayLike, outputs: Iterable[str] | None = None) -> Outputs:
        """Takes inputs by name, or a model's only input alone. Gives its outputs, or the tensors named in `outputs`.

        The inputs may have any shapes that the file allows.
        """
        resident, arrays = self._open(), self._arrays(inputs)
        if outputs is None:
            return resident.run(arrays, self.outputs)
        names = [outputs] if isinstance(outputs, str) else list(map(str, outputs))
        return resident.run(arrays, chosen_tensors(self.tensors, names) or self.outputs)

    def prepare(self, inputs: Mapping[str, TensorLike] | ArrayLike) -> None:
        """Waits until inputs of these shapes have their fastest plan, which is otherwise made in the background."""
        self._open().prepare(self._arrays(inputs))

    def _open(self) -> Resident:
        if (resident := self._resident) is None:
            raise ValueError("the model is closed")
        return resident

    def _arrays(self, inputs: Mapping[str, TensorLike] | ArrayLike) -> dict[str, Array]:
        is_named = type(inputs) is not np.ndarray and isinstance(inputs, (dict, Mapping))
        if not is_named and len(self.inputs) != 1:
            raise ConfigError("inputs", f"expected tensors by name; the model takes {list(self.inputs)}")
        named: dict[str, Any] = dict(inputs) if is_named else dict.fromkeys(self.inputs, inputs)  # type: ignore[arg-type]
        forms = tuple([type(x) is np.ndarray and (name, x.dtype, x.shape, x.strides) for name, x in named.items()])
        if forms in self._fitting:
            return named
        given = Operands.of_model(named)
        arrays = model_inputs(self.inputs, self._sizes, given.stated, given.arrays)
        if all(forms) and all(arrays[name] is named.get(name) for name in arrays):
            if len(self._fitting) >= _MOST_FITTING:
                self._fitting.clear()
            self._fitting.add(forms)
        return arrays

    def close(self) -> None:
        resident, self._resident = self._resident, None
        if resident is not None:
            resident.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        inputs, outputs = (
            "; ".join(f"{name!r}: {tensor}" for name, tensor in each.items()) for each in (self.inputs, self.outputs)
        )
        return f"<{'Model' if self._resident else 'closed Model'} ({inputs}) -> ({outputs})>"
