"""The fuser: a tree of element-wise operations on floats becomes one launch, or the tail of the one before it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from opmatrix.compiler.operation import FLOATS, Operation, Value
from opmatrix.compiler.program import Program
from opmatrix.validation.tensor import Call, Term, result_name
from opmatrix.validation.views import View

# What kernels/cl/tail.h holds. An operation may be two terms, and have two numbers.
_MOST_OPERATIONS, _MOST_INPUTS, _MOST_LEAVES = 12, 5, 3
# A kernel reads so many neighbours of a leaf at once.
_LANES = 8

# A tensor as one operation reads it: its value, its view, and the shape that it is broadcast to, if it is.
_Read = tuple[Value, View | None, tuple[int, ...] | None]


def fuse_expressions(program: Program, roots: Sequence[Value]) -> None:
    operations, uses = program.needed(roots), program.uses(roots)
    places = {operation: at for at, operation in enumerate(operations)}
    taken: set[Operation] = set()
    for last in reversed(operations):
        if last not in taken and _is_term(last):
            members = _Group(program, uses, last).grown(places)
            taken.update(members)
            if len(members) > 1:
                head, dst = members[0], last.dst.viewed(members[0].dst.shape)
                extras = tuple(value for value, _, _ in _outside(program, members))
                program.define(replace(head, outputs=(dst,), fused=tuple(members), extras=extras))


def fused_call(program: Program, fused: Operation, calls: Sequence[Call]) -> tuple[Call, dict[str, Value]]:
    """From the `calls` of its members. Also gives the values of the inputs that its tail adds."""
    head, *rest = fused.fused
    results = {member.dst.id: result_name(at) for at, member in enumerate(fused.fused)}
    names = dict(zip(_reads(head), calls[0].inputs, strict=True)) if _is_term(head) else {}
    extras: dict[str, _Read] = {}

    def source(read: _Read) -> str | float:
        if read[0].id in results:
            return results[read[0].id]
        if (number := _number(program, read[0])) is not None:
            return number
        if read not in names:
            names[read] = f"leaf{len(extras)}"
            extras[names[read]] = read
        return names[read]

    first = Term(calls[0], tuple(calls[0].inputs))
    tail = (Term(call, tuple(map(source, _reads(each)))) for each, call in zip(rest, calls[1:], strict=True))
    terms = (first, *tail)
    inputs = {**calls[0].inputs, **{name: value.tensor for name, (value, _, _) in extras.items()}}
    views = (*head.views, *((name, view) for name, (_, view, _) in extras.items() if view))
    call = Call(head.op, inputs, {"dst": fused.dst.tensor}, calls[0].attrs, views, terms)
    return call, {name: value for name, (value, _, _) in extras.items()}


class _Group:
    """Grows back from its last operation, over results that nothing else reads."""

    def __init__(self, program: Program, uses: Mapping[int, int], last: Operation) -> None:
        self._program, self._uses, self._members = program, uses, [last]

    def grown(self, places: Mapping[Operation, int]) -> list[Operation]:
        """In an order that runs."""
        while len(self._members) < _MOST_OPERATIONS:
            larger = (sorted([each, *self._members], key=places.__getitem__) for each in self._own() if _is_term(each))
            if not (members := next(filter(self._fits_a_launch, larger), None)):
                break
            self._members = members
        heads = sorted(self._own(), key=places.__getitem__, reverse=True)
        return [*filter(self._takes_as_tail, heads)][:1] + self._members

    def _own(self) -> Iterator[Operation]:
        """Those outside whose result only the members read, each element once and in order."""
        reads = (read for member in self._members for read in _reads(member))
        whole = (value for value, view, onto in reads if not view and not onto and not value.constant)
        for producer, count in Counter(filter(None, map(self._program.producer, whole))).items():
            if producer not in self._members and len(producer.outputs) == 1 and count == self._uses[producer.dst.id]:
                yield producer

    def _fits_a_launch(self, members: Sequence[Operation]) -> bool:
        own = _reads(members[0])
        return len(own) + len({*_outside(self._program, members)} - {*own}) <= _MOST_INPUTS

    def _takes_as_tail(self, head: Operation) -> bool:
        attrs, dtype, shape = head.attrs, head.dst.dtype, head.dst.shape
        if not head.is_a("takes_tail") or head.fused or {dtype, head.src.dtype} != {self._members[-1].dst.dtype}:
            return False
        leaves = _outside(self._program, [head, *self._members])
        # A normalization's own scale and offset are leaves too.
        own = len(head.operands) - 1 if head.is_a("normalization") else 0
        is_dense = attrs.get("layout", "NHWC") == "NHWC" and attrs.get("groups", 1) == 1
        row = shape[-1] if shape else 1
        return len(leaves) + own <= _MOST_LEAVES and all(
            is_dense
            and row % _LANES == value.tensor.size % row == 0
            and value.dtype == dtype
            and _repeats(value, onto)
            and not view
            for value, view, onto in leaves
        )


def _is_term(operation: Operation) -> bool:
    """One that `jumps` must see its input as it is stored, or a rounding would move its result by a whole step."""
    is_real = all(each.dtype in FLOATS for each in (*operation.operands, operation.dst))
    is_smooth = not operation.is_a("jumps") and operation.attrs.get("rounding") != "down"
    return operation.is_a("elementwise") and is_real and is_smooth


def _reads(operation: Operation) -> list[_Read]:
    views, dst = dict(operation.views), operation.dst.tensor
    return [
        (value, views.get(operand.name), None if value.tensor.size == dst.size else dst.shape)
        for operand, value in zip(operation.operator.inputs, operation.inputs, strict=False)
        if value
    ]


def _outside(program: Program, members: Sequence[Operation]) -> list[_Read]:
    """The tensors that all but the first read from memory."""
    inside = {member.dst.id for member in members}
    reads = (read for member in members[1:] for read in _reads(member))
    return [*dict.fromkeys(read for read in reads if read[0].id not in inside and _number(program, read[0]) is None)]


def _number(program: Program, value: Value) -> float | None:
    return float(program.data(value).item()) if value.constant and value.tensor.size == 1 else None


def _repeats(value: Value, onto: tuple[int, ...] | None) -> bool:
    """Whether broadcasting only lays the whole tensor end to end."""
    first = next((at for at, size in enumerate(value.shape) if size > 1), value.rank)
    return onto is None or value.shape[first:] == onto[len(onto) - value.rank + first :]
