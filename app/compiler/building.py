"""A model as a graph of validated steps, for the runtime."""

from collections.abc import Callable, Collection, Mapping
from functools import partial

from msgspec.structs import replace

from opmatrix.compiler.importer import Lowered
from opmatrix.compiler.operation import ALIAS, Operation, Value
from opmatrix.compiler.passes.attention import use_attention
from opmatrix.compiler.passes.expressions import fuse_expressions, fused_call
from opmatrix.compiler.passes.fusion import fuse
from opmatrix.compiler.passes.layout import use_channels_last
from opmatrix.compiler.passes.norms import use_norms
from opmatrix.compiler.passes.projections import merge_projections
from opmatrix.compiler.passes.rotations import use_rotations
from opmatrix.compiler.passes.strides import use_strides
from opmatrix.compiler.passes.views import resolved, simplify_views
from opmatrix.compiler.program import Program
from opmatrix.compiler.steps import Constants, Graph, Step, chosen_tensors
from opmatrix.formats.arrays import BOOL, Array
from opmatrix.formats.errors import ModelError
from opmatrix.matrix.dtypes import STANDARD_TYPES
from opmatrix.validation.errors import ConfigError, UnsupportedError
from opmatrix.validation.tensor import Call, Tensor
from opmatrix.validation.validator import builtin_validator


def build_graph(model: Lowered, wanted: Collection[str] | None = None) -> Graph:
    """Of a model that our own target supports. Raises ModelError for an output that no config can describe.

    The graph gives the `wanted` tensors and no more. Without them, the steps that the model's outputs need come first,
    and the rest give every tensor that fusing skipped.
    """
    program, outputs = model.program, [model.tensors[name] for name in model.source.outputs]
    results = model.source.outputs if wanted is None else [*chosen_tensors(model.tensors, wanted)]
    names = dict.fromkeys((*results, *(model.tensors if wanted is None else ())))
    program.allowance.spent = 0  # The passes may make as much again as lowering did.
    simplify_views(program, outputs)
    use_attention(program, outputs)
    use_norms(program, outputs)
    use_channels_last(program, outputs)
    simplify_views(program, [*outputs, *(model.tensors[name] for name in names)])
    outputs = [resolved(program, value) for value in outputs]
    fuse(program, outputs)
    merge_projections(program, outputs)
    use_rotations(program, outputs)
    use_strides(program, outputs)
    fuse_expressions(program, outputs)

    writer = _StepWriter(program, model)
    # Only its type or shape can be read of an input that no config describes, so a run need not give it.
    inputs = [name for name in model.source.inputs if model.tensors[name].dtype in STANDARD_TYPES]
    for name in names:
        if model.tensors[name].tensor.size and (problem := writer.write(name)) and name in results:
            raise ModelError(f"the model's output {name!r} cannot be computed: {problem}")
    given, written = ({name: _at_boundary(model, name) for name in side} for side in (inputs, results))
    return Graph(tuple(writer.steps), Constants(writer.constants), given, written, model.booleans, writer.identities)


def _at_boundary(model: Lowered, name: str) -> Tensor:
    tensor = model.tensors[name].tensor
    return Tensor(BOOL, tensor.shape) if name in model.booleans else tensor


class _StepWriter:
    def __init__(self, program: Program, model: Lowered) -> None:
        self.steps: list[Step] = []
        self.constants: dict[str, Callable[[], Array]] = {}
        self.identities: dict[str, bytes] = {}
        self._program = program
        self._tensors = model.tensors
        self._names = {resolved(program, model.tensors[name]).id: name for name in model.source.inputs}
        self._written = set(self._names)
        for name, value in model.tensors.items():
            if not value.constant and program.writer(value := resolved(program, value)):
                self._names.setdefault(value.id, name)

    def write(self, name: str) -> str | None:
        """Adds the steps that the named tensor still lacks, or says why it cannot be had. Once for each name."""
        value = resolved(self._program, self._tensors[name])
        try:
            for operation in self._program.needed([value], known=self._written):
                self._append(operation, {})
                self._written.update(output.id for output in operation.outputs)
            if self._names.get(value.id) != name:
                self._append(Operation("reshape", (value,), (value,), {"shape": value.shape}, 0), {"dst": name})
        except (ConfigError, UnsupportedError) as error:
            return str(error)
        return None

    def _append(self, operation: Operation, named: Mapping[str, str]) -> None:
        if operation.op == ALIAS:
            return
        if operation.fused:
            call, operands = fused_call(self._program, operation, [*map(_accepted, operation.fused)])
        else:
            call, operands = replace(_accepted(operation), views=operation.views), {}
        operands |= operation.named_inputs() | operation.named_outputs()
        values = {name: self._name(value) for name, value in operands.items()}
        self.steps.append(Step(call, {**values, **named}))

    def _name(self, value: Value) -> str:
        value = resolved(self._program, value)
        if (name := self._names.get(value.id)) is None:
            name = f"#{value.id}"
            while name in self._tensors:
                name = f"#{name}"
            self._names[value.id] = name
        if value.constant and name not in self.constants:
            self.constants[name] = partial(_computed, self._program, value)
            self.identities[name] = self._program.identity(value)
        return name


def _accepted(operation: Operation) -> Call:
    """Raises ConfigError or UnsupportedError."""
    return operation.call() or builtin_validator().accept(operation.config())[0]


def _computed(program: Program, value: Value) -> Array:
    """It may be a view, with any strides."""
    program.allowance.spent = 0  # Each is dropped before the next is made.
    try:
        return program.data(value, keeps=False)
    except (ArithmeticError, LookupError, ValueError) as error:
        raise ModelError(f"a constant of the model cannot be computed: {error}") from None
