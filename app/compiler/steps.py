"""What the runtime is given to run: a graph of validated calls."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from opmatrix.formats.arrays import BOOL, Array
from opmatrix.spelling import unknown
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.tensor import Call, Tensor


@dataclass(frozen=True, slots=True)
class Step:
    """`values` names the graph's value behind each of the call's inputs and outputs."""

    call: Call
    values: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Graph:
    """Steps in an order that runs. Steps may describe one value differently, if in the same number of bytes."""

    steps: tuple[Step, ...]
    constants: Mapping[str, Array]
    inputs: Mapping[str, Tensor]
    outputs: Mapping[str, Tensor]
    booleans: frozenset[str] = frozenset()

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
        constants = {name: array for name, array in self.constants.items() if name in needed}
        return Graph(tuple(reversed(steps)), constants, self.inputs, outputs, self.booleans)


def chosen_tensors(available: Mapping[str, Tensor], names: Collection[str]) -> dict[str, Tensor]:
    for name in names:
        if name not in available:
            raise ConfigError("outputs", unknown("tensor", name, available))
    return {name: available[name] for name in names}
