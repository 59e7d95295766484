"""A loaded model, here or on a server."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol, Self

from numpy.typing import ArrayLike

from opmatrix.compiler.steps import chosen_tensors
from opmatrix.formats.arrays import Array
from opmatrix.formats.tensors.outputs import Outputs
from opmatrix.interface.inputs import model_inputs
from opmatrix.interface.operands import Operands
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.tensor import Tensor

# Values, or a config's description of a tensor with the values under `data`.
TensorLike = ArrayLike | Tensor | Mapping[str, object]


class Resident(Protocol):
    """A model on its device. Dropping it frees the device as `release` does."""

    def run(self, inputs: Mapping[str, Array], wanted: Sequence[str]) -> Mapping[str, Array]: ...

    def release(self) -> None: ...


class Model:
    """What `load` gives. It holds device memory until it is closed or dropped, and threads may share it.

    `inputs` and `outputs` describe tensors by name. `tensors` is all that a run can be asked for.
    """

    def __init__(
        self,
        resident: Resident,
        inputs: Mapping[str, Tensor],
        outputs: Mapping[str, Tensor],
        tensors: Mapping[str, Tensor],
    ) -> None:
        self._resident: Resident | None = resident
        self.inputs, self.outputs, self.tensors = inputs, outputs, tensors

    def run(self, inputs: Mapping[str, TensorLike] | ArrayLike, outputs: Iterable[str] | None = None) -> Outputs:
        """Takes inputs by name, or a model's only input alone. Gives its outputs, or the tensors named in `outputs`."""
        if (resident := self._resident) is None:
            raise ValueError("the model is closed")
        if not isinstance(inputs, Mapping) and len(self.inputs) != 1:
            raise ConfigError("inputs", f"expected tensors by name; the model takes {list(self.inputs)}")
        given = Operands.of_model(inputs if isinstance(inputs, Mapping) else dict.fromkeys(self.inputs, inputs))
        arrays = model_inputs(self.inputs, given.stated, given.arrays)
        names = [outputs] if isinstance(outputs, str) else list(map(str, outputs or ()))
        wanted = chosen_tensors(self.tensors, names) or self.outputs
        return Outputs(wanted, resident.run(arrays, list(wanted)))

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
