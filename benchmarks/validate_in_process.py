"""Times validate() in process beside ONNX's infer_node_outputs, each from the same plain description of a node."""

import statistics
import time
import timeit
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from onnx import TensorProto, defs, helper, shape_inference

from opmatrix.validation.validator import builtin_validator

CALLS, ROUNDS = 1000, 31


@dataclass(frozen=True)
class Case:
    op: str
    onnx_op: str
    shapes: dict[str, list[int]]
    attrs: dict[str, Any] = field(default_factory=dict)
    onnx_attrs: dict[str, Any] = field(default_factory=dict)


CASES = [
    Case(
        "conv2d",
        "Conv",
        {"src": [1, 64, 56, 56], "weights": [64, 64, 3, 3], "bias": [64]},
        {"layout": "NCHW", "stride": [1, 1], "padding": [1, 1, 1, 1]},
        {"strides": [1, 1], "pads": [1, 1, 1, 1]},
    ),
    Case("add", "Add", {"src0": [1, 56, 56, 64], "src1": [64]}),
    Case("matmul", "MatMul", {"src0": [8, 128, 64], "src1": [64, 32]}),
    Case(
        "pool2d",
        "MaxPool",
        {"src": [1, 64, 112, 112]},
        {"layout": "NCHW", "window": [3, 3], "stride": [2, 2]},
        {"kernel_shape": [3, 3], "strides": [2, 2]},
    ),
]


def contenders(case: Case) -> list[Callable[[], Any]]:
    """validate(), ONNX with building its arguments, and ONNX with them built beforehand. All must agree."""
    validate, schema = builtin_validator().validate, defs.get_schema(case.onnx_op)
    inputs = {name: {"dtype": "F32", "shape": shape} for name, shape in case.shapes.items()}
    config = {"op": case.op, "inputs": inputs, "attrs": case.attrs}

    def arguments() -> tuple[Any, dict[str, Any]]:
        node = helper.make_node(case.onnx_op, list(case.shapes), ["dst"], **case.onnx_attrs)
        return node, {
            name: helper.make_tensor_type_proto(TensorProto.FLOAT, shape) for name, shape in case.shapes.items()
        }

    built = arguments()
    theirs = shape_inference.infer_node_outputs(schema, *built)["dst"].tensor_type.shape.dim
    ours: Any = validate(config).outputs["dst"]
    assert list(ours.shape) == [size.dim_value for size in theirs], case
    return [
        lambda: validate(config),
        lambda: shape_inference.infer_node_outputs(schema, *arguments()),
        lambda: shape_inference.infer_node_outputs(schema, *built),
    ]


def microseconds(calls: list[Callable[[], Any]]) -> list[float]:
    """The median processor time of each call. They take turns, so that a busy spell slows all alike."""
    rounds = [[timeit.timeit(call, number=CALLS, timer=time.process_time) for call in calls] for _ in range(ROUNDS)]
    return [statistics.median(times) / CALLS * 1e6 for times in zip(*rounds, strict=True)]


def main() -> None:
    print("| Operator | validate(), us | ONNX, us | Ratio | ONNX with its arguments prebuilt, us | Ratio |")
    print("|---|--:|--:|--:|--:|--:|")
    for case in CASES:
        ours, theirs, prebuilt = microseconds(contenders(case))
        print(
            f"| {case.op} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.2f} | {prebuilt:.2f} | {prebuilt / ours:.2f} |"
        )


if __name__ == "__main__":
    main()
