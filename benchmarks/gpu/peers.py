"""Each operator as one would write it in PyTorch, on real values in the config's own layout."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch.nn import functional

from opmatrix.matrix.dtypes import STANDARD_TYPES
from opmatrix.validation.tensor import Call, Tensor

Attrs = Mapping[str, Any]

ACTIVATIONS: dict[str, Callable[..., Any]] = {
    "none": lambda x: x,
    "relu": torch.relu,
    "relu6": functional.relu6,
    "relu1": functional.hardtanh,
    "tanh": torch.tanh,
    "logistic": torch.sigmoid,
    "hard_swish": functional.hardswish,
    "gelu": functional.gelu,
}
_PLAIN: dict[str, Callable[..., Any]] = {
    **{name: getattr(torch, name) for name in ("add", "sub", "mul", "div", "pow", "rsqrt", "exp", "neg", "sin", "log")},
    **{name: getattr(torch, name) for name in ("abs", "round", "floor", "logical_and", "logical_or", "logical_not")},
    "max": torch.maximum,
    "min": torch.minimum,
    "squared_diff": lambda a, b: (a - b).square(),
    "prelu": lambda x, alpha: torch.where(x >= 0, x, x * alpha),
    "select": lambda condition, a, b: torch.where(condition.view(torch.bool), a, b),
    "quantize": lambda x: x,
    "dequantize": lambda x: x,
    "cast": lambda x: x,
    "fully_connected": functional.linear,
}
_PREDICATES = {
    "equal": "eq",
    "not_equal": "ne",
    "greater": "gt",
    "greater_equal": "ge",
    "less": "lt",
    "less_equal": "le",
}
_REDUCTIONS = {"sum": "sum", "prod": "prod", "min": "amin", "max": "amax"}


def torch_type(dtype: str) -> Any:
    return getattr(torch, STANDARD_TYPES[dtype].storage)


def real_function(call: Call) -> Callable[..., Any]:
    """Takes the call's inputs in order. Only the attributes that the benchmarks use are followed."""
    op, attrs = call.op, call.attrs
    activation = ACTIVATIONS[attrs.get("activation", "none")]
    if op in _PLAIN:
        return lambda *inputs: activation(_PLAIN[op](*inputs))
    if "layout" not in attrs or op == "weights_reshape":
        return lambda *inputs: _on_axes(call, *inputs)
    if attrs["layout"] == "NCHW":
        return lambda *inputs: activation(_on_image(op, attrs, *inputs))

    def channels_last(*inputs: Any) -> Any:
        turned = (each.movedim(-1, -3) if each.dim() > 2 else each for each in inputs)
        return activation(_on_image(op, attrs, *turned)).movedim(1, -1)

    return channels_last


def fused_convolution(call: Call, src: Any, weights: Any, bias: Any) -> Any:
    """cuDNN's one kernel for an NHWC convolution, its bias and a relu."""
    operands = src.movedim(-1, 1), weights.movedim(-1, 1), bias
    return torch.cudnn_convolution_relu(*operands, call.attrs["stride"], call.attrs["padding"][::2], (1, 1), 1).movedim(
        1, -1
    )


def stored_function(call: Call, precision: Any, resident: Sequence[str] = ()) -> Callable[..., Any]:
    """From stored inputs to stored outputs. Inputs in `resident` have been through `dequantizer` beforehand."""
    function = real_function(call)
    readers: list[Callable[[Any], Any]] = [
        (lambda x: x) if name in resident else dequantizer(call, name, precision) for name in call.inputs
    ]
    write = quantizer(next(iter(call.outputs.values())))

    def run(*stored: Any) -> Any:
        result = function(*(read(each) for read, each in zip(readers, stored, strict=True)))
        return [write(each) for each in result] if isinstance(result, list) else write(result)

    return run


def dequantizer(call: Call, name: str, precision: Any) -> Callable[[Any], Any]:
    tensor = call.inputs[name]
    if name == "bias" and tensor.dtype == "S32":
        steps = scales(call.inputs["src"]) * torch.as_tensor(scales(call.inputs["weights"]), device="cuda").flatten()
        return lambda stored: (stored * steps).to(precision)
    if tensor.scale is None:
        widened = STANDARD_TYPES[tensor.dtype].is_float and precision == torch.float64
        return lambda stored: stored.double() if widened else stored
    scale, zero_point = scales(tensor), tensor.zero_point or 0
    return lambda stored: ((stored.to(precision) - zero_point) * scale).to(precision)


def quantizer(tensor: Tensor) -> Callable[[Any], Any]:
    dtype, stored_type = STANDARD_TYPES[tensor.dtype], torch_type(tensor.dtype)
    if not dtype.is_quantized:
        return lambda real: (real.view(stored_type) if real.dtype == torch.bool else real.to(stored_type)).contiguous()
    factor, zero_point = 1 / scales(tensor), tensor.zero_point or 0
    return lambda real: (
        ((real * factor).round() + zero_point).clamp(dtype.lowest, dtype.highest).to(stored_type).contiguous()
    )


def scales(tensor: Tensor) -> Any:
    if not isinstance(tensor.scale, tuple):
        return tensor.scale
    trailing = len(tensor.shape) - (tensor.axis or 0) - 1
    return torch.tensor(tensor.scale, dtype=torch.float64, device="cuda").reshape(-1, *[1] * trailing)


def _on_axes(call: Call, *inputs: Any) -> Any:
    attrs, x = call.attrs, inputs[0]
    match call.op:
        case "compare":
            return getattr(torch, _PREDICATES[attrs["predicate"]])(*inputs)
        case "activation":
            return ACTIVATIONS[attrs["function"]](x)
        case "matmul":
            return (x.mT if attrs["transpose0"] else x) @ (inputs[1].mT if attrs["transpose1"] else inputs[1])
        case "weights_reshape":
            return torch.cat([x.flatten(1).T, inputs[1][None]]) if len(inputs) > 1 else x.flatten(1).T
        case "concatenate" | "stack":
            return getattr(torch, call.op)(inputs, attrs["axis"])
        case "split":
            return [piece.clone() for piece in x.split(attrs["sizes"], attrs["axis"])]
        case "reshape":
            return x.reshape(attrs["shape"])
        case "permute":
            return x.permute(attrs["perm"])
        case "pad":
            return functional.pad(x, [width for pair in reversed(attrs["padding"]) for width in pair])
        case "strided_slice":
            return x[tuple(map(slice, attrs["starts"], attrs["ends"], attrs["strides"]))]
        case "gather":
            return x.index_select(attrs["axis"], inputs[1])
        case "tile":
            return x.tile(attrs["multiples"])
        case "softmax" | "log_softmax":
            return getattr(torch, call.op)(x, attrs["axis"])
        case "l2_normalize":
            return functional.normalize(x, dim=attrs["axis"], eps=attrs["epsilon"] ** 0.5)
        case "reduce":
            return getattr(x, _REDUCTIONS[attrs["kind"]])(attrs["axis"], keepdim=attrs["keep_dims"])
        case "reduce_mean":
            return x.mean(attrs["axes"], keepdim=attrs["keep_dims"])
    return getattr(x, call.op.replace("_", ""))(attrs["axis"])


def _on_image(op: str, attrs: Attrs, x: Any, *others: Any) -> Any:
    """`x` is NCHW in shape, whatever its order in memory. Padding is the same on both sides."""
    batch, channels, height, width = x.shape
    padding = attrs.get("padding", (0, 0))[::2]
    match op:
        case "conv2d":
            return functional.conv2d(x, *others, stride=attrs["stride"], padding=padding)
        case "depthwise_conv2d":
            return functional.conv2d(x, others[0][:, None], *others[1:], attrs["stride"], padding, groups=channels)
        case "transpose_conv2d":
            return functional.conv_transpose2d(x, others[0].transpose(0, 1), *others[1:], attrs["stride"], padding)
        case "pool2d" if attrs["kind"] == "max":
            return functional.max_pool2d(x, attrs["window"], attrs["stride"], padding)
        case "pool2d":
            return functional.avg_pool2d(x, attrs["window"], attrs["stride"], padding, count_include_pad=False)
        case "batch_norm":
            mean, variance, beta, gamma = others
            return functional.batch_norm(x, mean, variance, gamma, beta, eps=attrs["epsilon"])
        case "instance_norm":
            return functional.instance_norm(x, eps=attrs["epsilon"])
        case "resize":
            return functional.interpolate(x, attrs["size"], mode="bilinear")
        case "channel_shuffle":
            return functional.channel_shuffle(x, attrs["groups"])
    # The block operators are written on NHWC shapes, so that the one copy lands in the result's order.
    x, block = x.movedim(1, -1), attrs["block"]
    match op:
        case "depth_to_space":
            moved = x.reshape(batch, height, width, block, block, -1).transpose(2, 3).flatten(3, 4).flatten(1, 2)
        case "space_to_depth":
            moved = x.reshape(batch, height // block, block, width // block, block, -1).transpose(2, 3).flatten(3)
        case "batch_to_space":
            moved = x.reshape(*block, -1, height, width, channels).permute(2, 3, 0, 4, 1, 5).flatten(3, 4).flatten(1, 2)
        case _:
            blocks = x.reshape(batch, height // block[0], block[0], width // block[1], block[1], channels)
            moved = blocks.permute(2, 4, 0, 1, 3, 5).flatten(0, 2)
    return moved.movedim(-1, 1)
