"""Runs a model file on the device, or on the NumPy references where only its lowering is in question."""

import numpy as np

from opmatrix.compiler.pipeline import compile_model
from opmatrix.formats.arrays import NUMPY_TYPES
from opmatrix.reference import reference
from opmatrix.validation.validator import builtin_validator


def graph_of(content, shapes=None):
    return compile_model(content, builtin_validator(), shapes=shapes)


def launched(graph):
    """The operators that a run for the outputs launches."""
    return [step.call.op for step in graph.giving(graph.outputs).steps if step.call.op != "reshape"]


def run(graph, inputs, wanted=None, engine=None):
    wanted = list(wanted or graph.outputs)
    inputs = {name: np.asarray(inputs[name], NUMPY_TYPES[each.dtype], order="C") for name, each in graph.inputs.items()}
    if engine:
        executable = engine.load(graph)
        try:
            return executable.run(inputs, wanted).outputs
        finally:
            executable.release()
    values = {
        **graph.constants,
        **{name: each.view("u1") if each.dtype == bool else each for name, each in inputs.items()},
    }
    for step in graph.giving(wanted).steps:
        results = reference(step.call, {name: values[step.values[name]] for name in step.call.inputs})
        values.update({step.values[name]: array for name, array in results.items()})
    tensors = graph.tensors()
    values |= {name: np.empty(0, NUMPY_TYPES[each.dtype]) for name, each in tensors.items() if not each.size}
    return {name: values[name].view(NUMPY_TYPES[tensors[name].dtype]).reshape(tensors[name].shape) for name in wanted}


def error(actual, expected):
    """Steps for integers; for floats, the share of the largest expected magnitude. Infinite if the shapes differ."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    if actual.shape != expected.shape:
        return np.inf
    ours, theirs = actual.astype(np.float64), expected.astype(np.float64)
    with np.errstate(invalid="ignore"):
        distance = np.where((ours == theirs) | (np.isnan(ours) & np.isnan(theirs)), 0, np.abs(ours - theirs))
    largest = 1 if expected.dtype.kind in "iub" else np.abs(theirs).max(where=np.isfinite(theirs), initial=0) or 1
    return np.nan_to_num(distance, nan=np.inf, posinf=np.inf).max() / largest
