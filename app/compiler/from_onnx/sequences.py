"""ONNX's sequences of tensors, whose lengths and positions are constants. They exist only while a file is lowered."""

from collections.abc import Callable, Sequence

from opmatrix.compiler.builder import Builder, Operands, no_mapping
from opmatrix.compiler.lowering import movement
from opmatrix.compiler.operation import Value

# Of a node's operands, and the items of the first if that is a sequence. A list is a new sequence.
SequenceLowering = Callable[[Builder, Operands, Sequence[Value]], Value | list[Value]]


def _split(b: Builder, n: Operands, _: Sequence[Value]) -> list[Value]:
    axis, given = movement.position(n.attrs.get("axis", 0), n[0].rank), n.optional(1)
    size, sizes = n[0].shape[axis], b.ints(given, "sizes") if given else [1]
    if not given or not given.rank:
        sizes = [min(sizes[0], size - start) for start in movement.counted(b, size)[:: sizes[0]].tolist()]
    parts = movement.split(b, n[0], axis, sizes)
    return parts if given or n.attrs.get("keepdims", 1) else [movement.squeeze(b, each, [axis]) for each in parts]


def _insert(b: Builder, n: Operands, items: Sequence[Value]) -> list[Value]:
    at = _place(b, n[2], len(items), len(items)) if n.optional(2) else len(items)
    b.program.charge(8 * len(items))
    return [*items[:at], n[1], *items[at:]]


def _concatenate(b: Builder, n: Operands, items: Sequence[Value]) -> Value:
    if not items:
        raise no_mapping("joining a sequence that is empty")
    axis = n.attrs["axis"]
    return b.emit("stack", *items, axis=axis) if n.attrs.get("new_axis") else movement.concatenate(b, items, axis)


def _place(b: Builder, given: Value, length: int, last: int) -> int:
    (at,) = b.ints(given, "a position in a sequence")
    if not -length <= at <= last:
        raise ValueError(f"{at} is no position in a sequence of {length}")
    return at


SEQUENCES: dict[str, SequenceLowering] = {
    "SequenceEmpty": lambda b, n, items: [],
    "SequenceConstruct": lambda b, n, items: n.all(),
    "SplitToSequence": _split,
    "SequenceInsert": _insert,
    "SequenceAt": lambda b, n, items: items[_place(b, n[1], len(items), len(items) - 1)],
    "SequenceLength": lambda b, n, items: b.constant(len(items), "S64"),
    "ConcatFromSequence": _concatenate,
}
