"""What an expression reads, which decides the broken rules that silence it and the values that its message shows.

A fact is an attribute's name, `capabilities`, or one aspect of a tensor: `src.dtype`, `src.shape`, `src.quantization`.
"""

from collections.abc import Iterator

from opmatrix.matrix import tree
from opmatrix.matrix.model import Operator
from opmatrix.matrix.tree import FIELDS, FUNCTIONS, TENSOR, TENSORS, Expr

_PARTIAL = {"present", *(name for name, function in FUNCTIONS.items() if function.partial)}


def facts_read(*roots: Expr | None) -> list[str]:
    facts: dict[str, None] = {}
    for root in roots:
        if root:
            _collect(root, {}, facts)
    return list(facts)


def _collect(node: Expr, loops: dict[str, str], facts: dict[str, None]) -> None:
    match node:
        case tree.Reference() if node.type == TENSORS:
            facts[f"{node.name}.shape"] = None
        case tree.Reference() if node.type != TENSOR:
            facts[node.name] = None
        case tree.Field():
            facts.update({f"{operand_of(node.tensor, loops)}.{aspect}": None for aspect in FIELDS[node.name].aspects})
        case tree.Apply(function="same_quantization"):
            facts.update({f"{operand_of(tensor, loops)}.quantization": None for tensor in node.arguments})
        case tree.Apply(function="capable"):
            facts["capabilities"] = None
        case tree.Comprehension() if node.source.type == TENSORS:
            loops = {**loops, node.variable.name: operand_of(node.source, loops)}
    for child in tree.children(node):
        _collect(child, loops, facts)


def operand_of(tensor: Expr, loops: dict[str, str]) -> str:
    """The operand that a tensor-valued node belongs to; `loops` ties comprehension variables to theirs."""
    if isinstance(tensor, tree.Item):
        return operand_of(tensor.items, loops)
    assert isinstance(tensor, tree.Reference | tree.Variable), "no other node has a tensor's type"
    return loops.get(tensor.name, tensor.name) if isinstance(tensor, tree.Variable) else tensor.name


def capabilities_read(*roots: Expr | None) -> Iterator[str]:
    for node in tree.walk(*roots):
        match node:
            case tree.Apply(function="capable", arguments=(tree.Literal(value=str(name)),)):
                yield name


def fields_read(operator: Operator) -> set[str]:
    """Of any tensor, by any of its expressions."""
    roots = [root for rule in operator.rules for root in (rule.when, rule.require)]
    roots += [fault.when for fault in operator.warnings]
    for output in operator.outputs:
        roots += [output.shape, *((output.keeps.when, output.keeps.channel_axis) if output.keeps else ())]
    return {node.name for node in tree.walk(*roots) if isinstance(node, tree.Field)}


def lists_zero_points(operator: Operator) -> bool:
    """Whether a tensor may have one for each channel. Rules that know of only one would pass over the others."""
    return operator.is_symbolic or "zero_points" in fields_read(operator)


def optionals_assumed(*roots: Expr | None) -> list[str]:
    """The optional names that are read but never tested with present(). A rule applies only where they are given."""
    nodes = list(tree.walk(*roots))
    tested = [node.arguments[0] for node in nodes if isinstance(node, tree.Apply) and node.function == "present"]
    optional = (node for node in nodes if isinstance(node, tree.Reference) and node.optional and node not in tested)
    return list(dict.fromkeys(node.name for node in optional))


def can_be_undefined(*roots: Expr | None) -> bool:
    """Whether evaluating could index out of range, divide by zero, overflow or read something absent."""
    return any(
        isinstance(node, tree.Item)
        or (isinstance(node, tree.Binary) and node.operator in ("/", "//", "%"))
        or (isinstance(node, tree.Apply) and (node.function in _PARTIAL or node.function.startswith("checked_")))
        or (isinstance(node, tree.Apply) and node.function in ("min", "max") and len(node.arguments) == 1)
        or (isinstance(node, tree.Field) and node.name.startswith("has_"))
        for node in tree.walk(*roots)
    )


def values_seen(when: Expr | None, require: Expr) -> list[Expr]:
    """The terms whose values explain a refusal: those of the requirement, then those of its condition."""
    assumed = optionals_assumed(when, require)
    terms: dict[Expr, None] = {}

    def visit(node: Expr, loop: tree.Comprehension | None) -> None:
        match node:
            case tree.Named() if node.type == tree.DTYPES:
                pass
            case tree.Apply(function="present" | "len", arguments=(tree.Reference() as subject,)) if (
                node.function == "present" or subject.type == TENSORS
            ):
                terms[node] = None
            case tree.Apply(function="min" | "max", arguments=(tree.Field(tensor=tensor),)) if (
                tensor == tree.EACH_TENSOR or (isinstance(tensor, tree.Reference) and not tensor.optional)
            ):
                terms[node] = None
            case tree.Apply(function="same_quantization"):
                for tensor in node.arguments:
                    for name in ("scale", "zero_point"):
                        visit(tree.Field(FIELDS[name].type, tensor, name), loop)
            case tree.Field(tensor=tree.Variable() as variable) if loop and variable == loop.variable:
                terms[tree.Comprehension(tree.list_of(node.type), node, variable, loop.source, None)] = None
            case tree.Reference() | tree.Named() | tree.Field() | tree.Part():
                inner = list(tree.walk(node))
                absent = any(isinstance(n, tree.Reference) and n.optional and n.name not in assumed for n in inner)
                looped = not isinstance(node, tree.Named) and any(
                    isinstance(n, tree.Variable) and n.name != "tensor" for n in inner
                )
                if node.type not in (TENSOR, TENSORS) and not looped and (not absent or isinstance(node, tree.Named)):
                    terms[node] = None
            case _:
                over_tensors = isinstance(node, tree.Comprehension) and node.source.type == TENSORS
                for child in tree.children(node):
                    visit(child, node if over_tensors and isinstance(node, tree.Comprehension) else loop)

    for root in (require, when):
        if root:
            visit(root, None)
    return list(terms)
