"""Builds an operator's inputs and outputs, and gives their axes names."""

from opmatrix.matrix import tree
from opmatrix.matrix.bounds import MAX_RANK
from opmatrix.matrix.document import Path
from opmatrix.matrix.model import Dims, InputOperand, KeptQuantization, OutputOperand
from opmatrix.matrix.namespace import Namespace
from opmatrix.matrix.spec import InputSpec, Names, OutputSpec
from opmatrix.matrix.vocabulary import IDENTIFIER
from opmatrix.spelling import unknown

LAYOUT = "layout"
MAX_LAYOUTS = 16


def build_input(name: str, stated: InputSpec, path: Path, namespace: Namespace) -> InputOperand:
    if stated.variadic and (stated.optional or stated.dims is not None or stated.decides_shape):
        raise namespace.error(path, f"{name} is variadic, so it takes no `optional`, `dims` or `decides_shape`")
    dims = _dims(stated.dims, path, namespace)
    return InputOperand(name, stated.optional, stated.variadic, dims, stated.decides_shape)


def build_output(name: str, stated: OutputSpec, path: Path, namespace: Namespace) -> OutputOperand:
    dims = _dims(stated.dims, path, namespace)
    if stated.variadic and (dims or stated.optional or isinstance(stated.shape, dict)):
        raise namespace.error(path, f"{name} is variadic, so it takes no `dims` or `optional`, and one `shape`")
    keeps, at = None, (*path, "keeps_quantization")
    if kept := stated.keeps_quantization:
        keeps = KeptQuantization(
            source=namespace.parse(kept.of, at, tree.TENSOR),
            when=namespace.parse(kept.when, at, tree.BOOL) if kept.when else None,
            channel_axis=namespace.parse(kept.channel_axis, at, tree.INT),
        )
    shape = _shape(stated, dims, (*path, "shape"), namespace)
    return OutputOperand(name, stated.variadic, dims, shape, keeps, stated.optional)


def declare_operand(operand: InputOperand | OutputOperand, path: Path, namespace: Namespace) -> None:
    reference = tree.Reference(tree.TENSORS if operand.variadic else tree.TENSOR, operand.name, operand.optional)
    namespace.declare(operand.name, reference, path)
    shape, parts = tree.Field(tree.INTS, reference, "shape"), namespace.parts.setdefault(operand.name, {})
    for axis in axis_names(operand.dims):
        positions = {layout: tree.Literal(tree.INT, axes.index(axis)) for layout, axes in operand.dims.items()}
        index = _by_layout(dict(positions), namespace)
        parts[axis] = tree.Part(tree.INT, reference, axis, tree.Item(tree.INT, shape, index))
        parts[f"{axis}_axis"] = tree.Part(tree.INT, reference, f"{axis}_axis", index)
        namespace.vocabulary.reading.spend(len(positions), path)


def axis_names(dims: Dims) -> tuple[str, ...]:
    return next(iter(dims.values()), ())


def _shape(stated: OutputSpec, dims: Dims, path: Path, namespace: Namespace) -> tree.Expr | None:
    if stated.shape is None:
        return None
    if isinstance(stated.shape, str):
        return namespace.parse(stated.shape, path, tree.INT_LISTS if stated.variadic else tree.INTS)
    if not dims or set(stated.shape) != set(axis_names(dims)):
        raise namespace.error(path, "a shape by axis needs `dims`, and one expression for each of its axes")
    before = namespace.terms
    sizes = {axis: namespace.parse(text, (*path, axis), tree.INT) for axis, text in stated.shape.items()}
    namespace.terms += (namespace.terms - before) * (len(dims) - 1)
    shapes = {layout: tree.ListOf(tree.INTS, tuple(sizes[axis] for axis in axes)) for layout, axes in dims.items()}
    return _by_layout(dict(shapes), namespace)


def _dims(stated: Names | None, path: Path, namespace: Namespace) -> Dims:
    if stated is None:
        return {}
    if isinstance(stated, list):
        dims = {"": tuple(stated)}
    elif stated not in namespace.vocabulary.dimensions:
        raise namespace.error(path, unknown("entry of `dimensions`", stated, namespace.vocabulary.dimensions))
    else:
        by_layout, layouts = namespace.vocabulary.dimensions[stated][1], namespace.choices.get(LAYOUT, ())
        if not layouts or any(layout not in by_layout for layout in layouts):
            raise namespace.error(path, f"`dims: {stated}` needs a `layout` attribute of {', '.join(by_layout)}")
        dims = {layout: tuple(by_layout[layout]) for layout in layouts}
        namespace.vocabulary.used.add(("dimensions", stated))
    first = axis_names(dims)
    if len(first) > MAX_RANK or len(dims) > MAX_LAYOUTS:
        raise namespace.error(path, f"`dims` is over the limit of {MAX_RANK} axes or {MAX_LAYOUTS} layouts")
    if len(set(first)) != len(first) or any(sorted(names) != sorted(first) for names in dims.values()):
        raise namespace.error(path, "each layout must name the same axes, each once")
    for axis in first:
        if namespace.vocabulary.checked_name(axis, IDENTIFIER, path) in tree.RESERVED_FIELDS:
            raise namespace.error(path, f"{axis!r} is a field of every tensor, so it cannot name an axis")
        if f"{axis}_axis" in first:
            raise namespace.error(path, f"{axis}_axis is the position of {axis}, so it cannot name an axis")
    return dims


def _by_layout(options: dict[str, tree.Expr], namespace: Namespace) -> tree.Expr:
    """An expression that gives the option of the config's layout."""
    *others, (_, chosen) = options.items()
    for layout, option in reversed(others):
        if option != chosen:
            condition = tree.Binary(tree.BOOL, "==", namespace.names[LAYOUT], tree.Literal(tree.CHOICE, layout))
            chosen = tree.Conditional(option.type, condition, option, chosen)
    return chosen
