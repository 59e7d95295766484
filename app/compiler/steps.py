"""What the runtime is given to run: a graph of validated calls."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, TypeVar

from opmatrix.formats.arrays import BOOL, Array
from opmatrix.spelling import unknown
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.tensor import Call, Sizes, Tensor

_Described = TypeVar("_Described")


class Step(NamedTuple):
    """`values` names the graph's value behind each of the call's inputs and outputs."""

    call: Call
    values: Mapping[str, str]


class Constants(Mapping[str, Array]):
    """Each is made when it is read, and not kept: weights need be nowhere but in their file and on the device."""

    def __init__(self, makers: Mapping[str, Callable[[], Array]]) -> None:
        self._makers = makers

    def __getitem__(self, name: str) -> Array:
        return self._makers[name]()

    def __contains__(self, name: object) -> bool:
        return name in self._makers

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)

    def __reduce__(self) -> tuple[type, tuple[dict[str, Array]]]:
        return dict, (dict(self),)


@dataclass(frozen=True, slots=True)
class Graph:
    """Steps in an order that runs. Steps may describe one value differently, if in the same number of bytes.

    Constants with one of the `identities` hold the same bytes, in all of a model's graphs. Reading may compute them.
    """

    steps: tuple[Step, ...]
    constants: Mapping[str, Array]
    inputs: Mapping[str, Tensor]
    outputs: Mapping[str, Tensor]
    booleans: frozenset[str] = frozenset()
    identities: Mapping[str, bytes] = field(default_factory=dict)

    @classmethod
    def of_call(cls, call: Call, constants: Mapping[str, Array]) -> "Graph":
        """One step, whose values bear the call's own names."""
        step = Step(call, {name: name for name in (*call.inputs, *call.outputs)})
        inputs = {name: tensor for name, tensor in call.inputs.items() if name not in constants}
        return cls((step,), constants, inputs, call.outputs)

    def tensors(self) -> dict[str, Tensor]:
        """Every value that a run can be asked for."""
        computed = {step.values[name]: tensor for step in self.steps for name, tensor in step.call.outputs.items()}
        computed |= {name: Tensor(BOOL, computed[name].shape) for name in self.booleans & computed.keys()}
        return {**computed, **self.inputs, **self.outputs}

    def named_tensors(self) -> dict[str, Tensor]:
        """Those that the model's file names; the importer's own are numbered, as in `#12`."""
        named = {name: tensor for name, tensor in self.tensors().items() if not re.fullmatch(r"#+\d+", name)}
        return {**named, **self.inputs, **self.outputs}

    def giving(self, wanted: Collection[str]) -> "Graph":
        """The part of the graph that these values need, with them as its outputs."""
        outputs = chosen_tensors(self.tensors(), wanted)
        needed, steps = set(outputs), []
        for step in reversed(self.steps):
            if any(step.values[name] in needed for name in step.call.outputs):
                steps.append(step)
                needed.update(step.values[name] for name in step.call.inputs)
        constants = Constants(
            {name: partial(self.constants.__getitem__, name) for name in self.constants if name in needed}
        )
        return replace(self, steps=tuple(reversed(steps)), constants=constants, outputs=outputs)


class ModelDescription(NamedTuple):
    """`tensors` is all that a run can be asked for. They are described at the shapes that the load gave, if it did.

    `sizes` are what each input may be in a run.
    """

    inputs: dict[str, Tensor]
    outputs: dict[str, Tensor]
    tensors: dict[str, Tensor]
    sizes: dict[str, Sizes]


def chosen_tensors(available: Mapping[str, _Described], names: Collection[str]) -> dict[str, _Described]:
    for name in names:
        if name not in available:
            raise ConfigError("outputs", unknown("tensor", name, available))
    return {name: available[name] for name in names}
