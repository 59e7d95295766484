"""What each operator should compute, in NumPy: float64 for real values, exact for integers.

Written from the operators' formulas and sharing nothing with the kernels, so that a fault in either shows.
"""

from collections.abc import Mapping

import numpy as np

from opmatrix.formats.arrays import Array
from opmatrix.matrix.dtypes import STANDARD_TYPES
from opmatrix.reference import elementwise, indexing, movement, products, reductions, sequences, windows
from opmatrix.reference.numbers import Formula, meaning, stored
from opmatrix.validation.tensor import Call, result_name
from opmatrix.validation.views import View

FORMULAS: dict[str, Formula] = {
    **elementwise.FORMULAS,
    **indexing.FORMULAS,
    **movement.FORMULAS,
    **products.FORMULAS,
    **reductions.FORMULAS,
    **sequences.FORMULAS,
    **windows.FORMULAS,
}


def reference(call: Call, inputs: Mapping[str, Array]) -> dict[str, Array]:
    """The stored values of each output, from the stored values of each input."""
    wrap = call.attrs.get("overflow") == "wrap"
    results = zip(call.outputs.items(), exact_results(call, inputs), strict=True)
    outputs = {name: stored(tensor, result, wrap=wrap) for (name, tensor), result in results}
    for name, view in call.views:
        if name in outputs:
            np.put(outputs[name], _places(view), outputs[name].copy())
    return outputs


def own_elements(call: Call, buffers: Mapping[str, Array]) -> dict[str, Array]:
    """Each input in its own shape, out of all that its buffer holds."""
    viewed = {name: np.take(buffers[name], _places(view)) for name, view in call.views if name in call.inputs}
    return {name: np.reshape(viewed.get(name, buffers[name]), tensor.shape) for name, tensor in call.inputs.items()}


def _places(view: View) -> Array:
    return np.asarray(view.base + sum(np.ix_(*(np.arange(size) * stride for size, stride in view.axes))))


def exact_results(call: Call, inputs: Mapping[str, Array]) -> list[Array]:
    """The outputs before they are rounded into their types. Of `call.outputs`, only the types are read."""
    if call.terms:
        return [_of_terms(call, own_elements(call, inputs))]
    with np.errstate(all="ignore"):
        operands = {}
        for name, array in own_elements(call, inputs).items():
            tensor = call.inputs[name]
            operands[name] = array if _reads_stored(call, tensor.dtype) else meaning(tensor, array)
        result = FORMULAS[call.op](call, operands)
        if isinstance(result, list):
            return result
        fused = call.attrs.get("activation", "none")
        return [np.asarray(result if fused == "none" else elementwise.ACTIVATIONS[fused](result))]


def _of_terms(call: Call, inputs: Mapping[str, Array]) -> Array:
    """Only a cast rounds on the way."""
    values = dict(inputs)
    for position, (step, sources) in enumerate(call.terms):
        arrays = (values[each] if isinstance(each, str) else np.asarray(each) for each in sources)
        (result,) = exact_results(step, dict(zip(step.inputs, arrays, strict=True)))
        values[result_name(position)] = stored(step.outputs["dst"], result) if step.op == "cast" else result
    return result.reshape(call.outputs["dst"].shape)


def _reads_stored(call: Call, dtype: str) -> bool:
    if call.op == "cast" or (call.op == "mul" and call.outputs["dst"].dtype == "S32"):
        return True
    # A float that passed through float64 would lose its NaN payload.
    return only_moves(call) and STANDARD_TYPES[dtype].is_float


def only_moves(call: Call) -> bool:
    """Whether each output element is an input element or padding, chosen without regard to its value."""
    if call.op in indexing.FORMULAS:
        return bool(call.attrs.get("reduction", "none") == "none")
    return call.op in movement.FORMULAS or (call.op == "resize" and call.attrs["method"] == "nearest")
