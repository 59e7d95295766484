"""How much work a call asks for, known before anything is planned or allocated."""

from math import prod

from opmatrix.kernels.views import by_name
from opmatrix.matrix.loader import builtin_matrix
from opmatrix.validation.tensor import Call

# Planning one more launch takes about as long as this many multiply-adds do on a GPU.
_LAUNCH = 10**8


def estimated_work(call: Call) -> int:
    """Multiply-adds, or else elements touched."""
    results = sum(tensor.size for tensor in call.outputs.values())
    touched = results + sum(tensor.size for tensor in call.inputs.values())
    attrs, inputs = call.attrs, call.inputs
    if "window" in attrs:
        return touched + results * prod(map(min, attrs["window"], by_name(inputs["src"].shape, attrs["layout"])[1:3]))
    if "recurrence" in inputs:
        return touched + inputs["src"].size * inputs["recurrence"].shape[0]
    if builtin_matrix().operators[call.op].kind != "product":
        return touched
    if "key" in inputs:
        return touched + (inputs["query"].size + results) * inputs["key"].shape[2]
    if "weights" not in inputs:
        return touched + results * inputs["src0"].shape[-2 if attrs["transpose0"] else -1]
    filters = call.outputs["dst"].shape[1 if attrs.get("layout") == "NCHW" else -1]
    products = results * inputs["weights"].size // filters
    if "stride" in attrs and "dilation" not in attrs:
        # Transposed: a result meets only the taps of its phase, and each phase is a launch.
        phases = prod(map(min, attrs["stride"], by_name(inputs["weights"].shape, attrs["layout"])[1:3]))
        return touched + products // prod(attrs["stride"]) + phases * _LAUNCH
    return touched + products
