"""Draws configs of ACL's operators. It reads no target's rules, and shares no code with `opmatrix probe`."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import Any, Literal

from benchmarks.acl_agreement.outlines import outline
from opmatrix.matrix.model import Matrix, Operator

Config = dict[str, Any]
Case = Literal["valid", "types", "shape"]

_ZERO_POINTS = {"QASYMM8": (0, 255), "QASYMM8_SIGNED": (-128, 127), "QASYMM16": (0, 65535)}
# The scales that TFLite prescribes after tanh, logistic, softmax and log_softmax.
_PRESCRIBED = {
    "QASYMM8": [(1 / 128, 128), (1 / 256, 0), (1 / 16, 255)],
    "QASYMM8_SIGNED": [(1 / 128, 0), (1 / 256, -128), (1 / 16, 127)],
    "QSYMM16": [(1 / 32768, 0)],
}


def drawn_configs(matrix: Matrix, target: str, names: Sequence[str], seed: int) -> Iterator[tuple[Case, Config]]:
    """Without end. Of ten, eight are well formed, one has any type for one tensor, and one a wrong output size."""
    rng = Random(seed)
    while True:
        operator = matrix.operators[rng.choice(names)]
        case: Case = rng.choices(("valid", "types", "shape"), (8, 1, 1))[0]
        # One row in four is opmatrix's own, so that rows which the target lacks are asked about too.
        row = list(rng.choice(operator.rows[target if rng.random() < 0.75 else "default"]).types)
        if case == "types":
            row[rng.randrange(len(row))] = rng.choice(matrix.type_sets["All"])
        shapes, attrs = outline(operator, rng)
        if "QSYMM8_PER_CHANNEL" in row and [] in shapes.values():
            continue
        if case == "shape":
            wrong = shapes["dst"][0] if operator.outputs[0].variadic else shapes["dst"]
            wrong[-1:] = [(wrong[-1] if wrong else 1) + 1]
        yield (
            case,
            {"op": operator.name, "target": target, **_tensors(operator, row, shapes, attrs, rng), "attrs": attrs},
        )


def _tensors(
    operator: Operator, row: list[str | None], shapes: dict[str, Any], attrs: dict[str, Any], rng: Random
) -> Config:
    sides: Config = {"inputs": {}, "outputs": {}}
    shared: dict[str, Config] = {}
    is_alike = rng.random() < 0.6
    for operand, dtype in zip(operator.operands, row, strict=True):
        if (name := operand.name) not in shapes:
            continue
        if dtype is None:
            # Only weights_reshape has such a row, and its output is then a row shorter.
            shapes["dst"][-2] -= 1
            continue
        tensors = []
        for shape in shapes[name] if operand.variadic else [shapes[name]]:
            axis = len(shape) - 1 if operator.name == "depthwise_conv2d" and attrs["layout"] == "NHWC" else 0
            quantization = _quantization(dtype, shape, axis, rng)
            if is_alike and "axis" not in quantization:
                quantization = shared.setdefault(dtype, quantization)
            tensors.append({"dtype": dtype, "shape": shape, **quantization})
        if name == "block_shape":
            tensors[0]["data"] = attrs.pop("block")
        sides["inputs" if operand in operator.inputs else "outputs"][name] = tensors if operand.variadic else tensors[0]
    return sides


def _quantization(dtype: str, shape: list[int], axis: int, rng: Random) -> Config:
    if dtype == "QSYMM8_PER_CHANNEL":
        return {"scale": [2.0**-5] * shape[axis], "axis": axis}
    if not dtype.startswith("Q"):
        return {}
    scale, zero_point = round(rng.uniform(0.002, 0.2), 4), rng.randint(*_ZERO_POINTS.get(dtype, (0, 0)))
    if dtype in _PRESCRIBED and rng.random() < 0.4:
        scale, zero_point = rng.choice(_PRESCRIBED[dtype])
    return {"scale": scale, "zero_point": zero_point}
