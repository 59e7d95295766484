"""Recognises the half turn of a rotary embedding: a row's second half, negated, then its first."""

from collections.abc import Sequence

from opmatrix.compiler.builder import Builder
from opmatrix.compiler.lowering.movement import reverse
from opmatrix.compiler.operation import FLOATS, Operation, Value
from opmatrix.compiler.passes.strides import moved_views
from opmatrix.compiler.program import Program
from opmatrix.validation.views import View


def use_rotations(program: Program, roots: Sequence[Value]) -> None:
    """It becomes a view that swaps the halves, times a row of signs, which the fuser joins with what follows."""
    for operation in program.needed(roots):
        dst = operation.dst
        if operation.op != "concatenate" or len(operation.operands) != 2 or dst.dtype not in FLOATS:
            continue
        negated, first = operation.operands
        negation = program.writer(negated)
        if not negation or negation.op != "neg" or operation.attrs["axis"] % dst.rank != dst.rank - 1:
            continue
        half = first.shape[-1]
        src = _cut_from(program, first, dst.shape, slice(half))
        if (
            src
            and negated.shape == first.shape
            and src == _cut_from(program, negation.src, dst.shape, slice(half, None))
        ):
            b = Builder(program, operation.node)
            swapped = reverse(b, src.viewed((src.tensor.size // (2 * half), 2, half)), [1]).viewed(dst.shape)
            signs = b.constant([-1] * half + [1] * half, dst.dtype)
            program.define(Operation("mul", (swapped, signs), (dst,), {}, operation.node))


def _cut_from(program: Program, part: Value, shape: tuple[int, ...], columns: slice) -> Value | None:
    """The tensor of this shape of which the part is those columns."""
    cut = program.writer(part)
    if not cut or cut.src.shape != shape or cut.src.constant:
        return None
    whole = View.whole(cut.src.tensor.size)
    views = dict(zip(cut.outputs, moved_views(cut, whole), strict=False))
    return cut.src if views.get(part) == whole.sliced(shape, {len(shape) - 1: columns}) else None
