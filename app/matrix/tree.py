"""The typed tree of a rule expression. English, Python and C++ are all rendered from it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeGuard


@dataclass(frozen=True, slots=True)
class Type:
    name: str
    item: "Type | None" = None

    def __str__(self) -> str:
        return f"list of {self.item}" if self.item else self.name


def list_of(item: Type) -> Type:
    return Type("list", item)


INT, FLOAT, BOOL = Type("int"), Type("float"), Type("bool")
CHOICE, DTYPE, TENSOR = Type("choice"), Type("data type"), Type("tensor")
INTS, BOOLS, DTYPES, TENSORS = list_of(INT), list_of(BOOL), list_of(DTYPE), list_of(TENSOR)
# A string is any text, where a choice is one of a list. Of something opaque, a rule sees only whether it is present.
STRING, OPAQUE = Type("string"), Type("opaque value")
INT_LISTS, FLOATS, STRINGS = list_of(INTS), list_of(FLOAT), list_of(STRING)


@dataclass(frozen=True, slots=True)
class Literal:
    """A number, a truth value, a choice, a string or a data type."""

    type: Type
    value: int | float | bool | str


@dataclass(frozen=True, slots=True)
class Reference:
    """An operand or an attribute of the operator."""

    type: Type
    name: str
    optional: bool = False


@dataclass(frozen=True, slots=True)
class Variable:
    """The variable of a comprehension, or `tensor` in a rule with `each`."""

    type: Type
    name: str


@dataclass(frozen=True, slots=True)
class Named:
    """A `let` or a type set: it reads as its name and computes as its body."""

    type: Type
    name: str
    body: "Expr"


@dataclass(frozen=True, slots=True)
class Field:
    """One of FIELDS, of a tensor."""

    type: Type
    tensor: "Expr"
    name: str


@dataclass(frozen=True, slots=True)
class Part:
    """A named axis of a tensor, or a named item of an attribute: `src.height`, `padding.top`."""

    type: Type
    owner: Reference
    name: str
    body: "Expr"


@dataclass(frozen=True, slots=True)
class Item:
    """Indexing, as in Python: a negative index counts from the end, and one out of range is undefined."""

    type: Type
    items: "Expr"
    index: "Expr"


@dataclass(frozen=True, slots=True)
class Slice:
    type: Type
    items: "Expr"
    start: "Expr | None"
    stop: "Expr | None"


@dataclass(frozen=True, slots=True)
class ListOf:
    type: Type
    items: tuple["Expr", ...]


@dataclass(frozen=True, slots=True)
class Apply:
    """One of FUNCTIONS, on its arguments. `'fp16' in capabilities` is the function `capable`."""

    type: Type
    function: str
    arguments: tuple["Expr", ...]


@dataclass(frozen=True, slots=True)
class Unary:
    """`not` or `-`."""

    type: Type
    operator: str
    operand: "Expr"


@dataclass(frozen=True, slots=True)
class Binary:
    """Arithmetic, joining of lists, a comparison, `in`, `and` or `or`, each with Python's meaning."""

    type: Type
    operator: str
    left: "Expr"
    right: "Expr"


@dataclass(frozen=True, slots=True)
class Conditional:
    type: Type
    condition: "Expr"
    then: "Expr"
    otherwise: "Expr"


@dataclass(frozen=True, slots=True)
class Comprehension:
    type: Type
    element: "Expr"
    variable: Variable
    source: "Expr"
    condition: "Expr | None"


_Name = Reference | Variable | Named | Field | Part
Expr = Literal | _Name | Item | Slice | ListOf | Apply | Unary | Binary | Conditional | Comprehension

EACH_TENSOR = Variable(TENSOR, "tensor")


@dataclass(frozen=True, slots=True)
class FieldKind:
    type: Type
    english: str
    aspects: tuple[str, ...]


# A tensor has three aspects that a broken rule can leave unknown: dtype, shape and quantization.
FIELDS = {
    "dtype": FieldKind(DTYPE, "type", ("dtype",)),
    "lowest": FieldKind(INT, "lowest stored value", ("dtype",)),
    "highest": FieldKind(INT, "highest stored value", ("dtype",)),
    "shape": FieldKind(INTS, "shape", ("shape",)),
    "rank": FieldKind(INT, "rank", ("shape",)),
    "trimmed_rank": FieldKind(INT, "rank without leading 1s", ("shape",)),
    "size": FieldKind(INT, "number of elements", ("shape",)),
    "values": FieldKind(INTS, "data", ("shape",)),
    "scale": FieldKind(FLOAT, "scale", ("quantization",)),
    "scale_count": FieldKind(INT, "number of scales", ("quantization",)),
    "zero_point": FieldKind(INT, "zero point", ("quantization",)),
    "axis": FieldKind(INT, "channel axis", ("quantization", "shape")),
}
# Format 1 had only those, and a file may have named an axis like any other. The axis then wins.
RESERVED_FIELDS = frozenset(FIELDS)
VALUE_FACTS = ("least", "greatest", "channel_sum")
FIELDS |= {
    "bits": FieldKind(INT, "width in bits", ("dtype",)),
    "bytes": FieldKind(INT, "size in bytes", ("shape", "dtype")),
    "static": FieldKind(BOOL, "of a static shape", ("shape",)),
    "scales": FieldKind(FLOATS, "list of scales", ("quantization",)),
    "zero_points": FieldKind(INTS, "list of zero points", ("quantization",)),
    "constant": FieldKind(BOOL, "constant", ("constant",)),
    "least": FieldKind(FLOAT, "least value", ("data",)),
    "greatest": FieldKind(FLOAT, "greatest value", ("data",)),
    "channel_sum": FieldKind(FLOAT, "largest sum of magnitudes over a channel", ("data",)),
}


@dataclass(frozen=True, slots=True)
class Function:
    """`english` is a format of the arguments; in a predicate, `{be}` takes the sentence's mood."""

    parameters: tuple[Type, ...]
    result: Type
    english: str
    partial: bool = False


FUNCTIONS = {
    # These three also take floats, and the last two one list.
    "abs": Function((INT,), INT, "|{0}|"),
    "min": Function((INT, INT), INT, "least"),
    "max": Function((INT, INT), INT, "greatest"),
    "sum": Function((INTS,), INT, "the sum of {0}"),
    "product": Function((INTS,), INT, "the product of {0}", partial=True),
    "count": Function((INTS, INT), INT, "how often {1} occurs in {0}"),
    "index": Function((INTS, INT), INT, "the position of {1} in {0}", partial=True),
    "range": Function((INT,), INTS, "the numbers below {0}", partial=True),
    "distinct": Function((INTS,), BOOL, "{0} {be} free of repeats"),
    "broadcastable": Function((INTS, INTS), BOOL, "{0} {be} broadcastable with {1}"),
    "broadcast": Function((INTS, INTS), INTS, "the broadcast of {0} with {1}"),
    "replace": Function((INTS, INT, INT), INTS, "{0} with {2} at {1}", partial=True),
    "remove": Function((INTS, INT), INTS, "{0} without position {1}", partial=True),
    "insert": Function((INTS, INT, INT), INTS, "{0} with {2} inserted at {1}", partial=True),
    "slice_length": Function((INT, INT, INT, INT), INT, "the length of {1}:{2}:{3} within {0}", partial=True),
    "same_quantization": Function((TENSOR, TENSOR), BOOL, "{0} {be} quantized exactly as {1} is"),
    "all": Function((BOOLS,), BOOL, "all of {0} {be} true"),
    "any": Function((BOOLS,), BOOL, "one of {0} {be} true"),
    # These two take any list, and any optional operand or attribute.
    "len": Function((INTS,), INT, "the length of {0}"),
    "present": Function((TENSOR,), BOOL, "{0} {be} given"),
}


def is_type_set(node: Expr) -> TypeGuard[Named]:
    return isinstance(node, Named) and node.name[0].isupper()


def children(node: Expr) -> tuple[Expr, ...]:
    match node:
        case Named() | Part():
            return (node.body,)
        case Field():
            return (node.tensor,)
        case Item():
            return node.items, node.index
        case Slice():
            return tuple(part for part in (node.items, node.start, node.stop) if part)
        case ListOf():
            return node.items
        case Apply():
            return node.arguments
        case Unary():
            return (node.operand,)
        case Binary():
            return node.left, node.right
        case Conditional():
            return node.condition, node.then, node.otherwise
        case Comprehension():
            return tuple(part for part in (node.source, node.condition, node.element) if part)
    return ()


def walk(*roots: Expr | None) -> Iterator[Expr]:
    """Every node under the roots, parents first and left to right."""
    pending = [root for root in reversed(roots) if root]
    while pending:
        yield (node := pending.pop())
        pending.extend(reversed(children(node)))
