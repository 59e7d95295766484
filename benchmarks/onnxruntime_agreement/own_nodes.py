"""Random valid nodes of the operators that models mostly use, with shapes and attributes that no node case has."""

from collections.abc import Callable
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Node(NamedTuple):
    """An absent input is None. The arrays' types are only a start, as they are drawn again."""

    op: str
    inputs: list[Array | None]
    attrs: dict[str, Any]
    outputs: int = 1


UNARY = """Abs Acos Asinh Atan BitwiseNot Ceil Celu Cos Elu Erf Exp Floor Gelu HardSigmoid HardSwish Identity IsInf
    IsNaN LeakyRelu Log Mish Neg NonZero Not Reciprocal Relu Round Selu Shape Shrink Sigmoid Sign Sin Size Softplus
    Softsign Sqrt Tan Tanh ThresholdedRelu Dropout Cast"""
BINARY = (
    "Add Sub Mul Div Pow Equal Less Greater LessOrEqual GreaterOrEqual And Or Xor BitwiseAnd Max Min Sum Mean PRelu"
)
REDUCTIONS = "L1 L2 LogSum LogSumExp Max Mean Min Prod Sum SumSquare"


class Draws:
    def __init__(self, rng: Random, opset: int) -> None:
        self.rng, self.opset = rng, opset

    def node(self) -> Node:
        kinds: list[Callable[[], Node]] = [
            self.unary, self.unary, self.binary, self.binary, self.reduction, self.along_axis, self.along_axis,
            self.convolution, self.pool, self.product, self.normalization, self.resize, self.pad, self.movement,
            self.movement, self.indexing, self.recurrent, self.quantization,
        ]  # fmt: skip
        return self.rng.choice(kinds)()

    def pick(self, *choices: Any) -> Any:
        return self.rng.choice(choices)

    def some(self, **attrs: Any) -> dict[str, Any]:
        return {name: value for name, value in attrs.items() if self.rng.random() < 0.5}

    def sizes(self, count: int, least: int = 1, most: int = 5) -> list[int]:
        return [self.rng.randint(least, most) for _ in range(count)]

    def shape(self, least_rank: int = 0) -> list[int]:
        """One in twenty is empty."""
        shape = self.sizes(self.rng.randint(least_rank, 6), most=4)
        if shape and self.rng.random() < 0.05:
            shape[self.rng.randrange(len(shape))] = 0
        return shape

    def axis(self, shape: list[int]) -> int:
        return self.rng.randrange(-len(shape) if self.opset >= 11 else 0, len(shape))

    def floats(self, *shape: int) -> Array:
        return np.random.default_rng(self.rng.getrandbits(32)).uniform(1, 3, shape).astype(np.float32)

    def maybe(self, array: Array) -> Array | None:
        return array if self.rng.random() < 0.5 else None

    def moved(self, op: str, first: Array, since: int, listed: dict[str, Any], **attrs: Any) -> Node:
        """What is `listed` became inputs in the operator set `since`."""
        if self.opset < since:
            return Node(op, [first], listed | attrs)
        return Node(op, [first, *(np.array(each, np.int64) for each in listed.values())], attrs)

    def unary(self) -> Node:
        op = self.pick(*UNARY.split())
        return Node(op, [self.floats(*self.shape())], {"to": 1} if op == "Cast" else {})

    def binary(self) -> Node:
        op, shape = self.pick(*BINARY.split(), "Mod", "Where", "Clip"), self.shape()
        other = [self.pick(1, size, size) for size in shape[self.rng.randint(0, len(shape)) :]]
        a, b = self.floats(*shape), self.floats(*(shape if self.opset < 8 else other))
        if op == "Clip":
            return Node(op, [a, self.maybe(self.floats()), self.maybe(self.floats() + 3)], {})
        return Node(op, [b > 2, a, b] if op == "Where" else [a, b], {"fmod": 1} if op == "Mod" else {})

    def reduction(self) -> Node:
        op, shape = "Reduce" + self.pick(*REDUCTIONS.split()), self.shape(1)
        axes = self.some(axes=self.rng.sample(range(len(shape)), self.rng.randint(1, len(shape))))
        return self.moved(op, self.floats(*shape), 13 if op == "ReduceSum" else 18, axes, keepdims=self.pick(0, 1))

    def along_axis(self) -> Node:
        op = self.pick("Softmax", "LogSoftmax", "Hardmax", "ArgMax", "ArgMin", "Flatten", "Concat", "CumSum", "TopK")
        shape = self.shape(1)
        axis = self.axis(shape)
        shape[axis] = max(shape[axis], 1)
        x = self.floats(*shape)
        if op == "CumSum":
            return Node(op, [x, np.array(axis)], self.some(reverse=1, exclusive=1))
        if op == "TopK":
            k = self.rng.randint(1, shape[axis])
            return self.moved(op, x, 10, {"k": k if self.opset < 10 else [k]}, axis=axis)._replace(outputs=2)
        return Node(op, [x] * (self.pick(1, 2, 5) if op == "Concat" else 1), {"axis": axis})

    def window(self, count: int, kernel: list[int]) -> dict[str, Any]:
        pads = {"pads": [self.rng.randrange(size) for size in kernel * 2]}
        padding = self.pick({}, pads, pads, {"auto_pad": self.pick("SAME_UPPER", "SAME_LOWER", "VALID")})
        return self.some(strides=self.sizes(count, most=3), dilations=self.sizes(count, most=2)) | dict(padding)

    def convolution(self) -> Node:
        op, count, group = (
            self.pick("Conv", "Conv", "ConvTranspose", "ConvInteger"),
            self.pick(1, 2, 2, 3),
            self.pick(1, 1, 2, 4),
        )
        (taken, given), kernel = self.sizes(2, most=3), self.sizes(count, most=3)
        x = self.floats(self.pick(1, 2), taken * group, *self.sizes(count, 5, 9))
        channels = (taken * group, given) if op == "ConvTranspose" else (given * group, taken)
        third = self.floats() if op == "ConvInteger" else self.floats(given * group)
        return Node(
            op, [x, self.floats(*channels, *kernel), self.maybe(third)], self.window(count, kernel) | {"group": group}
        )

    def pool(self) -> Node:
        op, count = self.pick("MaxPool", "AveragePool", "LpPool"), self.pick(1, 2, 2, 3)
        x, kernel = self.floats(*self.sizes(2, most=3), *self.sizes(count, 5, 9)), self.sizes(count, most=3)
        if self.rng.random() < 0.2:
            return Node(f"Global{op}", [x], {})
        attrs = self.window(count, kernel) | self.some(ceil_mode=1) | {"kernel_shape": kernel}
        return Node(op, [x], attrs, self.pick(1, 1, 2) if op == "MaxPool" else 1)

    def product(self) -> Node:
        op, (m, k, n) = self.pick("Gemm", "MatMul", "MatMulInteger", "Einsum"), self.sizes(3, most=40)
        if op == "Gemm":
            flips = self.some(transA=1, transB=1, alpha=0.5)
            a, b = (
                self.floats(*(m, k)[:: -1 if "transA" in flips else 1]),
                self.floats(*(k, n)[:: -1 if "transB" in flips else 1]),
            )
            return Node(op, [a, b, self.maybe(self.floats(*self.pick([], [n], [m, n], [m, 1])))], flips)
        batch = self.sizes(self.pick(0, 1, 2, 3), most=3)
        attrs = {"equation": "...ik,...kj->...ij"} if op == "Einsum" else {}
        return Node(
            op, [self.floats(*batch, m, k), self.floats(*(batch if attrs else self.pick([], batch)), k, n)], attrs
        )

    def normalization(self) -> Node:
        op = self.pick("Batch", "Instance", "Layer", "Group", "Lp", "RMS", "MeanVariance") + "Normalization"
        channels = 2 * self.rng.randint(1, 3)
        shape = [self.pick(1, 2), channels, *self.sizes(self.pick(1, 2, 2, 3))]
        x, axis = self.floats(*shape), self.axis(shape)
        if op[:2] in ("La", "RM"):
            return Node(op, [x, self.floats(*shape[axis:])], {"axis": axis})
        if op[:2] in ("Lp", "Me"):
            return Node(op, [x], {"axis": axis, "p": self.pick(1, 2)} if op[0] == "L" else {"axes": [0, 2]})
        return Node(
            op, [x, *[self.floats(channels)] * (4 if op[0] == "B" else 2)], {"num_groups": 2} if op[0] == "G" else {}
        )

    def resize(self) -> Node:
        shape = self.sizes(self.pick(2, 3, 4, 4, 4, 5), 2, 5)
        outer = min(self.pick(0, 1, 2, 2, 2), len(shape) - 1)
        scales = np.array([1.0] * outer + [self.pick(0.5, 1, 1.5, 2, 3) for _ in shape[outer:]], np.float32)
        x, none = self.floats(*shape), np.zeros(0, np.float32) if self.opset < 13 else None
        if self.opset < 11:
            return Node("Resize", [x, scales], {"mode": self.pick("nearest", "linear")})
        attrs = {"mode": self.pick("nearest", "linear", "cubic")}
        attrs |= self.some(
            coordinate_transformation_mode=self.pick("asymmetric", "align_corners", "pytorch_half_pixel")
        )
        by_sizes = [x, none, none, (scales * shape).astype(np.int64)]
        return Node("Resize", self.pick([x, none, scales], by_sizes), attrs)

    def pad(self) -> Node:
        shape = self.sizes(self.rng.randint(1, 5), 3, 5)
        mode = self.pick("constant", "reflect", "edge", *["wrap"] * (self.opset >= 19))
        return self.moved("Pad", self.floats(*shape), 11, {"pads": self.sizes(2 * len(shape), 0, 2)}, mode=mode)

    def movement(self) -> Node:
        op = self.pick("Transpose", "Reshape", "Slice", "Unsqueeze", "Tile", "Expand", "Split", "Trilu", "DepthToSpace")
        shape = self.shape(2)
        x, rank, axis = self.floats(*shape), len(shape), self.rng.randrange(len(shape))
        match op:
            case "Transpose":
                return Node(op, [x], self.some(perm=self.rng.sample(range(rank), rank)))
            case "Reshape":
                return self.moved(op, x, 5, {"shape": [-1]})
            case "Slice":
                return self.moved(
                    op, x, 10, {"starts": [self.pick(0, 1, -1)], "ends": [self.pick(2, 2**63 - 1)], "axes": [axis]}
                )
            case "Unsqueeze":
                return self.moved(op, x, 13, {"axes": [axis]})
            case "Tile":
                return self.moved(op, x, 6, {"repeats": self.sizes(rank, most=2)})
            case "Expand":
                return self.moved(op, x, 8, {"shape": [2, *shape]})
            case "Split":
                parts = [shape[axis] // 2, shape[axis] - shape[axis] // 2]
                return self.moved(op, x, 13, {"split": parts}, axis=axis)._replace(outputs=2)
            case "Trilu":
                return Node(op, [x, self.maybe(np.array(self.pick(-1, 0, 2)))], self.some(upper=0))
        return Node(self.pick(op, "SpaceToDepth"), [self.floats(1, 8, 4, 6)], {"blocksize": 2})

    def indexing(self) -> Node:
        op, shape = (
            self.pick("Gather", "GatherElements", "GatherND", "ScatterElements", "ScatterND"),
            self.sizes(self.rng.randint(1, 5)),
        )
        x, axis = self.floats(*shape), self.axis(shape)
        reduction = self.some(reduction=self.pick("add", "mul", *["max", "min"] * (self.opset >= 18)))
        if op.endswith("ND"):
            inputs = [x, np.zeros((1, 1), np.int64), self.floats(1, *shape[1:])]
            return Node(op, [*inputs], reduction) if op == "ScatterND" else Node(op, [*inputs[:2]], {})
        indices = np.zeros(self.sizes(self.pick(0, 1, 2)) if op == "Gather" else shape, np.int64)
        return (
            Node(op, [x, indices, x], {"axis": axis} | reduction)
            if op[0] == "S"
            else Node(op, [x, indices], {"axis": axis})
        )

    def recurrent(self) -> Node:
        (op, gates), (steps, batch, width, hidden) = self.pick(("RNN", 1), ("GRU", 3), ("LSTM", 4)), self.sizes(4)
        direction = self.pick("forward", "reverse", "bidirectional")
        ways = 1 + (direction == "bidirectional")
        weights = [self.floats(ways, gates * hidden, size) for size in (width, hidden)]
        inputs = [self.floats(steps, batch, width), *weights, self.maybe(self.floats(ways, 2 * gates * hidden))]
        return Node(
            op,
            inputs,
            {"hidden_size": hidden, "direction": direction} | self.some(layout=self.pick(0, 1)),
            self.pick(1, 2),
        )

    def quantization(self) -> Node:
        shape = self.sizes(self.rng.randint(1, 4), 2, 5)
        axis = self.axis(shape)
        each, attrs = self.pick(([], {}), ([shape[axis]], {"axis": axis}))
        inputs = [self.floats(*shape), self.floats(*each), self.maybe(np.zeros(each, np.uint8))]
        return Node(self.pick("QuantizeLinear", "DequantizeLinear"), inputs, attrs)
