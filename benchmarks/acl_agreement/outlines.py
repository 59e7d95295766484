"""Well-formed shapes and attributes for each of ACL's operators, with output shapes worked out here."""

from math import prod
from random import Random
from typing import Any

import numpy as np

from opmatrix.matrix.model import Operator

Shapes = dict[str, Any]
Attrs = dict[str, Any]


def outline(operator: Operator, rng: Random) -> tuple[Shapes, Attrs]:
    attrs: Attrs = {name: each.default for name, each in operator.attrs.items() if each.default is not None}
    for name, attribute in operator.attrs.items():
        if isinstance(attribute.default, bool):
            attrs[name] = rng.random() < 0.5
        elif attribute.choices and (name not in ("activation", "overflow", "rounding") or rng.random() < 0.5):
            attrs[name] = rng.choice(attribute.choices)
    if "layout" in attrs:
        shapes = _image_shapes(operator.name, attrs, rng)
    elif operator.name in ("fully_connected", "matmul"):
        shapes = _product_shapes(operator.name, attrs, rng)
    elif operator.kind == "elementwise":
        shapes = _elementwise_shapes(operator, attrs, rng)
    else:
        shapes = _axis_shapes(operator.name, _shape(rng), attrs, rng)
    for operand in operator.inputs:
        if operand.optional and rng.random() < 0.4:
            del shapes[operand.name]
            if operator.name == "weights_reshape":
                shapes["dst"][-2] -= 1
    return shapes, attrs


def _size(rng: Random) -> int:
    return rng.choice((1, 2, 2, 3, 3, 4, 5, 6, 8, 17))


def _shape(rng: Random) -> list[int]:
    return [_size(rng) for _ in range(rng.choice((1, 2, 2, 3, 3, 4, 4, 4, 5, 6)))]


def _elementwise_shapes(operator: Operator, attrs: Attrs, rng: Random) -> Shapes:
    full = _shape(rng)
    shapes = {operand.name: list(full) for operand in operator.inputs}
    if len(shapes) > 1 and rng.random() < 0.5:
        shapes[rng.choice([*shapes])] = [rng.choice((1, size)) for size in full[rng.randrange(len(full)) :]]
    if "scale" in attrs:
        attrs["scale"] = rng.choice((1.0, 1.0, 1.0, 0.5, 1 / 255, 2.0**-7, 2.0**-15, 2.0**-16, 0.3, 2.0))
    return shapes | {"dst": full}


def _product_shapes(op: str, attrs: Attrs, rng: Random) -> Shapes:
    rows, inner, columns = _size(rng), _size(rng), _size(rng)
    if op == "fully_connected":
        return {"src": [rows, inner], "weights": [columns, inner], "bias": [columns], "dst": [rows, columns]}
    batches = [_size(rng) for _ in range(rng.randint(0, 3))]
    left = [inner, rows] if attrs["transpose0"] else [rows, inner]
    right = [columns, inner] if attrs["transpose1"] else [inner, columns]
    return {"src0": batches + left, "src1": batches[rng.choice((0, 0, 1)) :] + right, "dst": [*batches, rows, columns]}


def _axis_shapes(op: str, src: list[int], attrs: Attrs, rng: Random) -> Shapes:
    rank = len(src)
    axis, dst, others = rng.randrange(rank + (op == "stack")), list(src), {}
    if op not in ("reduce_mean", "reshape", "permute", "pad", "strided_slice", "tile"):
        attrs["axis"] = axis - rng.choice((0, rank + (op == "stack")))
    match op:
        case "reduce" | "arg_max" | "arg_min":
            dst[axis : axis + 1] = [1] * attrs.get("keep_dims", False)
        case "reduce_mean":
            axes = attrs["axes"] = rng.sample(range(rank), rng.randint(1, min(rank, 3)))
            dst = [1 if at in axes else size for at, size in enumerate(src) if attrs["keep_dims"] or at not in axes]
        case "concatenate" | "split":
            sizes = [_size(rng) for _ in range(rng.choice((1, 2, 2, 3, 5)))]
            parts, dst[axis] = [[*src[:axis], size, *src[axis + 1 :]] for size in sizes], sum(sizes)
            if op == "concatenate":
                return {"src": parts, "dst": dst}
            attrs["sizes"] = sizes
            return {"src": dst, "dst": parts}
        case "stack":
            dst.insert(axis, count := rng.randint(1, 4))
            return {"src": [list(src) for _ in range(count)], "dst": dst}
        case "gather":
            dst[axis : axis + 1] = others["indices"] = [_size(rng) for _ in range(rng.randint(0, min(3, 7 - rank)))]
        case "reshape":
            dst = [prod(src[:axis]), *rng.sample(src[axis:], rank - axis)][-6:] if rank < 6 else [prod(src)]
            attrs["shape"] = list(dst)
        case "permute":
            attrs["perm"] = rng.sample(range(rank), rank)
            dst = [src[at] for at in attrs["perm"]]
        case "pad":
            attrs["padding"] = [[rng.randrange(min(size, 3)), rng.randrange(min(size, 3))] for size in src]
            dst = [size + sum(pair) for size, pair in zip(src, attrs["padding"], strict=True)]
        case "tile":
            attrs["multiples"] = [rng.randint(1, 3) for _ in src]
            dst = [size * times for size, times in zip(src, attrs["multiples"], strict=True)]
        case "strided_slice":
            cuts = [_cut(size, rng) for size in src[: rng.choice((rank, axis + 1))]]
            attrs |= dict(zip(("starts", "ends", "strides"), map(list, zip(*cuts, strict=True)), strict=True))
            dst = list(np.broadcast_to(0, src)[tuple(slice(*cut) for cut in cuts)].shape)
    return {"src": src, **others, "dst": dst}


def _cut(size: int, rng: Random) -> tuple[int, int, int]:
    low = rng.randrange(size)
    high, step = rng.randint(low + 1, size), rng.randint(1, 3)
    return (low - rng.choice((0, size)), high, step) if rng.random() < 0.8 else (high - 1, low - size - 1, -step)


def _image_shapes(op: str, attrs: Attrs, rng: Random) -> Shapes:
    def image(batch: int, sizes: list[int], channels: int) -> list[int]:
        return [batch, *sizes, channels] if attrs["layout"] == "NHWC" else [batch, channels, *sizes]

    def pair(*options: int) -> list[int]:
        return [rng.choice(options)] * 2 if rng.random() < 0.5 else [rng.choice(options), rng.choice(options)]

    batch, channels, sizes, kernel = rng.randint(1, 3), _size(rng), pair(1, 2, 4, 5, 7, 9, 14), pair(1, 2, 3, 3, 5)
    margins = [rng.choice((0, 1, 1, 2, 3)) for _ in range(4)] if rng.random() < 0.6 else [0] * 4
    added = [margins[0] + margins[1], margins[2] + margins[3]]
    groups, filters = rng.choice((1, 1, 1, 2, 3)), _size(rng)
    for name, value in (("stride", pair(1, 1, 2, 3)), ("dilation", pair(1, 1, 2)), ("groups", groups)):
        if name in attrs:
            attrs[name] = value
    block = pair(1, 2, 3)
    match op:
        case "conv2d" | "depthwise_conv2d" | "pool2d":
            windows = [(k - 1) * d + 1 for k, d in zip(kernel, attrs.get("dilation", (1, 1)), strict=True)]
            sizes = [max(n, window - pad) for n, window, pad in zip(sizes, windows, added, strict=True)]
            out = [(n + pad - w) // s + 1 for n, pad, w, s in zip(sizes, added, windows, attrs["stride"], strict=True)]
            attrs["padding"] = margins
            if op == "pool2d":
                attrs["window"] = kernel
                return {"src": image(batch, sizes, channels), "dst": image(batch, out, channels)}
            if op == "conv2d":
                filters *= groups
                src, weights = image(batch, sizes, channels * groups), image(filters, kernel, channels)
            else:
                attrs["depth_multiplier"], filters = groups, channels * groups
                src, weights = image(batch, sizes, channels), image(1, kernel, filters)[1:]
            return {"src": src, "weights": weights, "bias": [filters], "dst": image(batch, out, filters)}
        case "transpose_conv2d":
            sizes, attrs["padding"] = [n + pad for n, pad in zip(sizes, added, strict=True)], margins
            out = [(n - 1) * s + k - pad for n, s, k, pad in zip(sizes, attrs["stride"], kernel, added, strict=True)]
            src, weights = image(batch, sizes, channels), image(filters, kernel, channels)
            return {"src": src, "weights": weights, "bias": [filters], "dst": image(batch, out, filters)}
        case "weights_reshape":
            dst = [groups] * (groups > 1) + [prod(kernel) * channels + 1, filters]
            return {"weights": image(filters * groups, kernel, channels), "bias": [filters * groups], "dst": dst}
        case "batch_to_space" | "space_to_batch":
            sizes = [n + pad for n, pad in zip(sizes, added, strict=True)]
            tiles = image(batch * prod(block), sizes, channels)
            whole = image(batch, [n * b - pad for n, b, pad in zip(sizes, block, added, strict=True)], channels)
            attrs |= {"block": block, "crops" if op == "batch_to_space" else "padding": margins}
            if op == "space_to_batch":
                return {"src": whole, "dst": tiles}
            return {"src": tiles, "block_shape": [2], "dst": whole}
        case "depth_to_space" | "space_to_depth":
            side = attrs["block"] = block[0]
            deep, wide = image(batch, sizes, channels * side * side), image(batch, [n * side for n in sizes], channels)
            return {"src": deep, "dst": wide} if op == "depth_to_space" else {"src": wide, "dst": deep}
        case "resize":
            attrs["size"] = pair(1, 3, 4, 8, 11)
            return {"src": image(batch, sizes, channels), "dst": image(batch, attrs["size"], channels)}
    channels *= attrs.get("groups", 1)
    parameters = {name: [channels] for name in ("mean", "variance", "beta", "gamma") if op == "batch_norm"}
    return {"src": image(batch, sizes, channels), **parameters, "dst": image(batch, sizes, channels)}
