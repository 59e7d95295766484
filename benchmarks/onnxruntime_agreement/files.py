"""Draws .onnx files of one node that pass ONNX's full check."""

import warnings
from collections.abc import Iterator
from functools import cache, partial
from random import Random
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import TensorProto, defs, helper, numpy_helper

from benchmarks.onnxruntime_agreement.own_nodes import Array, Draws, Node

FIRST_OPSET = 7
_TRIES = 20
_CODES = {f"tensor({name.lower()})": code for name, code in TensorProto.DataType.items()}
_TYPE_ATTRIBUTES = ("to", "dtype", "output_dtype", "output_datatype")


class File(NamedTuple):
    source: str
    content: bytes
    feeds: dict[str, Array]


def drawn_files(seed: int, newest_opset: int, floats: float = 0) -> Iterator[File]:
    """By turns, a node case of any operator and one of our own. Operator sets and types are equally likely.

    But that share of the files has `floats`, of 32 bits, wherever ONNX allows them.
    """
    rng, cases = Random(seed), _node_cases()
    drawn = partial(_file, rng=rng, floats=floats)
    while True:
        op = rng.choice(sorted(cases))
        tries = (
            drawn("node cases", rng.choice(cases[op]), rng.randint(FIRST_OPSET, newest_opset)) for _ in range(_TRIES)
        )
        if file := next(filter(None, tries), None):
            yield file
            while not (file := drawn("own", Draws(rng, opset := rng.randint(FIRST_OPSET, newest_opset)).node(), opset)):
                pass
            yield file


@cache
def _node_cases() -> dict[str, list[Node]]:
    from onnx.backend.test.case.node import collect_testcases

    with warnings.catch_warnings(action="ignore"):
        collected = collect_testcases()
    found: dict[str, list[Node]] = {}
    for case in collected:
        assert case.model and case.data_sets
        graph, node = case.model.graph, case.model.graph.node[0]
        if (
            len(graph.node) == 1
            and not node.domain
            and all(x.type.HasField("tensor_type") for x in (*graph.input, *graph.output))
        ):
            arrays = [
                numpy_helper.to_array(x) if isinstance(x, TensorProto) else np.asarray(x) for x in case.data_sets[0][0]
            ]
            named = dict(zip((each.name for each in graph.input), arrays, strict=True))
            attrs = {each.name: helper.get_attribute_value(each) for each in node.attribute}
            found.setdefault(node.op_type, []).append(
                Node(node.op_type, list(map(named.get, node.input)), attrs, len(node.output))
            )
    return found


def _file(source: str, node: Node, opset: int, rng: Random, floats: float) -> File | None:
    """None if the node is not valid in this operator set."""
    if not defs.has(node.op, opset):
        return None
    schema = defs.get_schema(node.op, opset)
    types = {
        each.type_param_str: _CODES[rng.choice(tensors)]
        for each in schema.type_constraints
        if (tensors := sorted(set(each.allowed_type_strs) & _CODES.keys()))
    }
    if floats and rng.random() < floats:
        allowing = (each for each in schema.type_constraints if "tensor(float)" in each.allowed_type_strs)
        types |= {each.type_param_str: TensorProto.FLOAT for each in allowing}
    has_graphs = any(isinstance(each, onnx.GraphProto) for each in node.attrs.values())
    arrays = {
        f"x{at}": array
        if has_graphs
        else _retyped(array, types.get(schema.inputs[min(at, len(schema.inputs) - 1)].type_str))
        for at, array in enumerate(node.inputs)
        if array is not None
    }
    inputs = [f"x{at}" if f"x{at}" in arrays else "" for at in range(len(node.inputs))]
    while inputs and not inputs[-1]:
        inputs.pop()
    outputs, result = [f"y{at}" for at in range(node.outputs)], types.get(schema.outputs[0].type_str)
    attrs: dict[str, Any] = {
        name: result or value if name in _TYPE_ATTRIBUTES else value for name, value in node.attrs.items()
    }
    if node.op in ("Constant", "ConstantOfShape") and result:
        attrs["value"] = numpy_helper.from_array(_retyped(np.ones(1), result))
    constants = {name: arrays.pop(name) for name in list(arrays)[1:] if rng.random() < 0.5}
    graph = helper.make_graph(
        [helper.make_node(node.op, inputs, outputs, **attrs)],
        node.op,
        [
            helper.make_tensor_value_info(name, numpy_helper.from_array(x).data_type, x.shape)
            for name, x in arrays.items()
        ],
        list(map(helper.make_empty_tensor_value_info, outputs)),
        [numpy_helper.from_array(array, name) for name, array in constants.items()],
    )
    sets = [helper.make_opsetid("", opset)]
    model = helper.make_model(graph, opset_imports=sets, ir_version=max(4, helper.find_min_ir_version_for(sets)))
    try:
        model = onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
        onnx.checker.check_model(_with_any_shapes(model))
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        return None
    return File(source, model.SerializeToString(), arrays)


def _with_any_shapes(model: onnx.ModelProto) -> onnx.ModelProto:
    """The checker wants a rank of each output, which inference does not always find."""
    copy = onnx.ModelProto.FromString(model.SerializeToString())
    for output in copy.graph.output:
        output.type.tensor_type.shape.SetInParent()
    return copy


def _retyped(array: Array, code: int | None) -> Array:
    """No float becomes zero, since an integer must not be divided by it."""
    if code is None or code == numpy_helper.from_array(array).data_type:
        return array
    dtype: Any = helper.tensor_dtype_to_np_dtype(code)
    numbers = np.ones(array.shape) if array.dtype.kind in "OU" else np.nan_to_num(array.real.astype(np.float64))
    if "int" in dtype.name and "int" not in array.dtype.name:
        numbers = np.ceil(np.clip(np.abs(numbers), 1, 100))
    with np.errstate(all="ignore"):
        return np.asarray(numbers.astype(str).astype(object) if dtype.kind == "O" else numbers.astype(dtype))
