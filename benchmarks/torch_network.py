"""A graph's network in PyTorch: the same layers and weights, on real values in F16 with channels last."""

from collections.abc import Callable, Mapping
from functools import partial
from math import inf
from typing import Any

import numpy as np
import torch
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn import functional

from opmatrix.compiler.steps import Graph, Step
from opmatrix.formats.arrays import NUMPY_TYPES, Array
from opmatrix.reference.numbers import meaning
from opmatrix.validation.tensor import Call, Tensor

Layer = Callable[..., Any]
_CLAMPS = {"none": (-inf, inf), "relu": (0.0, inf), "relu6": (0.0, 6.0), "relu1": (-1.0, 1.0)}
# What F16 may cost one layer, as a share of its largest output, besides the step that ours is rounded by.
_TOLERANCE = 0.02
_FUNCTIONS = {"logistic": "sigmoid", "hard_swish": "hardswish"}


def _fused_result(image: Any, weights: Any, bias: Any, *sliding: Any) -> Any:
    return functional.conv2d(image, weights, bias, *sliding).contiguous(memory_format=torch.channels_last)


# The compiler needs to be told the shape of cuDNN's fused convolution.
torch.library.register_fake("aten::cudnn_convolution_relu", _fused_result, allow_override=True)


class Network:
    """`fused` asks cuDNN to apply bias and ReLU in the convolution's own kernel."""

    def __init__(self, graph: Graph, device: str, fused: bool) -> None:
        self._graph, self._device, self._fused = graph, device, fused
        self._layers = [(step, self._layer(step), self._operands(step)) for step in graph.steps]

    def __call__(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        """From stored values to real ones."""
        values = {name: _real(tensor, inputs[name]) for name, tensor in self._graph.inputs.items()}
        for step, layer, operands in self._layers:
            results = layer(*(values[name].reshape(shape) if held is None else held for name, shape, held in operands))
            for name, result in zip(step.call.outputs, _listed(results), strict=True):
                values[step.values[name]] = result
        return {name: values[name].reshape(tensor.shape) for name, tensor in self._graph.outputs.items()}

    def compiled(self, example: Mapping[str, Any]) -> Any:
        """Traced to PyTorch's own operators first, so that the compiler sees one graph and none of our Python."""
        torch.compiler.reset()
        traced = make_fx(lambda inputs: self(inputs))(dict(example))
        return torch.compile(traced, dynamic=False, fullgraph=True)

    def check(self, stored: Mapping[str, Array]) -> None:
        """Each layer must give our result from our inputs: end to end, a network magnifies mere rounding."""
        for step, layer, operands in self._layers:
            given = [
                self._on_device(meaning(tensor, stored[name].reshape(shape))) if held is None else held
                for (name, shape, held), tensor in zip(operands, step.call.inputs.values(), strict=True)
            ]
            for (name, tensor), result in zip(step.call.outputs.items(), _listed(layer(*given)), strict=True):
                ours = meaning(tensor, stored[step.values[name]].reshape(tensor.shape))
                theirs = result.float().cpu().numpy().reshape(tensor.shape)
                allowed = _TOLERANCE * max(np.abs(ours).max(), 1)
                if isinstance(tensor.scale, float):
                    theirs, allowed = theirs.clip(*_real_range(tensor)), allowed + tensor.scale
                if not (np.abs(ours - theirs) <= allowed).all():
                    raise ValueError(f"its {step.call.op} is {np.abs(ours - theirs).max():.3g} away from ours")

    def _on_device(self, real: Array) -> Any:
        return torch.from_numpy(real.astype(np.float16, order="C")).to(self._device)

    def _operands(self, step: Step) -> list[tuple[str, tuple[int, ...], Any]]:
        return [
            (step.values[name], tensor.shape, self._constant(step, name)) for name, tensor in step.call.inputs.items()
        ]

    def _constant(self, step: Step, name: str) -> Any:
        call, stored = step.call, self._graph.constants.get(step.values[name])
        if stored is None:
            return None
        real = meaning(call.inputs[name], stored.reshape(call.inputs[name].shape)).astype(np.float64)
        if name == "bias" and call.inputs["src"].scale:
            real *= np.asarray(call.inputs["src"].scale) * np.asarray(call.inputs["weights"].scale)
        if name == "weights" and call.op == "depthwise_conv2d":
            real = real.transpose(2, 0, 1)[..., None]
        held = self._on_device(real)
        return (
            _planar(held).contiguous(memory_format=torch.channels_last)
            if name == "weights" and held.dim() == 4
            else held
        )

    def _layer(self, step: Step) -> Layer:
        call = step.call
        if call.attrs.get("layout") == "NCHW":
            raise NotImplementedError(f"{call.op} in NCHW")
        low, high = _bounds(call)
        layer: Layer
        if call.op in ("conv2d", "depthwise_conv2d"):
            fused = self._fused and low == 0 and "bias" in call.inputs
            layer, low = partial(_convolve, call, fused), -inf if fused else low
        else:
            layer = _plain_layer(call)
        if (low, high) == (-inf, inf):
            return layer
        return lambda *operands: layer(*operands).clamp_(low, high)


def _real(tensor: Tensor, stored: Any) -> Any:
    if not isinstance(tensor.scale, float):
        return stored.half()
    return (
        ((stored.float() if stored.element_size() > 1 else stored.half()) - (tensor.zero_point or 0))
        .mul_(tensor.scale)
        .half()
    )


def _bounds(call: Call) -> tuple[float, float]:
    """The fused activation. A converter hides one in a quantization whose range starts at zero."""
    low, high = _CLAMPS[call.attrs.get("activation", "none")]
    dst = next(iter(call.outputs.values()))
    if "activation" in call.attrs and isinstance(dst.scale, float):
        bottom, top = _real_range(dst)
        if bottom == 0:
            return 0.0, 6.0 if abs(top - 6) < 0.05 else high
    return low, high


def _real_range(tensor: Tensor) -> Array:
    limits = np.iinfo(NUMPY_TYPES[tensor.dtype])
    return meaning(tensor, np.array([limits.min, limits.max]))


def _listed(results: Any) -> Any:
    return results if isinstance(results, tuple) else [results]


def _planar(image: Any) -> Any:
    return image.permute(0, 3, 1, 2)


def _interleaved(image: Any) -> Any:
    return image.permute(0, 2, 3, 1)


def _padded(call: Call, src: Any, value: float = 0.0) -> tuple[Any, tuple[int, int]]:
    """PyTorch's layers pad both sides alike; any more takes a kernel of its own."""
    top, bottom, left, right = call.attrs["padding"]
    if (top, left) == (bottom, right):
        return _planar(src), (top, left)
    return _planar(functional.pad(src, (0, 0, left, right, top, bottom), value=value)), (0, 0)


def _convolve(call: Call, fused: bool, src: Any, weights: Any, bias: Any = None) -> Any:
    image, padding = _padded(call, src)
    convolve = torch.cudnn_convolution_relu if fused else functional.conv2d
    groups = call.attrs.get("groups", src.shape[-1])
    return _interleaved(convolve(image, weights, bias, call.attrs["stride"], padding, call.attrs["dilation"], groups))


def _pool(call: Call, src: Any) -> Any:
    attrs = call.attrs
    if attrs["kind"] == "max":
        image, padding = _padded(call, src, -inf)
        return _interleaved(functional.max_pool2d(image, attrs["window"], attrs["stride"], padding))
    if attrs["kind"] != "average" or any(attrs["padding"]):
        raise NotImplementedError("padded or l2 pooling")
    if tuple(attrs["window"]) == src.shape[1:3]:
        return src.mean((1, 2), keepdim=True)
    return _interleaved(functional.avg_pool2d(_planar(src), attrs["window"], attrs["stride"]))


def _resize(call: Call, src: Any) -> Any:
    attrs = call.attrs
    if attrs["method"] == "nearest":
        options = {"mode": "nearest" if attrs["sampling"] == "asymmetric" else "nearest-exact"}
    else:
        options = {"mode": "bilinear", "align_corners": attrs["sampling"] == "align_corners"}
    return _interleaved(functional.interpolate(_planar(src), attrs["size"], **options))


def _space_to_batch(call: Call, src: Any) -> Any:
    (down, across), (top, bottom, left, right) = call.attrs["block"], call.attrs["padding"]
    padded = functional.pad(src, (0, 0, left, right, top, bottom))
    return padded.unflatten(2, (-1, across)).unflatten(1, (-1, down)).permute(2, 4, 0, 1, 3, 5).flatten(0, 2)


def _batch_to_space(call: Call, src: Any) -> Any:
    (top, _, left, _), (_, height, width, _) = call.attrs["crops"], call.outputs["dst"].shape
    whole = src.unflatten(0, (*call.attrs["block"], -1)).permute(2, 3, 0, 4, 1, 5).flatten(3, 4).flatten(1, 2)
    return whole[:, top : top + height, left : left + width]


def _plain_layer(call: Call) -> Layer:
    attrs = call.attrs
    layers: dict[str, Layer] = {
        **{op: getattr(torch, op) for op in ("add", "sub", "mul", "div", "exp")},
        **dict.fromkeys(("quantize", "dequantize", "reshape"), lambda src: src),
        "fully_connected": functional.linear,
        "pool2d": partial(_pool, call),
        "resize": partial(_resize, call),
        "space_to_batch": partial(_space_to_batch, call),
        "batch_to_space": partial(_batch_to_space, call),
        "activation": lambda src: getattr(functional, _FUNCTIONS.get(attrs["function"], attrs["function"]))(src),
        "softmax": lambda src: torch.softmax(src if attrs["beta"] == 1 else src * attrs["beta"], attrs["axis"]),
        "reduce_mean": lambda src: src.mean(attrs["axes"]),
        "arg_max": lambda src: src.argmax(attrs["axis"]),
        "permute": lambda src: src.permute(attrs["perm"]),
        "concatenate": lambda *parts: torch.cat(parts, attrs["axis"]),
        "stack": lambda *parts: torch.stack(parts, attrs["axis"]),
        "split": lambda src: src.split(list(attrs["sizes"]), attrs["axis"]),
        "strided_slice": lambda src: src[tuple(map(slice, attrs["starts"], attrs["ends"], attrs["strides"]))],
        "pad": lambda src: functional.pad(src, [each for pair in attrs["padding"][::-1] for each in pair]),
    }
    if call.op not in layers:
        raise NotImplementedError(call.op)
    return layers[call.op]
