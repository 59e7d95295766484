"""What becomes of a node that a delegate leaves to another target."""

from collections.abc import Iterable, Mapping, Set
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec.structs import replace

from opmatrix.matrix.graph_handling import GraphHandling
from opmatrix.matrix.model import Outcome
from opmatrix.validation.verdict import Finding

if TYPE_CHECKING:
    from msgspec import Struct

DYNAMIC_TENSOR = "dynamic-tensor"

_Verdict = TypeVar("_Verdict", bound="Struct")


def asks_fallback(handling: GraphHandling, outcome: Outcome, op: str) -> bool:
    """A delegate that `needs_fallback` brings the kernels of its own custom operators, which have a domain."""
    return outcome == "fallback" or (handling.needs_fallback and outcome != "refused" and ":" not in op)


def fallen_back(
    verdict: _Verdict, theirs: Any, fallback: str, excused: Set[str], offered: tuple[Any, str] | None = None
) -> _Verdict:
    """A config's or a node's verdict, given that of the target which must run it or prepare it.

    `offered` has the verdict and the name of a delegate that is asked about a node that is left.
    """
    own: Any = verdict
    is_prepared = theirs.supported is not False or all(each.rule in excused for each in theirs.failures)
    if own.outcome != "fallback" and is_prepared:
        return verdict
    # Only the delegate's own rows say which of the types that the fall-back lacks it still prepares.
    lacks_types = all(any(each.rule == "types" for each in side.failures) for side in (own, theirs))
    if offered and is_prepared and not lacks_types and offered[0].supported:
        return verdict
    if offered and offered[0].outcome == "refused" and theirs.supported is not False:
        theirs, fallback = offered
    role = "where it falls back" if own.outcome == "fallback" else "which prepares it first"
    said = {each.message for each in (*own.failures, *own.warnings)}
    failures, warnings = (
        [replace(each, message=f"On {fallback}, {role}: {each.message}") for each in found if each.message not in said]
        for found in (theirs.failures, theirs.warnings)
    )
    outcome = "refused" if theirs.supported is False else "fallback"
    findings = {"failures": own.failures + failures, "warnings": own.warnings + warnings}
    return replace(verdict, supported=False, outcome=outcome, **findings)


def constant_inputs(config: Mapping[str, Any]) -> dict[str, bool]:
    """Whether each input that is present is a constant."""
    given = {name: x if isinstance(x, list | tuple) else [x] for name, x in config.get("inputs", {}).items() if x}
    return {name: all(isinstance(x, dict) and x.get("constant") for x in each) for name, each in given.items()}


def with_batch_of_one(operands: Any) -> Any:
    """A config's tensors, with 1 for each first size that is left open."""
    match operands:
        case {"shape": [str() | None, *rest]}:
            return {**operands, "shape": [1, *rest]}
        case dict() if "dtype" not in operands:
            return {name: with_batch_of_one(each) for name, each in operands.items()}
        case list():
            return [*map(with_batch_of_one, operands)]
    return operands


def is_folded(handling: GraphHandling, op: str, config: Mapping[str, Any]) -> bool:
    """Whether the fall-back computes it as the model loads, so that no node is left to place."""
    return handling.folds(op) and all(constant_inputs(config).values())


def dynamic_cause(handling: GraphHandling, op: str, is_constant: Mapping[str, bool]) -> str:
    """Why the size of a node's result is known only when it runs, if so. `is_constant` has its present inputs."""
    if (deciding := handling.dynamic_unless_constant.get(op)) is None:
        return ""
    if not deciding:
        return f"the size of what {op} gives depends on the values that it reads"
    computed = [name for name in deciding if not is_constant.get(name, True)]
    return f"the {computed[0]} of this {op} is not a constant" if computed else ""


def dynamic_refusal(target: str, cause: str, docs: str) -> Finding:
    return Finding(DYNAMIC_TENSOR, f"{target} loads no model with a tensor of dynamic size, and {cause}.", docs)


def variable_refusal(target: str, op: str, docs: str) -> Finding:
    said = f"{target} loads no model with a variable tensor, and this {op} keeps its state in one."
    return Finding("variable-tensor", said, docs)


def edge_refusal(handling: GraphHandling, target: str, edges: Iterable[tuple[str | None, int]]) -> Finding | None:
    """`edges` are the types and ranks of those of a node's tensors that are inputs or outputs of its model."""
    for dtype, rank in edges if handling.refuses_at_edges else ():
        if rank and dtype in handling.refuses_at_edges:
            said = f"{target} loads no model with an input or output of {dtype}, unless it is a scalar."
            return Finding("model-edge", said, f"/?target={target}")
    return None
