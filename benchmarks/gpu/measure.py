"""Checks one case against float64, then times it on both sides."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Literal

import torch

from benchmarks.gpu import peers
from benchmarks.gpu.cases import Case
from benchmarks.gpu.opencl_timing import OpenCLTimer
from benchmarks.gpu.timing import torch_seconds
from benchmarks.warm_up import tune_afresh
from opmatrix.compiler.steps import Graph
from opmatrix.formats.arrays import byte_size
from opmatrix.matrix.dtypes import STANDARD_TYPES
from opmatrix.probe.values.comparison import tolerance
from opmatrix.runtime.engine import Engine
from opmatrix.runtime.loaded import LoadedGraph
from opmatrix.validation.tensor import Call
from opmatrix.validation.validator import builtin_validator

_RESIDENT = ("weights", "bias", "mean", "variance", "beta", "gamma")
_POSITIVE = ("pow", "rsqrt", "log", "div")
_PRODUCTS = ("conv2d", "fully_connected", "matmul")
# A peer that passes through F16 is not held to our tolerance, only to computing the same thing.
_PEER_SLACK = 8

Runner = Callable[[], Any]
# The most that is asked of PyTorch; None where the only yardstick is the copy bandwidth.
Rivals = Literal["eager", "compiled"] | None


@dataclass(frozen=True)
class Measurement:
    """Seconds per launch. `moved` is the least number of bytes that must be read and written."""

    label: str
    moved: int
    launches: int
    ours: float
    peers: dict[str, float]

    @property
    def best_route(self) -> float | None:
        """The fastest peer that gives the same result; "bare" is a float product without bias or activation."""
        return min((seconds for name, seconds in self.peers.items() if name != "bare"), default=None)


class Bench:
    def __init__(self) -> None:
        torch.backends.cudnn.benchmark = True
        torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
        self.engine = Engine("gpu")
        tune_afresh()

    @cached_property
    def timer(self) -> OpenCLTimer:
        return OpenCLTimer(self.engine)

    def measure(self, case: Case, rivals: Rivals) -> Measurement:
        call, _ = builtin_validator().accept(case.config)
        inputs = {name: _random(call, name) for name in call.inputs}
        expected = peers.stored_function(call, torch.float64)(*inputs.values())
        loaded = self.checked(call, inputs, expected)
        ours = self.timer.seconds(loaded)
        loaded.release()
        seconds = {}
        for name, run in (_routes(call, inputs, rivals == "compiled") if rivals else {}).items():
            if name != "bare":
                _check(f"{case.label}: {name}", call, run(), expected, _PEER_SLACK)
            seconds[name] = torch_seconds(run)
        return Measurement(case.label, _moved(call), loaded.resident.launch_count, ours, seconds)

    def checked(self, call: Call, inputs: Mapping[str, Any], expected: Any) -> LoadedGraph:
        arrays = {name: values.cpu().numpy() for name, values in inputs.items()}
        constants = {name: arrays.pop(name) for name in _RESIDENT if name in arrays and call.op != "weights_reshape"}
        loaded = self.engine.load(Graph.of_call(call, constants))
        _check(
            call.op, call, [torch.from_numpy(each).cuda() for each in loaded.run(arrays).outputs.values()], expected, 1
        )
        return loaded


_shared_bench = cache(Bench)


def compile_for(case: Case, rivals: Rivals) -> None:
    """Has both sides build what they need for a case."""
    call, _ = builtin_validator().accept(case.config)
    _shared_bench().engine.load(Graph.of_call(call, {})).release()
    if rivals == "compiled":
        routes = _routes(call, {name: _random(call, name) for name in call.inputs}, True)
        for name in routes.keys() & {"compiled", "_int_mm"}:
            routes[name]()


def _random(call: Call, name: str) -> Any:
    tensor = call.inputs[name]
    dtype, stored = STANDARD_TYPES[tensor.dtype], peers.torch_type(tensor.dtype)
    if name == "indices":
        return torch.randperm(tensor.size, dtype=stored, device="cuda")
    if dtype.is_float:
        values = torch.randn(tensor.shape, dtype=stored, device="cuda")
        return values.abs() + 0.5 if call.op in _POSITIVE or name == "variance" else values
    low, high = (0, 1) if tensor.dtype == "U8" else (max(dtype.lowest, -9999), min(dtype.highest, 9999))
    return torch.randint(low, high + 1, tensor.shape, dtype=stored, device="cuda")


def _check(who: str, call: Call, actual: Any, expected: Any, slack: int) -> None:
    pairs = zip(*(each if isinstance(each, list) else [each] for each in (actual, expected)), strict=True)
    for found, wanted in pairs:
        unit = max(1.0, float(wanted.abs().max())) if wanted.is_floating_point() else 1
        error = float((found.float() - wanted.float()).abs().max()) / unit
        if not error <= tolerance(call) * slack:
            raise AssertionError(f"{who} is off by {error}")


def _moved(call: Call) -> int:
    written = sum(map(byte_size, call.outputs.values()))
    return written + (written if call.op == "strided_slice" else sum(map(byte_size, call.inputs.values())))


def _routes(call: Call, inputs: Mapping[str, Any], compiled: bool) -> dict[str, Runner]:
    """PyTorch's ways to the same stored result. Quantized products pass through F16, the rest through F32."""
    is_product = call.op in (*_PRODUCTS, "depthwise_conv2d")
    precision = torch.float16 if is_product else torch.float32
    reals = {name: peers.dequantizer(call, name, precision)(values) for name, values in inputs.items()}
    given = [reals[name] if name in _RESIDENT else values for name, values in inputs.items()]
    function = peers.stored_function(call, precision, _RESIDENT)
    routes: dict[str, Runner] = {"eager": lambda: function(*given)}
    is_quantized = next(iter(call.inputs.values())).scale is not None
    if compiled:
        torch.compiler.reset()
        optimized = torch.compile(function, dynamic=False, fullgraph=True)
        routes["compiled"] = lambda: optimized(*given)
    if call.op in _PRODUCTS:
        bare = peers.real_function(Call(call.op, call.inputs, call.outputs, {**call.attrs, "activation": "none"}))
        operands = list(reals.values())[:2]
        routes["bare"] = lambda: bare(*operands)
        if call.op == "conv2d" and call.attrs["activation"] == "relu" and not is_quantized:
            routes["fused"] = lambda: peers.fused_convolution(call, *given)
        if is_quantized and compiled and (integer := _integer_route(call, inputs)):
            routes["_int_mm"] = integer
    return routes


def _integer_route(call: Call, inputs: Mapping[str, Any]) -> Runner | None:
    """torch._int_mm with its epilogue compiled, where the product is a plain one of sizes that it takes."""
    (left_name, left), (right_name, right), *bias = inputs.items()
    a, b, dst = call.inputs[left_name], call.inputs[right_name], call.outputs["dst"]
    if call.op == "conv2d" and (b.shape[1:3] != (1, 1) or call.attrs["stride"] != (1, 1)):
        return None
    left, right = left.flatten(0, -2), right if call.op == "matmul" else right.flatten(1).T
    if left.shape[0] <= 16 or right.shape[0] % 8 or right.shape[1] % 8:
        return None
    steps = (peers.scales(a) * torch.as_tensor(peers.scales(b), device="cuda").flatten()).float()
    a_zero, b_zero, write = a.zero_point or 0, b.zero_point or 0, peers.quantizer(dst)
    activation = peers.ACTIVATIONS[call.attrs.get("activation", "none")]

    def column_terms(right: Any) -> Any:
        return (bias[0][1] if bias else 0) - a_zero * (right.sum(0, dtype=torch.int32) - b_zero * right.shape[0])

    resident_terms = None if call.op == "matmul" else column_terms(right)

    def product(left: Any, right: Any) -> Any:
        # cuBLAS is fast on int8 only with the right side in column-major order.
        sums = torch._int_mm(left, right.T.contiguous().T)
        sums = sums + (column_terms(right) if resident_terms is None else resident_terms)
        if b_zero:
            sums = sums - b_zero * left.sum(1, keepdim=True, dtype=torch.int32)
        return write(activation(sums * steps)).reshape(dst.shape)

    optimized = torch.compile(product, dynamic=False, fullgraph=True)
    return lambda: optimized(left, right)
