"""The seeded cases that prove one row: an operator's outlines, in the row's types and with every choice."""

import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import cycle, product
from typing import Any

import msgspec
import numpy as np
from numpy.random import Generator

from opmatrix.formats.arrays import Array
from opmatrix.matrix.dtypes import STANDARD_TYPES
from opmatrix.matrix.model import InputOperand, Operator, Types
from opmatrix.probe.values.outputs import stated_outputs
from opmatrix.probe.values.patterns import Values
from opmatrix.probe.values.recipes import recipe_of
from opmatrix.probe.values.recipes.outline import Outline, Setting, Shape
from opmatrix.validation.tensor import Call, Tensor, flat_items
from opmatrix.validation.validator import builtin_validator

FUSED = "activation"


@dataclass(frozen=True, slots=True)
class Case:
    """The config holds no data, except for operands that decide a shape."""

    config: dict[str, Any]
    inputs: dict[str, Array]


def cases(operator: Operator, types: Types, seed: int, most_elements: float = math.inf) -> Iterator[Case]:
    """For a shipped operator. They depend on the seed and the row alone, not on which other rows there are."""
    rng = np.random.default_rng([seed, zlib.crc32(repr((operator.name, types)).encode())])
    row = {name: STANDARD_TYPES[each] for name, each in zip(operator.columns, types, strict=True) if each}
    choices = {name: each.choices for name, each in operator.attrs.items() if each.choices and name != FUSED}
    fusable = FUSED in operator.attrs and not row["dst"].is_plain_integer
    activations = cycle(operator.attrs[FUSED].choices[1:] if fusable else ())
    recipe = recipe_of(operator)
    assert recipe, f"{operator.name} has no cases, as `opmatrix lint` would say"
    for chosen in product(*choices.values()):
        setting = Setting(row, dict(zip(choices, chosen, strict=True)))
        for outline in recipe(setting):
            if outline.most_elements > most_elements:
                continue
            variants = [outline]
            if fusable and outline.may_fuse and FUSED not in outline.attrs:
                variants.append(replace(outline, attrs={**outline.attrs, FUSED: next(activations)}))
            if operator.outputs[0].keeps and row["dst"].is_quantized and not outline.shared:
                variants.append(replace(outline, shared=True))
            yield from filter(None, (outlined_case(rng, operator, setting, each) for each in variants))


def outlined_case(rng: Generator, operator: Operator, setting: Setting, outline: Outline) -> Case | None:
    """None where a per-channel tensor would have rank 0, and so no channels."""
    operands: dict[str, Tensor | list[Tensor]] = {}
    inputs: dict[str, Array] = {}
    # Tensors that are to share a quantization draw it from the same state.
    quantization_seed = int(rng.integers(2**32))
    for operand in operator.inputs:
        shapes = outline.shapes.get(operand.name)
        if shapes is None or operand.name not in setting.types:
            continue
        dtype, values = setting.types[operand.name], outline.values.get(operand.name, Values())
        tensors = []
        for shape in shapes if isinstance(shapes, list) else [shapes]:
            if dtype.quantization == "per_channel" and not shape:
                return None
            source = np.random.default_rng(quantization_seed) if outline.shared else rng
            axis = _channel_axis(source, operand, setting, len(shape))
            tensors.append(values.describe(source, dtype, _laid_out(operand, setting, shape), axis))
        operands[operand.name] = tensors if operand.variadic else tensors[0]
        inputs |= {name: values.draw(rng, each) for name, each in flat_items({operand.name: operands[operand.name]})}
        if operand.decides_shape:
            operands[operand.name] = msgspec.structs.replace(tensors[0], data=inputs[operand.name].tolist())
    attrs = {**setting.choices, **outline.attrs}
    config = {"op": operator.name, "inputs": msgspec.to_builtins(operands), "attrs": attrs}
    if (
        outline.shared
        and operator.outputs[0].keeps
        and builtin_validator().validate(config, suggestions=False).supported
    ):
        return Case(config, inputs)
    if not setting.types["dst"].is_quantized and not operator.outputs[0].variadic:
        return Case(config | {"outputs": {"dst": {"dtype": setting.types["dst"].name}}}, inputs)
    defaults = {name: each.default for name, each in operator.attrs.items()}
    draft = Call(
        operator.name, dict(flat_items(operands)), {"dst": Tensor(setting.types["dst"].name, ())}, defaults | attrs
    )
    outputs = stated_outputs(rng, draft, inputs, outline)
    if outputs is None:
        return None
    return Case(config | {"outputs": {"dst": outputs if operator.outputs[0].variadic else outputs[0]}}, inputs)


def _laid_out(operand: InputOperand, setting: Setting, shape: Shape) -> Shape:
    layout = setting.choices.get("layout", "")
    if "NHWC" not in operand.dims:
        return shape
    sizes = dict(zip(operand.dims["NHWC"], shape, strict=True))
    return tuple(sizes[name] for name in operand.dims[layout])


def _channel_axis(rng: Generator, operand: InputOperand, setting: Setting, rank: int) -> int:
    """Weights that multiply something have a scale per filter. Any other tensor's scales may lie along any axis."""
    if operand.name == "weights" and "src" in setting.types:
        return operand.dims[setting.choices.get("layout", "")].index("filters")
    return -1 - int(rng.integers(max(rank, 1)))
