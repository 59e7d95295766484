"""What a case states of its outputs. A quantization is fitted to the results, or most faults would round away."""

from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np
from numpy.random import Generator

from opmatrix.formats.arrays import Array
from opmatrix.matrix.dtypes import STANDARD_TYPES, DataType
from opmatrix.probe.values.patterns import quantized
from opmatrix.probe.values.recipes.outline import Outline
from opmatrix.reference import exact_results
from opmatrix.validation.tensor import Call, Tensor

# The share of results, at each end, that is left to saturate.
_TAIL = 0.02
# Fewer results than this say little of their range, which may be lost in the rounding errors of the inputs.
_FEW = 16
_ENOUGH = 50_000
_CLAMPS = {"relu", "relu6", "relu1"}


def stated_outputs(
    rng: Generator, draft: Call, inputs: Mapping[str, Array], outline: Outline
) -> list[dict[str, Any]] | None:
    """`draft` knows only the outputs' type. None where a per-channel output would have rank 0."""
    dtype = STANDARD_TYPES[draft.outputs["dst"].dtype]
    results = exact_results(draft, inputs)
    if not dtype.is_quantized:
        return [{"dtype": dtype.name} for _ in results]
    if dtype.quantization == "per_channel" and not results[0].ndim:
        return None
    return [_without_shape(_quantization(rng, draft, dtype, result, outline)) for result in results]


def _quantization(rng: Generator, draft: Call, dtype: DataType, result: Array, outline: Outline) -> Tensor:
    source = next(iter(draft.inputs.values()))
    if outline.shared and source.dtype == dtype.name and dtype.quantization != "per_channel":
        return source
    low, high = _range(result)
    if _CLAMPS & {draft.attrs.get("activation"), draft.attrs.get("function")}:
        # Saturation must not do the clamp's work for it.
        low, high = low - (high - low) / 4, high + (high - low) / 4
    if dtype.quantization != "asymmetric":
        high = max(high, -low)
        low = -high
    scale = outline.output_scale or (high - low) / (dtype.highest - dtype.lowest)
    zero_point = dtype.lowest + round(-low / (high - low) * (dtype.highest - dtype.lowest))
    return quantized(rng, dtype, result.shape, int(rng.integers(max(result.ndim, 1))), scale, zero_point)


def _range(result: Array) -> tuple[float, float]:
    """Holds zero, and all finite results but the tails."""
    values = result.ravel()[:: result.size // _ENOUGH | 1].astype(np.float64)
    values = np.sort(np.clip(values[np.isfinite(values)], -1e31, 1e31))
    tail = int(len(values) * _TAIL)
    low, high = (min(values[tail], 0), max(values[-1 - tail], 0)) if len(values) else (0, 0)
    if len(values) < _FEW or low == high:
        return float(min(low, -0.25)), float(max(high, 0.25))
    return float(low), float(high)


def _without_shape(tensor: Tensor) -> dict[str, Any]:
    """The shape is left for the matrix to infer, so that the reference checks it."""
    return {name: value for name, value in msgspec.to_builtins(tensor).items() if name != "shape"}
