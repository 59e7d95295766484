"""A config in the onnx dialect as a model of one node. Needs only onnx and NumPy."""

from collections.abc import Iterator, Mapping, Sequence
from math import prod
from typing import Any, Literal
from zlib import crc32

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import AttributeProto, TensorProto, checker, defs, helper, numpy_helper, shape_inference

from opmatrix.matrix.dtypes import type_named

Config = Mapping[str, Any]
Operand = Mapping[str, Any]
# What stands in for missing data: one number, or values that differ.
Fill = int | Literal["varied"]

_SYMBOL_SIZE = 2
_USUAL_OPSET = 17
_CODES = {helper.tensor_dtype_to_np_dtype(code).name: code for code in helper.get_all_tensor_dtypes()}


class MalformedError(Exception):
    """The config states no valid node."""


def type_code(name: str | int) -> int:
    if isinstance(name, int):
        return name
    known = type_named(name)
    code = known and (TensorProto.STRING if known.name == "STRING" else _CODES.get(known.storage))
    if not code:
        raise MalformedError(f"ONNX has no type {name}")
    return code


def domain_and_op(config: Config) -> tuple[str, str]:
    domain, _, op = config["op"].rpartition(":")
    domain = domain or config.get("domain") or ""
    return "" if domain == "ai.onnx" else domain, op


def standard_schema(config: Config) -> defs.OpSchema | None:
    domain, op = domain_and_op(config)
    return defs.get_schema(op, config["opset"], domain) if defs.has(op, config["opset"], domain) else None


def formal_names(schema: Any) -> tuple[list[str], list[str]]:
    """The names of inputs and of outputs, as the dialect has them."""
    inputs = [f"{each.name}_input" if each.name in schema.attributes else each.name for each in schema.inputs]
    taken = {*inputs, *schema.attributes}
    return inputs, [f"{each.name}_output" if each.name in taken else each.name for each in schema.outputs]


def placed(names: Sequence[str], operands: Mapping[str, Any]) -> Iterator[tuple[str, Operand | None]]:
    """Each operand in the node's order, under a name of its own. An absent one has the empty name."""
    if stray := [name for name, operand in operands.items() if name not in names and operand is not None]:
        raise MalformedError(f"the operator has no operand {stray[0]}")
    last = max((at for at, name in enumerate(names) if operands.get(name) is not None), default=-1)
    for name in names[: last + 1]:
        operand = operands.get(name)
        if isinstance(operand, list):
            yield from ((f"{name}.{at}", each) for at, each in enumerate(operand))
        else:
            yield "" if operand is None else name, operand


def one_node_model(config: Config, schema: Any, fill: Fill | None) -> onnx.ModelProto:
    """`schema` is ONNX's or a runtime's. Raises MalformedError.

    With a `fill` for the tensors that have no data, the model runs unfed: each input has an initializer, which serves
    as its default unless the input is constant. That carries the types that NumPy cannot hand to a runtime.
    With none, the model is for ONNX's inference, and all data that is given is constant.
    """
    input_names, output_names = formal_names(schema)
    required: dict[str, Any] = {
        name: {} for name, each in zip(output_names, schema.outputs, strict=True) if each.option.name == "Single"
    }
    inputs = list(placed(input_names, config.get("inputs") or {}))
    outputs = list(placed(output_names, required | (config.get("outputs") or {}) or {output_names[0]: {}}))
    given, written = [(name, each) for name, each in inputs if each], [each for name, each in outputs if name]
    domain, op = domain_and_op(config)
    node = helper.make_node(op, [name for name, _ in inputs], [name for name, _ in outputs], domain=domain)
    kinds = {name: each.type.name for name, each in schema.attributes.items()}
    graphs = {name: None for name, kind in kinds.items() if kind == "GRAPH"}
    for name, value in (graphs | (config.get("attrs") or {})).items():
        if not (kind := kinds.get(name)):
            raise MalformedError(f"the operator has no attribute {name}")
        if kind == "GRAPH":
            node.attribute.append(helper.make_attribute(name, _body(op, name, inputs, written)))
        elif value is not None:
            node.attribute.append(_attribute(name, kind, value))
    has_data = [(name, each) for name, each in given if fill is not None or each.get("data") is not None]
    graph = helper.make_graph(
        [node],
        op,
        [_declared(name, each, each.get("shape")) for name, each in given if fill is None or not each.get("constant")],
        [_declared(name, each) for name, each in outputs if name],
        [_tensor(name, each, fill or 0) for name, each in has_data],
    )
    sets = [helper.make_opsetid(*each) for each in ({"": _USUAL_OPSET} | {domain: config["opset"]}).items()]
    ir_version = max(4, helper.find_min_ir_version_for(sets, ignore_unknown=True))
    return helper.make_model(graph, opset_imports=sets, ir_version=ir_version)


def inferred(model: onnx.ModelProto, check_types: bool, is_deprecated: bool) -> onnx.ModelProto:
    """With its outputs' shapes, by ONNX's own definitions. Raises MalformedError."""
    context = checker.C.CheckerContext()
    context.ir_version = model.ir_version
    context.opset_imports = {each.domain: each.version for each in model.opset_import}
    try:
        if not is_deprecated:  # The checker refuses those, but older runtimes run some.
            checker.check_node(model.graph.node[0], context)
        return shape_inference.infer_shapes(model, check_type=check_types, strict_mode=True)
    except (checker.ValidationError, shape_inference.InferenceError, IndexError, RuntimeError, ValueError) as error:
        raise MalformedError(str(error)) from None


def _attribute(name: str, kind: str, value: Any) -> AttributeProto:
    if kind == "TENSOR":
        value = _tensor(name, value, 1)
    elif kind == "INT":
        value = type_code(value) if isinstance(value, str) else int(value)
    elif kind in ("FLOAT", "FLOATS"):
        value = np.asarray(value, float).tolist()
    return helper.make_attribute(name, value, attr_type=getattr(AttributeProto, kind))


def _declared(name: str, operand: Operand | None, shape: Sequence[Any] | None = None) -> onnx.ValueInfoProto:
    if not operand or not operand.get("dtype"):
        return helper.make_empty_tensor_value_info(name)
    return helper.make_tensor_value_info(name, type_code(operand["dtype"]), shape)


def _tensor(name: str, operand: Operand, fill: Fill) -> TensorProto:
    code, data = type_code(operand["dtype"]), operand.get("data")
    shape = [size if isinstance(size, int) else _SYMBOL_SIZE for size in operand.get("shape") or ()]
    values = _made_up(name, code, shape, fill) if data is None else np.asarray(data)
    if values.size != prod(shape):
        raise MalformedError(f"{name} has {values.size} values for the shape {shape}")
    typed = values.astype(str) if code == TensorProto.STRING else values.astype(helper.tensor_dtype_to_np_dtype(code))
    return numpy_helper.from_array(typed.reshape(shape), name)


def _made_up(name: str, code: int, shape: Sequence[int], fill: Fill) -> NDArray[Any]:
    """Varied floats have either sign, and stay clear of 0. Integers are small, and indices 0."""
    if fill != "varied":
        return np.full(shape, fill, np.int8)
    rng = np.random.default_rng(crc32(name.encode()))
    if helper.tensor_dtype_to_np_dtype(code).kind == "f":
        return np.asarray(rng.uniform(0.25, 2, shape) * rng.choice((-1, 1, 1), shape))
    return np.zeros(shape) if "indices" in name else np.asarray(rng.integers(code != TensorProto.BOOL, 4, shape))


def _body(
    op: str, name: str, inputs: Sequence[tuple[str, Operand | None]], outputs: Sequence[Operand | None]
) -> onnx.GraphProto:
    """The least that control flow can run: a branch gives constants, and a loop hands on its values once."""
    if op == "If":
        values = [_tensor(f"{name}.{at}", {"dtype": "float32", **(each or {})}, 1) for at, each in enumerate(outputs)]
        declared = [helper.make_tensor_value_info(each.name, each.data_type, each.dims) for each in values]
        return helper.make_graph([], name, [], declared, values)
    carried = [_declared(f"in.{place}", each) for place, each in inputs if "." in place]
    if op == "Loop":
        count, condition = _declared("count", {"dtype": "int64"}, ()), _declared("go", {"dtype": "bool"}, ())
        taken, carried = [count, condition, *carried], [condition, *carried]
    else:
        taken = carried
    nodes = [helper.make_node("Not" if x.name == "go" else "Identity", [x.name], [f"out.{x.name}"]) for x in carried]
    return helper.make_graph(nodes, name, taken, [helper.make_value_info(f"out.{x.name}", x.type) for x in carried])
