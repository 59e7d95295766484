"""How much work a call asks for, known before anything is planned or allocated."""

from math import prod

from opmatrix.kernels.views import by_name
from opmatrix.validation.tensor import Call

# Planning one more launch takes about as long as this many multiply-adds do on a GPU.
_LAUNCH = 10**8


def estimated_work(call: Call) -> int:
    """Multiply-adds, or else elements touched."""
    results = sum(tensor.size for tensor in call.outputs.values())
    touched = results + sum(tensor.size for tensor in call.inputs.values())
    attrs, inputs = call.attrs, call.inputs
    match call.op:
        case "conv2d" | "fully_connected":
            return touched + results * prod(inputs["weights"].shape[1:])
        case "transpose_conv2d":
            sizes = by_name(inputs["weights"].shape, attrs["layout"])[1:3]
            phases = prod(map(min, attrs["stride"], sizes))
            return touched + results * prod(inputs["weights"].shape[1:]) // prod(attrs["stride"]) + phases * _LAUNCH
        case "depthwise_conv2d":
            return touched + results * prod(by_name((1, *inputs["weights"].shape), attrs["layout"])[1:3])
        case "matmul":
            return touched + results * inputs["src0"].shape[-2 if attrs["transpose0"] else -1]
        case "pool2d":
            return touched + results * prod(
                map(min, attrs["window"], by_name(inputs["src"].shape, attrs["layout"])[1:3])
            )
    return touched
