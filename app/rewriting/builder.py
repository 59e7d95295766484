"""Makes the nodes that replace one. What both formats can say is said here once, by ONNX's names."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from math import prod
from typing import Any, ClassVar

import numpy as np

from opmatrix.formats.arrays import Array
from opmatrix.formats.graph import FileNode, FileTensor
from opmatrix.rewriting.rewrite import Effect
from opmatrix.rewriting.values import Node, Open, Shape, Size, UnfitError, Value, open_axes, require, with_size

Pairs = Sequence[Sequence[int]]

RESHAPES = ("Reshape", "Squeeze", "Unsqueeze", "Flatten", "RESHAPE", "SQUEEZE", "EXPAND_DIMS")
CASTS = ("Cast", "CAST")
_TESTS = ("Less", "Greater", "Equal")
# A rewrite makes no constant with more elements than this, unless it is made of one as large.
_LARGEST_CONSTANT = 1 << 22
_MOST_NODES = 2048


class Builder(ABC):
    """`version` is ONNX's operator set. `edges` are the model's inputs and outputs that only this node touches.

    `has_baseline` says whether the format's own runtime runs the node, and so has results that must be kept.
    """

    format: ClassVar[str]
    channel_axis: ClassVar[int]
    index_type: ClassVar[str]

    def __init__(self, version: int, edges: Collection[Value] = (), has_baseline: bool = True) -> None:
        self.version, self.edges, self.has_baseline = version, edges, has_baseline
        self.nodes: list[Node] = []
        self.effect = Effect.EXACT

    @abstractmethod
    def formals(self, op: str, version: int | None = None) -> Sequence[str]:
        """The names of the operator's inputs."""

    @abstractmethod
    def data_places(self, node: Node) -> list[int]:
        """The places of the inputs that hold values, as against sizes, indices and conditions."""

    @abstractmethod
    def native(self, op: str) -> str:
        """The format's name for ONNX's operator."""

    @abstractmethod
    def node(self, op: str, inputs: Sequence[Value | None], outputs: Sequence[Value], attrs: Mapping[str, Any]) -> Node:
        """With the version, and whatever else the format wants stated."""

    @staticmethod
    @abstractmethod
    def file_node(node: Node, names: Mapping[Value, str], name: str) -> FileNode: ...

    @staticmethod
    @abstractmethod
    def file_tensor(value: Value) -> FileTensor: ...

    @abstractmethod
    def _slice(self, x: Value, cuts: Mapping[int, range], y: Value) -> Value: ...

    @abstractmethod
    def _pad(self, x: Value, pairs: Pairs, filling: Array | None, y: Value) -> Value: ...

    def rounds(self, y: Value) -> None:
        """Notes that the result is computed in another order."""
        self.effect |= Effect.STEP if y.quantization else Effect.ROUNDING if y.is_float else Effect.EXACT

    def operand(self, node: Node, name: str) -> Value | None:
        formals = self.formals(node.op, node.version)
        return node.inputs[formals.index(name)] if name in formals[: len(node.inputs)] else None

    def parameter(self, node: Node, name: str) -> Any:
        """The values of the attribute or operand of this name, flat if it is an operand. None if it is absent."""
        return given.numbers.ravel().tolist() if (given := self.operand(node, name)) else node.attrs.get(name)

    def emit(self, op: str, inputs: Sequence[Value | None], y: Value | Sequence[Value], /, **named: Any) -> Value:
        """`named` are inputs or attributes, whichever the operator has. Numbers for an input become a constant."""
        require(len(self.nodes) < _MOST_NODES)
        formals, operands, attrs = self.formals(op), list(inputs), {}
        for name, each in named.items():
            if name in formals:
                operands += [None] * (formals.index(name) + 1 - len(operands))
                is_given = each is None or isinstance(each, Value)
                operands[formals.index(name)] = each if is_given else self.constant(each, self.index_type)
            elif each is not None:
                attrs[name] = each
        while operands and operands[-1] is None:
            operands.pop()
        self.nodes.append(node := self.node(op, operands, [y] if isinstance(y, Value) else y, attrs))
        for each in node.outputs:
            each.writer = node
        return node.y

    def again(
        self,
        node: Node,
        inputs: Sequence[Value | None] = (),
        y: Value | Sequence[Value] | None = None,
        /,
        **named: Any,
    ) -> Value:
        """The same operator, with other leading inputs, outputs or `named` parameters."""
        outputs = [each.fresh() for each in node.outputs] if y is None else y
        result = self.emit(node.op, [*inputs, *node.inputs[len(inputs) :]], outputs, **{**node.attrs, **named})
        self.nodes[-1].version = max(self.nodes[-1].version, node.version)
        return result

    @property
    def results(self) -> list[Value]:
        """Those of the last node."""
        return list(self.nodes[-1].outputs)

    def constant(self, numbers: Any, dtype: str) -> Value:
        data = np.asarray(numbers, dtype, order="C")
        return Value(dtype, data.shape, data=data)

    def filled(self, like: Value, shape: Shape, stored: Any) -> Value:
        require(prod(shape) <= _LARGEST_CONSTANT)
        return like.shaped(shape).holding(np.full(shape, stored, like.dtype))

    def apply(self, op: str, *operands: Value | float, y: Value | None = None, **attrs: Any) -> Value:
        """An element-wise operator. A number takes the type of the last tensor."""
        like = next(each for each in reversed(operands) if isinstance(each, Value))
        values = [each if isinstance(each, Value) else self.constant(each, like.dtype) for each in operands]
        if y is None:
            is_ranked = all(each.sizes is not None for each in values)
            sizes = broadcast_shape([each.shape for each in values]) if is_ranked else None
            y = Value("bool", sizes) if op in _TESTS else Value(like.dtype, sizes, like.quantization)
        return self.emit(self.native(op), values, y, **attrs)

    def copy(self, x: Value, y: Value) -> Value:
        """A node that only hands `x` on."""
        return self._reshape(x, y)

    def cast(self, x: Value, dtype: str) -> Value:
        require(not x.quantization)
        if x.dtype == dtype:
            return x
        if x.data is not None:
            with np.errstate(all="ignore"):
                return self.constant(x.data.astype(dtype), dtype)
        return self.emit(self.native("Cast"), [x], x.typed(dtype))

    def reshape(self, x: Value, shape: Sequence[Size]) -> Value:
        """It reads what earlier reshapes read, which may leave them unneeded."""
        y = x.shaped(shape)
        require(open_axes(x.shape) or open_axes(shape) or x.size == y.size)
        while x.sizes != y.shape and x.writer and x.writer.op in RESHAPES and x.writer.x.is_like(x):
            if x.writer.x.sizes is None or len(open_axes(x.writer.x.shape)) > len(open_axes(x.shape)):
                break
            x = x.writer.x
        if x.data is not None:
            return x.holding(x.data.reshape(y.shape))
        return x if x.shape == y.shape else self._reshape(x, y)

    def _reshape(self, x: Value, y: Value) -> Value:
        require(len(open_axes(y.shape)) <= 1 and 0 not in y.shape)
        return self.emit(self.native("Reshape"), [x], y, shape=[-1 if isinstance(n, Open) else n for n in y.shape])

    def transpose(self, x: Value, perm: Sequence[int]) -> Value:
        if list(perm) == sorted(perm):
            return x
        if x.data is not None:
            stated = x.quantization
            moved = stated._replace(axis=perm.index(stated.axis)) if stated and stated.scales.size > 1 else None
            return x.holding(x.data.transpose(perm), moved)
        return self.emit(self.native("Transpose"), [x], x.shaped([x.shape[at] for at in perm]), perm=list(perm))

    def slice(self, x: Value, cuts: Mapping[int, range]) -> Value:
        """`cuts` has the indices to keep, by axis."""
        cuts = {at: cut for at, cut in cuts.items() if not (cut.step == 1 and len(cut) == x.shape[at])}
        require(all(cuts.values()))
        if not cuts:
            return x
        if x.data is not None:
            for axis, cut in cuts.items():
                x = self.take(x, axis, cut)
            return x
        return self._slice(x, cuts, x.shaped([len(cuts[at]) if at in cuts else n for at, n in enumerate(x.shape)]))

    def take(self, x: Value, axis: int, indices: Sequence[int]) -> Value:
        if len(indices) == x.shape[axis] and list(indices) == sorted({*indices}):
            return x
        if x.data is not None:
            require(x.data.size // x.shape[axis] * len(indices) <= max(x.data.size, _LARGEST_CONSTANT))
            stated, picked = x.quantization, np.asarray(indices)
            if stated and stated.scales.size > 1 and (stated.axis == axis or x.rank == 1):
                stated = stated._replace(scales=stated.scales[picked], zero_points=stated.zero_points[picked])
            return x.holding(x.data.take(picked, axis), stated)
        y = x.shaped(with_size(x.shape, axis, len(indices)))
        return self.emit(self.native("Gather"), [x, self.constant(indices, "int32")], y, axis=axis)

    def concat(self, parts: Sequence[Value], axis: int) -> Value:
        if len(parts) == 1:
            return parts[0]
        require(all(each.is_like(parts[0]) for each in parts))
        y = parts[0].shaped(with_size(parts[0].shape, axis, sum(each.shape[axis] for each in parts)))
        if all(each.data is not None for each in parts):
            return y.holding(np.concatenate([each.numbers for each in parts], axis))
        return self.emit(self.native("Concat"), parts, y, axis=axis)

    def pad(self, x: Value, pairs: Pairs, filling: Array | None = None) -> Value:
        """With real zeros, or with the stored value `filling`. What is negative is cut off."""
        cropped = {at: range(max(-a, 0), x.shape[at] + min(b, 0)) for at, (a, b) in enumerate(pairs) if min(a, b) < 0}
        x, pairs = self.slice(x, cropped), [[max(each, 0) for each in pair] for pair in pairs]
        if not np.any(pairs):
            return x
        y = x.shaped([size + sum(pair) for size, pair in zip(x.shape, pairs, strict=True)])
        is_zero = filling is None or filling.tobytes() == np.array(x.zero_point).astype(x.dtype).tobytes()
        return self._pad(x, pairs, None if is_zero else filling, y)

    def tile(self, x: Value, multiples: Sequence[int]) -> Value:
        if max(multiples, default=1) == 1:
            return x
        y = x.shaped([size * times for size, times in zip(x.shape, multiples, strict=True)])
        if x.data is not None and y.size <= _LARGEST_CONSTANT:
            return x.holding(np.tile(x.data, multiples))
        return self.emit(self.native("Tile"), [x, self.constant(multiples, self.index_type)], y)

    def expand(self, x: Value, shape: Shape) -> Value:
        x = self.reshape(x, (1,) * (len(shape) - x.rank) + x.shape)
        return self.tile(x, [size if own == 1 else 1 for own, size in zip(x.shape, shape, strict=True)])

    def reduce(self, op: str, x: Value, axes: Sequence[int]) -> Value:
        """It keeps the rank."""
        y = x.shaped([1 if axis in axes else size for axis, size in enumerate(x.shape)])
        return self.emit(self.native(op), [x], y, **self.reducing(axes))

    @abstractmethod
    def reducing(self, axes: Sequence[int]) -> dict[str, Any]:
        """The parameters of a reduction that keeps the rank."""

    def finished(self, node: Node, results: Sequence[Value]) -> list[Node]:
        """The nodes that are needed, writing the outputs of `node`. A result that has a name replaces its namesake."""
        others: dict[Value, Value] = {}
        for result, y in zip(results, node.outputs, strict=True):
            if result.name and result.name == y.name:
                continue
            require(result.is_like(y) and _may_be_equal(result.sizes, y.sizes))
            if result.writer not in self.nodes or result in others:
                result = self.copy(result, result.fresh())
            others[result] = y
        needed, nodes = {*results, *others}, []
        for each in reversed(self.nodes):
            if not needed.isdisjoint(each.outputs):
                needed.update(each.read)
                nodes.append(each.substituted(others))
        for each in nodes:
            for written in each.outputs:
                if written not in node.outputs:
                    written.writer = each
        return nodes[::-1]


def is_constant_copy(node: Node) -> bool:
    """Whether a builder made it only to give a constant the name of a result."""
    return (
        node.op in ("RESHAPE", "Identity")
        and not node.source
        and node.x.data is not None
        and node.x.sizes == node.y.sizes
    )


def broadcast_shape(shapes: Sequence[Shape]) -> Shape:
    rank, sizes = max(map(len, shapes)), []
    for column in zip(*((1,) * (rank - len(each)) + each for each in shapes), strict=True):
        distinct = [*dict.fromkeys(size for size in column if size != 1)]
        if len(numbers := [size for size in distinct if not isinstance(size, Open)]) > 1:
            raise UnfitError
        sizes.append([*numbers, *distinct, 1][0])
    return tuple(sizes)


def _may_be_equal(first: Shape | None, second: Shape | None) -> bool:
    if first is None or second is None:
        return True
    return len(first) == len(second) and all(
        a == b or isinstance(a, Open) or isinstance(b, Open) for a, b in zip(first, second, strict=True)
    )
