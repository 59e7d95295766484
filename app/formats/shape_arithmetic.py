"""The values of short tensors that follow from constants and from sizes, some of which may be symbols.

Values are arrays of Python objects: a number, a symbol, which stands for a size, or None where nothing is known.
"""

import math
import operator
from collections import Counter
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from opmatrix.formats.arrays import Array
from opmatrix.formats.graph import FileNode, FileTensor

# Longer tensors are weights, and decide no shape.
LONGEST = 256
_UNNAMED = "?"

Shape = tuple[int | str | None, ...]
_Values = Sequence[Any]
_Formula = Callable[[FileNode, _Values, FileTensor], Any]


def values_of(
    node: FileNode, inputs: Sequence[FileTensor | None], values: Sequence[Array | None], result: FileTensor
) -> Array | None:
    """Those of a node's only output, given its inputs and their values. None if they cannot be told."""
    is_quantized = result.quantization and result.quantization.scales.size
    if not is_short(result) or is_quantized or node.attrs.get("fused_activation_function", "NONE") != "NONE":
        return None
    try:
        if (measure := _MEASURES.get(node.full_op)) and inputs[0] and (shape := _open_shape(inputs[0])) is not None:
            found = measure(node, [_UNNAMED if size is None else size for size in shape])
        elif (
            (formula := _FORMULAS.get(node.full_op))
            and values[0] is not None
            and all(tensor is None or each is not None for tensor, each in zip(inputs, values, strict=True))
        ):
            with np.errstate(all="ignore"):
                found = formula(node, [*values, *[None] * 4], result)
        else:
            return None
        found = np.array(found, object).reshape(result.shape)
        # Raises where a runtime would wrap.
        np.array(
            [each for each in found.flat if isinstance(each, int)], result.dtype if "int" in result.dtype else object
        )
        if "float" in result.dtype and (numbers := as_numbers(found, result.dtype)) is not None:
            return numbers.astype(object)  # A runtime rounds after each node, which may decide a later Floor.
        return found
    except (ArithmeticError, LookupError, TypeError, ValueError):
        return None


def shape_from(node: FileNode, inputs: Sequence[FileTensor | None], values: Sequence[Array | None]) -> Shape | None:
    """That of an ONNX node whose last input is a shape with symbols, of which ONNX's inference makes nothing."""
    if node.full_op not in ("Reshape", "Expand", "ConstantOfShape") or not inputs or not (first := inputs[0]):
        return None
    if (stated := values[-1]) is not None:
        sizes = [None if each == _UNNAMED else each for each in stated.ravel()]
    elif (last := inputs[-1]) and is_short(last) and last.shape:
        sizes = [None] * int(last.shape[0] or 0)
    else:
        return None
    if node.op == "Reshape":
        return reshaped(first.shape, sizes, bool(node.attrs.get("allowzero")))
    if node.op == "Expand":
        if first.shape is None:
            return None
        rank = max(len(sizes), len(first.shape))
        pairs = zip(*([1] * (rank - len(each)) + [*each] for each in (first.shape, sizes)), strict=True)
        sizes = [size if own == 1 or (size != 1 and not isinstance(own, int)) else own for own, size in pairs]
    return tuple(None if isinstance(size, int) and size < 0 else size for size in sizes)


def is_short(tensor: FileTensor) -> bool:
    sizes: Any = tensor.shape
    return sizes is not None and all(isinstance(size, int) for size in sizes) and math.prod(sizes) <= LONGEST


def as_numbers(values: Array, dtype: str) -> Array | None:
    """None unless all are known, and fit the type."""
    if not all(map(_is_number, values.flat)):
        return None
    try:
        with np.errstate(all="ignore"):
            return values.astype(dtype)
    except (OverflowError, TypeError, ValueError):
        return None


def _open_shape(tensor: FileTensor) -> Shape | None:
    return tensor.shape and tuple(None if at in tensor.varying else size for at, size in enumerate(tensor.shape))


def reshaped(own: Shape | None, wanted: list[Any], allows_zero: bool) -> Shape:
    if not allows_zero:
        wanted = [size if size != 0 else own[at] if own and at < len(own) else None for at, size in enumerate(wanted)]
    rest, others = None, [size for size in wanted if size != -1]
    if own is not None and None not in (*own, *others):
        have, taken = (Counter(size for size in each if isinstance(size, str)) for each in (own, others))
        whole, part = (math.prod(size for size in each if isinstance(size, int)) for each in (own, others))
        left: list[Any] = [*(have - taken).elements()]
        if part > 0 and not taken - have:
            rest = whole // part if not left else left[0] if len(left) == 1 and whole == part else None
    return tuple(rest if isinstance(size, int) and size < 0 else size for size in wanted)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float)


def _each(function: Callable[..., Any], count: int = 2) -> _Formula:
    def known(*items: Any) -> Any:
        return function(*items) if all(map(_is_number, items)) else None

    return lambda _, values, __: np.frompyfunc(known, count, 1)(*values[:count])


def _product(left: Any, right: Any) -> Any:
    if 1 in (left, right):
        return right if left == 1 else left
    return left * right if _is_number(left) and _is_number(right) and abs(left * right) < 2**64 else None


def _quotient(left: Any, right: Any) -> Any:
    return left / right if isinstance(left, float) else abs(left) // abs(right) * (-1 if left * right < 0 else 1)


def _equal(left: Any, right: Any) -> bool | None:
    """A symbol is a size, so it is never negative."""
    numbers = [each for each in (left, right) if _is_number(each)]
    if len(numbers) == 2:
        return bool(left == right)
    return False if numbers and numbers[0] < 0 and None not in (left, right) else None


def _cast(_: FileNode, values: _Values, result: FileTensor) -> Any:
    def cast(value: Any) -> Any:
        is_size = isinstance(value, str) and result.dtype != "bool"
        return np.array(value).astype(result.dtype).item() if _is_number(value) else value if is_size else None

    return np.frompyfunc(cast, 1, 1)(values[0])


def _present(values: _Values) -> list[Any]:
    return [each for each in values if each is not None]


def _slice(node: FileNode, values: _Values, _: FileTensor) -> Any:
    names = ("starts", "ends", "axes", "steps")
    starts, ends, axes, steps = (node.attrs.get(name, given) for name, given in zip(names, values[1:], strict=False))
    cuts = [slice(None)] * values[0].ndim
    for at, (start, end) in enumerate(zip(starts, ends, strict=True)):
        cuts[at if axes is None else axes[at]] = slice(int(start), int(end), 1 if steps is None else int(steps[at]))
    return values[0][tuple(cuts)]


def _strided_slice(node: FileNode, values: _Values, _: FileTensor) -> Any:
    """Of a vector."""
    (begin,), (end,), (stride,), attrs = values[1], values[2], values[3], node.attrs
    if values[0].ndim != 1 or attrs.get("ellipsis_mask") or attrs.get("new_axis_mask") or attrs.get("offset"):
        raise ValueError
    begin, end = (None if attrs.get(mask) else int(at) for mask, at in (("begin_mask", begin), ("end_mask", end)))
    return values[0][begin or 0] if attrs.get("shrink_axis_mask") else values[0][begin : end : int(stride)]


def _range(_: FileNode, values: _Values, result: FileTensor) -> Any:
    count: Any = (result.shape or ())[0]
    start, step = values[0].item(), values[2].item()
    return [start + at * step if _is_number(start) and _is_number(step) else None for at in range(count)]


def _filled(value: Any, result: FileTensor) -> Any:
    return np.broadcast_to(np.asarray(value).astype(object), result.shape)  # type: ignore[arg-type]


_MEASURES: dict[str, Callable[[FileNode, list[Any]], Any]] = {
    **dict.fromkeys(("Shape", "SHAPE"), lambda node, sizes: sizes[node.attrs.get("start") : node.attrs.get("end")]),
    "Size": lambda _, sizes: reduce(_product, sizes, 1),
    "RANK": lambda _, sizes: len(sizes),
}
# By the names in either format.
_BY_NAMES: dict[str, _Formula] = {
    "Identity Reshape Squeeze Unsqueeze Flatten RESHAPE SQUEEZE EXPAND_DIMS": lambda _, v, __: v[0],
    "Cast CAST": _cast,
    "Add ADD": _each(operator.add),
    "Sub SUB": _each(operator.sub),
    "Mul MUL": lambda _, v, __: np.frompyfunc(_product, 2, 1)(v[0], v[1]),
    "Div DIV": _each(_quotient),
    "FLOOR_DIV": _each(operator.floordiv),
    "Mod FLOOR_MOD": _each(lambda left, right: left % right if min(left, right) >= 0 else None),
    "Min MINIMUM": lambda node, v, result: reduce(lambda a, b: _each(min)(node, [a, b], result), _present(v)),
    "Max MAXIMUM": lambda node, v, result: reduce(lambda a, b: _each(max)(node, [a, b], result), _present(v)),
    "Neg NEG": _each(operator.neg, 1),
    "Floor FLOOR": _each(lambda value: float(math.floor(value)), 1),
    "Ceil CEIL": _each(lambda value: float(math.ceil(value)), 1),
    "Not LOGICAL_NOT": _each(operator.not_, 1),
    "Less LESS": _each(operator.lt),
    "Greater GREATER": _each(operator.gt),
    "Equal EQUAL": lambda _, v, __: np.frompyfunc(_equal, 2, 1)(v[0], v[1]),
    "Where SELECT_V2": lambda _, v, __: np.frompyfunc(lambda c, a, b: None if c is None else a if c else b, 3, 1)(
        *v[:3]
    ),
    "Gather GATHER": lambda node, v, _: np.take(v[0], v[1].astype(np.int64), node.attrs.get("axis", 0)),
    "Concat CONCATENATION": lambda node, v, _: np.concatenate(_present(v), node.attrs.get("axis", 0)),
    "PACK": lambda node, v, _: np.stack(_present(v), node.attrs.get("axis", 0)),
    "Transpose": lambda node, v, _: v[0].transpose(node.attrs.get("perm")),
    "Slice": _slice,
    "STRIDED_SLICE": _strided_slice,
    "SLICE": lambda _, v, out: v[0][tuple(slice(int(at), at + n) for at, n in zip(v[1], out.shape or (), strict=True))],
    "ReduceProd REDUCE_PROD": lambda _, v, __: reduce(_product, v[0].flat, 1),
    "Range RANGE": _range,
    "Expand BROADCAST_TO": lambda _, v, result: _filled(v[0], result),
    "FILL": lambda _, v, result: _filled(v[1], result),
    "ConstantOfShape": lambda node, _, result: _filled(np.ravel(node.attrs.get("value", 0.0)).item(), result),
}
_FORMULAS = {name: formula for names, formula in _BY_NAMES.items() for name in names.split()}
