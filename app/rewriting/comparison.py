"""Runs a model and its fixed file on the same inputs, with our own kernels."""

from collections.abc import Callable, Mapping
from math import inf

import numpy as np

from opmatrix.check.report import UnsupportedModelError
from opmatrix.check.traced_model import TracedModel
from opmatrix.compiler.pipeline import compile_model
from opmatrix.compiler.steps import Graph
from opmatrix.formats.arrays import BOOL, NUMPY_TYPES, Array
from opmatrix.formats.errors import ModelError
from opmatrix.formats.model_file import ModelFile
from opmatrix.formats.reading import Shapes, read_model
from opmatrix.matrix.dtypes import STANDARD_TYPES
from opmatrix.probe.values.comparison import FLOAT_TOLERANCES
from opmatrix.reference.numbers import meaning, scales, stored
from opmatrix.rewriting.result import Comparison
from opmatrix.validation.tensor import Tensor
from opmatrix.validation.validator import builtin_validator

Graphs = tuple[Graph, Graph]
Runner = Callable[[Graph, Mapping[str, Array]], Mapping[str, Array]]

# Integers this wide are mostly indices, of which these are valid in any table.
_INDEX_BYTES, _INDICES = 4, 2


def graphs_to_compare(original: ModelFile, fixed: bytes) -> Graphs | Comparison:
    """Or why they cannot be run. Sizes that stay open are given the numbers that a report assumes."""
    graphs: list[Graph] = []
    for which, content in (("the fixed file", original._replace(content=fixed)), ("the original", original)):
        try:
            given = {name: each.shape for name, each in graphs[0].inputs.items()} if graphs else {}
            graphs.append(compile_model(content, builtin_validator(), None, _sizes(content, given)))
        except UnsupportedModelError as error:
            ops = dict.fromkeys(node.source_op for node in error.report.nodes if node.supported is False)
            return Comparison(False, f"our kernels do not run {', '.join([*ops][:3]) or 'a node'} as {which} has it")
        except ModelError as error:
            return Comparison(False, f"our kernels do not run {which}: {error}")
    return graphs[1], graphs[0]


def compared(graphs: Graphs, run: Runner) -> Comparison:
    (original, fixed), rng = graphs, np.random.default_rng(0)
    drawn = {name: _drawn(rng, tensor) for name, tensor in fixed.inputs.items()}
    given = {name: _converted(drawn[name], fixed.inputs[name], tensor) for name, tensor in original.inputs.items()}
    expected, found = run(original, given), run(fixed, drawn)
    figures = {
        name: _figures(tensor, _real(tensor, expected[name]), _real(fixed.outputs[name], found[name]))
        for name, tensor in original.outputs.items()
    }
    name = max(figures, key=lambda name: (figures[name][0] > figures[name][1], figures[name][0]))
    difference, tolerance = figures[name]
    return Comparison(True, "", None if difference == inf else difference, tolerance, name, difference <= tolerance)


def _sizes(content: ModelFile, given: Shapes) -> Shapes:
    traced = TracedModel(read_model(content), {}, builtin_validator())
    pairs = zip(traced.trace().inputs, traced.sized.inputs, strict=True)
    assumed = {own.name: tuple(map(int, sized.tensor.shape or ())) for own, sized in pairs if not own.is_static}  # type: ignore[arg-type]
    return {name: given[name] if len(given.get(name, ())) == len(shape) else shape for name, shape in assumed.items()}


def _drawn(rng: np.random.Generator, tensor: Tensor) -> Array:
    dtype = NUMPY_TYPES[tensor.dtype]
    if dtype.kind not in "biu":
        return np.asarray(rng.standard_normal(tensor.shape)).astype(dtype)
    if dtype.kind == "b" or dtype.itemsize >= _INDEX_BYTES:
        return np.asarray(rng.integers(_INDICES, size=tensor.shape)).astype(dtype)
    return np.asarray(rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, tensor.shape, dtype, endpoint=True))


def _converted(array: Array, source: Tensor, wanted: Tensor) -> Array:
    """For an input whose type or shape was changed."""
    if (source.dtype, source.scale, source.zero_point) != (wanted.dtype, wanted.scale, wanted.zero_point):
        real = _real(source, array)
        array = stored(wanted, real) if wanted.scale else real.astype(NUMPY_TYPES[wanted.dtype])
    return array.reshape(wanted.shape)


def _real(tensor: Tensor, array: Array) -> Array:
    return np.asarray(array if tensor.dtype == BOOL else meaning(tensor, array), np.float64).ravel()


def _figures(tensor: Tensor, expected: Array, found: Array) -> tuple[float, float]:
    """The largest difference, and the tolerance."""
    is_same = (expected == found) | (np.isnan(expected) & np.isnan(found))
    difference = float(np.nan_to_num(np.abs(expected[~is_same] - found[~is_same]), nan=inf, posinf=inf).max(initial=0))
    if tensor.dtype != BOOL and STANDARD_TYPES[tensor.dtype].is_quantized:
        return difference, float(scales(tensor).max()) * (1 + 1e-6)
    largest = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    return difference, float(FLOAT_TOLERANCES.get(tensor.dtype, 0) * largest)
