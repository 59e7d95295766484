"""The host's side of tail.h: a call's terms as a program's macros and a launch's numbers."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from opmatrix.kernels.plan import Operand
from opmatrix.kernels.source import source_constant
from opmatrix.kernels.values import stored_token
from opmatrix.matrix.dtypes import STANDARD_TYPES
from opmatrix.validation.tensor import Call, Term, result_name

_FILE = "tail.h"


class Spelled(NamedTuple):
    """What a launch adds to its program's macros, to the buffers that it reads, and to its parameters."""

    defines: Mapping[str, object]
    reads: Sequence[str | None]
    params: Mapping[str, Any]


def tail_of(dst: Operand) -> Spelled:
    """For the kernel that writes `dst`."""
    if not dst.tail:
        return Spelled({}, (), {})
    terms, leaves = dst.tail
    places = {result_name(0): 0} | {name: at for at, name in enumerate(leaves, 1)}
    text, numbers = spelled_terms(terms, [places] * len(terms), first_result=1)
    reads = [*(each.buffer for each in leaves.values()), *[None] * (source_constant(_FILE, "MAX_LEAVES") - len(leaves))]
    params = {"tail": {"numbers": numbers, "periods": [each.tensor.size for each in leaves.values()]}}
    return Spelled({"TERMS": text, "LEAF": stored_token(dst.type), "LEAVES": len(leaves)}, reads, params)


def with_first_term(dst: Operand, op: str, name: str, leaf: Operand) -> Operand:
    """`dst` with one more operation, on the kernel's result and the leaf, before those that it has."""
    terms, leaves = dst.tail or ((), {})
    later = {result_name(at): result_name(at + 1) for at in range(len(terms))}
    moved = (term._replace(sources=tuple(later.get(str(each), each) for each in term.sources)) for term in terms)
    return dst._replace(tail=((Term(Call(op, {}, {}, {}), (result_name(0), name)), *moved), {name: leaf, **leaves}))


def spelled_terms(
    terms: Sequence[Term], places: Sequence[Mapping[str, int]], first_result: int
) -> tuple[str, list[float]]:
    """`places` say, for each term, which of the kernel's values its tensors are. Numbers stay out of the text."""
    lines: list[str] = []
    numbers: list[float] = []
    results: dict[str, int] = {}
    under_tanh: dict[object, list[str]] = {}

    def number(value: float) -> str:
        numbers.append(value)
        return f"NUMBER({len(numbers) - 1})"

    def add(operation: str, operands: Sequence[str], factor: str = "1") -> int:
        at = source_constant(_FILE, "MAX_INPUTS") + len(lines)
        lines.append(f"TERM({at}, {operation}, {operands[0]}, {operands[-1]}, {factor})")
        return at

    for position, (term, own) in enumerate(zip(terms, places, strict=True), first_result):
        attrs, known = term.call.attrs, {**own, **results}
        operands = [f"VALUE({known[each]})" if isinstance(each, str) else number(each) for each in term.sources]
        operation, factor = _operation(term), attrs.get("alpha", attrs.get("scale", 1))
        if operation == "tanh":
            under_tanh[result_name(position)] = operands
        elif operation == "add":
            # GELU's tanh form. And the order of a sum should not make another program.
            is_gelu = 1 in term.sources and (inner := [under_tanh[x] for x in term.sources if x in under_tanh])
            operation, operands = ("tanh_plus_one", inner[0]) if is_gelu else (operation, sorted(operands))
        at = add(operation, operands, "1" if factor == 1 else number(factor))
        fused = attrs.get("activation", "none")
        results[result_name(position)] = at if fused == "none" else add(fused, [f"VALUE({at})"])
    return " ".join(lines), numbers


def _operation(term: Term) -> str:
    call = term.call
    if call.op == "cast":
        return f"as_{stored_token(STANDARD_TYPES[call.outputs['dst'].dtype])}"
    return "cube" if (call.op, term.sources[-1]) == ("pow", 3) else str(call.attrs.get("function", call.op))
