"""The configs that are timed."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import prod, sqrt
from typing import Any

from opmatrix.matrix.dtypes import STANDARD_TYPES

INT8, PER_CHANNEL = "QASYMM8_SIGNED", "QSYMM8_PER_CHANNEL"

# (size, channels in, channels out, kernel, stride)
_RESNET50 = [(224, 3, 64, 7, 2), (56, 64, 64, 3, 1), (56, 64, 256, 1, 1), (56, 256, 64, 1, 1), (28, 128, 128, 3, 1),
             (14, 256, 256, 3, 1), (14, 1024, 256, 1, 1), (7, 512, 512, 3, 1)]  # fmt: skip
_MOBILENET = [(112, 32, 64, 1, 1), (14, 512, 512, 1, 1)]
# (size, channels, stride)
_MOBILENET_DEPTHWISE = [(112, 32, 1), (112, 64, 2), (56, 128, 1), (14, 512, 1)]
_BINARY = ("add", "sub", "mul", "div", "max", "min", "squared_diff", "pow")
_UNARY = ("rsqrt", "exp", "neg", "sin", "log", "abs", "round", "floor")


@dataclass(frozen=True)
class Case:
    label: str
    config: dict[str, Any]


def tensor(dtype: str, shape: Sequence[int], scale: float = 0.02, axis: int = 0) -> dict[str, Any]:
    described: dict[str, Any] = {"dtype": dtype, "shape": list(shape)}
    if dtype == PER_CHANNEL:
        return described | {"scale": [scale * (1 + index % 7 / 10) for index in range(shape[axis])], "axis": axis}
    if STANDARD_TYPES[dtype].is_quantized:
        return described | {"scale": scale, "zero_point": 3 if dtype == INT8 else 0}
    return described


def case(op: str, dtype: str, shapes: dict[str, Any], scale: float = 0.04, dst: str = "", **attrs: Any) -> Case:
    """A shape becomes a tensor of `dtype`, and a list of shapes a list of them; a tensor stays as it is."""
    inputs = {
        name: shape if isinstance(shape, dict)
        else [tensor(dtype, each, 0.02 + 0.01 * index) for index, each in enumerate(shape)] if isinstance(shape, list)
        else tensor(dtype, shape)
        for name, shape in shapes.items()
    }  # fmt: skip
    config = {"op": op, "inputs": inputs, "attrs": attrs}
    if dst or STANDARD_TYPES[dtype].is_quantized:
        config["outputs"] = {"dst": {k: v for k, v in tensor(dst or dtype, (), scale).items() if k != "shape"}}
    spelled = [shape["shape"] if isinstance(shape, dict) else shape for name, shape in shapes.items() if name != "bias"]
    sizes = " ".join(
        "x".join(map(str, each))
        for shape in spelled[:2]
        for each in (shape if isinstance(shape[0], tuple) else [shape])
    )
    details = [f"{name} {attrs[name]}" for name in ("kind", "axis", "perm", "layout") if name in attrs]
    details += [f"stride {attrs['stride'][0]}"] if attrs.get("stride", [1])[0] > 1 else []
    return Case(", ".join([f"{op} {'int8' if dtype == INT8 else dtype} {sizes}", *details]), config)


def filtered(op: str, dtype: str, src: Sequence[int], weights: Sequence[int], **attrs: Any) -> Case:
    """An operator with weights and a bias. Quantized weights are per channel."""
    axis = len(weights) - 1 if op == "depthwise_conv2d" else 0
    filters, is_quantized = weights[axis], dtype == INT8
    shapes = {
        "src": tuple(src),
        "weights": tensor(PER_CHANNEL if is_quantized else dtype, weights, axis=axis),
        "bias": tensor("S32" if is_quantized else dtype, [filters]),
    }
    return case(op, dtype, shapes, 0.06 * sqrt(prod(weights) / filters), **attrs)


def convolution(dtype: str, batch: int, size: int, channels: int, filters: int, kernel: int, stride: int) -> Case:
    attrs = {"stride": [stride] * 2, "padding": [kernel // 2] * 4, "activation": "relu"}
    return filtered("conv2d", dtype, (batch, size, size, channels), (filters, kernel, kernel, channels), **attrs)


def matmul(dtype: str, batches: tuple[int, ...], rows: int, inner: int, columns: int) -> Case:
    shapes = {"src0": (*batches, rows, inner), "src1": (*batches, inner, columns)}
    return case("matmul", dtype, shapes, 0.06 * sqrt(inner))


def products(dtype: str) -> Iterator[Case]:
    for batch in (1, 32):
        yield from (convolution(dtype, batch, *layer) for layer in _RESNET50 + _MOBILENET)
        yield filtered("fully_connected", dtype, (batch, 2048), (1000, 2048))
    yield matmul(dtype, (), 1024, 1024, 1024)
    yield matmul(dtype, (), 4096, 4096, 4096)


def drawn_products(dtype: str, seed: int) -> Iterator[Case]:
    """Twenty shapes that no tile was tuned on."""
    draw = random.Random(seed)
    for _ in range(16):
        batch, size, channels, filters = (
            draw.choice([1, 2, 4, 8, 16]),
            draw.randint(7, 80),
            *(8 * draw.randint(2, 48) for _ in "io"),
        )
        yield convolution(dtype, batch, size, channels, filters, draw.choice([1, 3, 3, 5]), draw.choice([1, 1, 2]))
    for _ in range(4):
        yield matmul(dtype, (), *(8 * draw.randint(8, 320) for _ in range(3)))


def windows(dtype: str) -> Iterator[Case]:
    for batch in (1, 32):
        for size, channels, stride in _MOBILENET_DEPTHWISE:
            attrs = {"stride": [stride] * 2, "padding": [1] * 4, "activation": "relu6"}
            yield filtered("depthwise_conv2d", dtype, (batch, size, size, channels), (3, 3, channels), **attrs)
        yield case(
            "pool2d", dtype, {"src": (batch, 112, 112, 64)}, kind="max", window=[3, 3], stride=[2, 2], padding=[1] * 4
        )
        yield case("pool2d", dtype, {"src": (batch, 7, 7, 2048)}, kind="average", window=[7, 7])
        yield case("softmax", dtype, {"src": (batch * 1024, 1000)}, 1 / 256)
        if dtype != INT8:
            yield _batch_norm(dtype, (batch, 112, 112, 64))
            yield case("instance_norm", dtype, {"src": (batch, 112, 112, 64)})


def streaming() -> Iterator[Case]:
    """Large element-wise and copying work: aligned, broadcast and of odd sizes."""
    for dtype, batch in (("F32", 64), (INT8, 256)):
        image, odd = (batch, 128, 128, 64), (batch, 127, 131, 63)
        for op in ("add", "mul"):
            yield case(op, dtype, {"src0": image, "src1": image})
        yield case("add", dtype, {"src0": odd, "src1": odd})
        yield case("add", dtype, {"src0": image, "src1": (64,)})
        yield case("add", dtype, {"src0": odd, "src1": (63,)})
        yield case("mul", dtype, {"src0": odd, "src1": (batch, 127, 1, 1)})
        for shape, axis in ((image, 1), (image, 3), (odd, 1), (odd, 3)):
            yield case("concatenate", dtype, {"src": [(batch // 2, *shape[1:])] * 2}, axis=axis)
        yield case("permute", dtype, {"src": image}, 0.02, perm=[0, 3, 1, 2])
        yield case("pad", dtype, {"src": odd}, 0.02, padding=[[0, 0], [1, 1], [1, 1], [0, 0]])


def every_operator(is_large: bool) -> Iterator[Case]:
    """Each operator once, on 256 MiB of F32 (64 MiB for those of U8) or on 64 KiB."""
    batch, size = (64, 128) if is_large else (1, 16)
    image, side = (batch, size, size, 64), 8192 if is_large else 128
    pair, one, rows = {"src0": image, "src1": image}, {"src": image}, {"src": (side * side // 1024, 1024)}
    yield from (case(op, "F32", pair) for op in _BINARY)
    yield case("compare", "F32", pair, predicate="less")
    yield from (case(op, "U8", pair) for op in ("logical_and", "logical_or"))
    yield case("logical_not", "U8", one)
    yield from (case(op, "F32", one) for op in _UNARY)
    yield case("activation", "F32", one, function="gelu")
    yield case("prelu", "F32", {"src": image, "alpha": (64,)})
    yield case("select", "F32", {"condition": tensor("U8", image), **pair})
    yield case("cast", "F32", one, dst="F16")
    yield case("quantize", "F32", one, dst=INT8)
    yield case("dequantize", INT8, one, dst="F32")
    yield convolution("F32", batch // 2 or 1, size // 2, 64, 64, 3, 1)
    yield filtered("depthwise_conv2d", "F32", image, (3, 3, 64), padding=[1] * 4)
    yield filtered(
        "transpose_conv2d",
        "F32",
        (batch // 2 or 1, size // 2, size // 2, 64),
        (64, 4, 4, 64),
        stride=[2, 2],
        padding=[1] * 4,
    )
    yield filtered("fully_connected", "F32", (side // 8, side // 2), (side // 2, side // 2))
    yield matmul("F32", (), side // 2, side // 2, side // 2)
    yield case("weights_reshape", "F32", {"weights": (side, 2, 2, side // 4), "bias": (side,)})
    yield case("pool2d", "F32", one, kind="max", window=[3, 3], stride=[2, 2], padding=[1] * 4)
    yield from (case(op, "F32", rows) for op in ("softmax", "log_softmax", "l2_normalize"))
    yield _batch_norm("F32", image)
    yield case("instance_norm", "F32", one)
    yield case("resize", "F32", {"src": (batch, size // 2, size // 2, 64)}, size=[size, size])
    yield case("reduce", "F32", rows, kind="sum", axis=1)
    yield case("reduce_mean", "F32", one, axes=[1, 2])
    yield from (case(op, "F32", rows, axis=1) for op in ("arg_max", "arg_min"))
    yield case("batch_to_space", "F32", {"src": (4 * batch, size // 2, size // 2, 64)}, block=[2, 2])
    yield case("space_to_batch", "F32", one, block=[2, 2])
    yield from (case(op, "F32", one, block=2) for op in ("depth_to_space", "space_to_depth"))
    yield case("channel_shuffle", "F32", one, groups=4)
    yield from (case(op, "F32", {"src": [(batch, size, size, 32)] * 2}, axis=3) for op in ("concatenate", "stack"))
    yield case("split", "F32", one, axis=3, sizes=[32, 32])
    yield case("reshape", "F32", one, shape=[side, -1])
    yield case("permute", "F32", one, perm=[0, 3, 1, 2])
    yield case("pad", "F32", one, padding=[[0, 0], [1, 1], [1, 1], [0, 0]])
    yield case("strided_slice", "F32", one, starts=[0, 1, 0], ends=[batch, size, size], strides=[1, 1, 2])
    yield case("gather", "F32", {**rows, "indices": tensor("S32", rows["src"][:1])}, axis=0)
    yield case("tile", "F32", {"src": (batch, size // 2, size // 2, 64)}, multiples=[1, 2, 2, 1])


def _batch_norm(dtype: str, image: tuple[int, ...]) -> Case:
    return case("batch_norm", dtype, {"src": image} | dict.fromkeys(("mean", "variance", "beta", "gamma"), image[-1:]))
