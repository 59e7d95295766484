"""The fuser: a tree of element-wise operations on floats becomes one launch, or the tail of the one before it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import prod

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
    operations = program.needed(roots)
    fuser, taken = _Fuser(program, operations, program.uses(roots)), set[Operation]()
    for last in reversed(operations):
        if last in fuser.terms and last not in taken:
            members = fuser.group(last)
            taken.update(members)
            if len(members) > 1:
                head, dst = members[0], last.dst.viewed(members[0].dst.shape)
                extras = tuple([value for value, _, _ in fuser.outside(members)])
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
        if _is_number(read[0]):
            return float(program.data(read[0]).item())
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


class _Fuser:
    """`terms` has what each operation reads that may be one."""

    def __init__(self, program: Program, operations: Sequence[Operation], uses: Mapping[int, int]) -> None:
        self._program, self._uses = program, uses
        self._place = {operation: at for at, operation in enumerate(operations)}.__getitem__
        self.terms = {each: _reads(each) for each in operations if _is_term(each)}

    def group(self, last: Operation) -> list[Operation]:
        """Grows back from the last operation, over results that nothing else reads. In an order that runs."""
        members = [last]
        while (own := self._own(members)) and len(members) < _MOST_OPERATIONS:
            larger = (sorted([each, *members], key=self._place) for each in own if each in self.terms)
            if not (fitting := next(filter(self._fits_a_launch, larger), None)):
                break
            members = fitting
        for head in sorted(own, key=self._place, reverse=True):
            if self._takes_as_tail(head, members):
                return [head, *members]
        return members

    def outside(self, members: Sequence[Operation]) -> list[_Read]:
        """The tensors that all but the first read from memory."""
        inside = {member.dst.id for member in members}
        reads = [read for member in members[1:] for read in self.terms[member] if read[0].id not in inside]
        return [read for read in dict.fromkeys(reads) if not _is_number(read[0])]

    def _own(self, members: Sequence[Operation]) -> list[Operation]:
        """Those outside whose result only the members read, each element once and in order."""
        counts: dict[Operation, int] = {}
        for member in members:
            for value, view, onto in self.terms[member]:
                if not (view or onto or value.constant) and (producer := self._program.producer(value)):
                    counts[producer] = counts.get(producer, 0) + 1
        return [
            each
            for each, count in counts.items()
            if each not in members and len(each.outputs) == 1 and count == self._uses[each.dst.id]
        ]

    def _fits_a_launch(self, members: Sequence[Operation]) -> bool:
        own = self.terms[members[0]]
        return len(own) + len({*self.outside(members)} - {*own}) <= _MOST_INPUTS

    def _takes_as_tail(self, head: Operation, members: Sequence[Operation]) -> bool:
        attrs, dtype, shape = head.attrs, head.dst.dtype, head.dst.shape
        if not head.is_a("takes_tail") or head.fused or {dtype, head.src.dtype} != {members[-1].dst.dtype}:
            return False
        leaves = self.outside([head, *members])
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
    if not operation.is_a("elementwise") or operation.is_a("jumps") or operation.attrs.get("rounding") == "down":
        return False
    return {each.tensor.dtype for each in (*operation.operands, operation.dst)}.issubset(FLOATS)


def _reads(operation: Operation) -> list[_Read]:
    views, shape = dict(operation.views), operation.dst.shape
    size = prod(shape)
    return [
        (value, views.get(name), None if prod(value.tensor.shape) == size else shape)
        for name, value in operation.named_inputs().items()
    ]


def _is_number(value: Value) -> bool:
    return value.constant and value.tensor.size == 1


def _repeats(value: Value, onto: tuple[int, ...] | None) -> bool:
    """Whether broadcasting only lays the whole tensor end to end."""
    first = next((at for at, size in enumerate(value.shape) if size > 1), value.rank)
    return onto is None or value.shape[first:] == onto[len(onto) - value.rank + first :]
