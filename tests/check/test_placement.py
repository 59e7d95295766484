"""What a target's `graph` keys do to a model, on a made-up runtime."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opmatrix.compiler.pipeline import check_model
from opmatrix.matrix.loader import parse_matrix
from opmatrix.validation.validator import Validator
from tests.formats.onnx_files import node, onnx_file
from tests.formats.tflite_files import Op, T, const, tflite_file

RUNTIME = Validator(
    parse_matrix(b"""
format: 1
dialect: tflite
targets:
  cpu:
    unlisted: refused
    graph: {folds_shapes: [SHAPE], folds_constants: [MUL], dynamic_unless_constant: {RESHAPE: [shape]}}
  npu: {falls_back_to: cpu, unlisted: fallback}
  npu-one: {like: npu, graph: {partitions: {most: 1}}}
  npu-static: {like: npu, graph: {refuses_dynamic_tensors: true, needs_fallback: true, refuses_at_edges: [bool]}}
  npu-folds: {like: npu, graph: {folds_shapes: [SHAPE], folds_constants: true}}
  npu-absorbs: {like: npu, graph: {absorbs: [{op: DEQUANTIZE, types: [float16]}]}}
  npu-merges:
    like: npu
    graph:
      merges:
        - {before: DEQUANTIZE, ops: [EXP], after: QUANTIZE}
        - before: SPACE_TO_BATCH_ND
          ops: [CONV_2D]
          after: BATCH_TO_SPACE_ND
          attrs: {dilation_h_factor: "block_shape[0]"}
operators:
  ABS: {types: [{input: float32, output: same}]}
  SQRT: {only: npu, types: [{input: float32, output: same}]}
  NEG: {only: cpu, types: [{input: float32, output: same}]}
  ADD:
    types: [{input1: float32, input2: same, output: same}]
  SUB:
    types: [{input1: float32, input2: same, output: same}]
    rules: [{id: constant, require: input2.constant, only: npu}]
  EXP: {types: [{input: float32, output: same, only: cpu}, {input: int8, output: same, only: npu}]}
  MUL: {only: cpu, types: [{input1: int32, input2: same, output: same}]}
  SHAPE: {only: cpu, types: [{input: float32, output: int32}]}
  CAST: {types: [{input: bool, output: float32}]}
  DEQUANTIZE: {only: cpu, types: [{input: [float16, int8], output: float32}]}
  QUANTIZE: {only: cpu, types: [{input: float32, output: int8}]}
  SPACE_TO_BATCH_ND: {only: cpu, types: [{input: float32, block_shape: int32, paddings: int32, output: same}]}
  BATCH_TO_SPACE_ND: {only: cpu, types: [{input: float32, block_shape: int32, crops: int32, output: same}]}
  RESHAPE:
    types: [{input: float32, shape: int32, output: same}]
    rules: [{id: known, require: "shape.constant and shape.values == [2, 3]", only: npu}]
  CONV_2D:
    types: [{input: float32, filter: same, bias: same, output: same}]
    rules: [{id: limits, require: "input.shape[0] == 1 and dilation_h_factor <= 2", only: npu}]
""")
)


def check(target, *ops, **options):
    return check_model(tflite_file(*ops, **options), RUNTIME, target)


def outcomes(target, *ops):
    return " ".join(each.outcome for each in check(target, *ops).nodes)


def chain(*names):
    tensors = [T((2, 3)) for _ in range(len(names) + 1)]
    return [Op(name, [src], [dst]) for name, src, dst in zip(names, tensors, tensors[1:], strict=False)]


def test_a_node_falls_back_only_if_the_cpu_runs_it_and_its_tensors_are_handed_over():
    report = check("npu", *chain("ABS", "NEG", "ABS", "NEG"))
    assert (report.supported, report.loads, report.node_share) == (False, True, 0.5)
    assert (report.handovers, report.handover_bytes, report.handbacks, report.handback_bytes) == (2, 48, 1, 24)
    report = check("npu", *chain("NEG", "NEG", "COS"))
    assert (report.loads, report.causes[0].outcome, report.causes[0].source_op) == (False, "refused", "COS")
    assert "On cpu, where it falls back" in report.nodes[2].failures[-1].message


def test_a_delegate_may_need_the_cpu_to_prepare_its_nodes():
    assert [outcomes(target, *chain("SQRT")) for target in ("npu", "npu-static")] == ["native", "refused"]


def test_a_type_may_be_refused_only_where_it_enters_the_model():
    cast = Op("CAST", [T((2,), "bool")], [T((2,))])
    assert [outcomes(target, cast) for target in ("npu", "npu-static")] == ["native", "refused"]
    config = {"op": "CAST", "target": "npu-static", "inputs": {"input": {"dtype": "bool", "shape": [2]}}}
    assert RUNTIME.validate(config).failures[0].rule == "model-edge"


def test_what_a_smaller_partition_loses_follows_from_the_node_that_cut_it_off():
    report = check("npu-one", *chain("ABS", "NEG", "ABS", "ABS"))
    assert [each.outcome for each in report.nodes] == ["fallback", "fallback", "native", "native"]
    assert [(each.source_op, each.nodes, each.followers) for each in report.causes] == [("NEG", [1], [0])]


@settings(max_examples=40)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 99), st.integers(0, 99)), min_size=1, max_size=12))
def test_the_partition_is_the_largest_that_sweeping_the_nodes_gives(drawn):
    tensors, ops = [T((2,))], []
    for is_taken, *picks in drawn:
        inputs = [tensors[pick % len(tensors)] for pick in picks]
        tensors.append(T((2,)))
        ops.append(Op("ADD", inputs, tensors[-1:]) if is_taken else Op("NEG", inputs[:1], tensors[-1:]))
    ready, left, partitions = {tensors[0]}, dict(enumerate(ops)), [[]]
    while left:
        kind, swept = next(iter(left.values())).name, []
        for position, op in [*left.items()]:
            if op.name == kind and ready.issuperset(op.inputs):
                ready.update(left.pop(position).outputs)
                swept.append(position)
        partitions += [swept] * (kind == "ADD")
    taken = [at for at, each in enumerate(check("npu-one", *ops).nodes) if each.supported]
    assert taken == max(partitions, key=len)


def test_folded_shape_arithmetic_gives_later_rules_its_values():
    src, sizes, shape = T((1, 3)), T((2,), "int32"), T((2,), "int32")
    head = Op("SHAPE", [src], [sizes]), Op("MUL", [sizes, const([2, 1])], [shape])
    reshape = Op("RESHAPE", [T((6,)), shape], [T((2, 3))])
    assert outcomes("npu-folds", *head, reshape) == "emulated emulated native"
    assert outcomes("npu-static", *head, reshape) == "fallback fallback fallback"
    other = Op("MUL", [sizes, const([3, 1])], [shape])
    assert outcomes("npu-folds", head[0], other, reshape) == "emulated emulated fallback"


def test_a_shape_that_is_given_at_run_time_refuses_the_whole_model():
    ops = [Op("RESHAPE", [T((6,)), T((2,), "int32")], [middle := T((2, 3))]), Op("ABS", [middle], [T((2, 3))])]
    report = check("npu-static", *ops)
    assert (report.loads, report.causes[0].rule, check("npu", *ops).loads) == (False, "dynamic-tensor", True)


@pytest.mark.parametrize(
    ("dtype", "reader", "expected"),
    [
        ("float16", "SUB", "emulated native"),
        ("int8", "SUB", "fallback fallback"),
        ("float16", "NEG", "fallback fallback"),
    ],
)
def test_unpacked_weights_are_constants_and_go_where_their_readers_do(dtype, reader, expected):
    inputs = [T((2,)), weights := T((2,))][reader == "NEG" :]
    ops = Op("DEQUANTIZE", [const([1, 2], dtype)], [weights]), Op(reader, inputs, [T((2,))])
    assert outcomes("npu-absorbs", *ops) == expected


def test_a_chain_is_one_operator_unless_another_node_reads_its_middle():
    real, result, last = T((2,)), T((2,)), T((2,), "int8", 0.1)
    ops = [
        Op("DEQUANTIZE", [T((2,), "int8", 0.1)], [real]),
        Op("EXP", [real], [result]),
        Op("QUANTIZE", [result], [last]),
    ]
    assert outcomes("npu-merges", *ops) == "emulated native emulated"
    assert not any(each.supported for each in check("npu-merges", *ops, outputs=[real, last]).nodes)


@pytest.mark.parametrize(("block", "expected"), [(2, "emulated native emulated"), (4, "fallback fallback fallback")])
def test_a_merged_node_takes_attributes_from_its_neighbours(block, expected):
    sizes, edges, inner = const([block, block]), const(np.zeros((2, 2))), (block**2, 8 // block, 8 // block, 1)
    first, second = T(inner), T(inner)
    ops = [
        Op("SPACE_TO_BATCH_ND", [T((1, 8, 8, 1)), sizes, edges], [first]),
        Op("CONV_2D", [first, const(np.ones((1, 1, 1, 1)), "float32")], [second]),
        Op("BATCH_TO_SPACE_ND", [second, sizes, edges], [T((1, 8, 8, 1))]),
    ]
    assert outcomes("npu-merges", *ops) == expected


def test_arithmetic_on_sizes_may_be_kept_on_the_cpu():
    matrix = b"""
format: 1
dialect: onnx
targets: {gpu: {otherwise: fallback, graph: {keeps_on_host: {ops: [Shape], small: 4}}}}
operators: {Shape: {types: [{}]}, Cast: {types: [{}]}, Mul: {types: [{}]}, Relu: {types: [{}]}}
"""
    nodes = [node("Relu", "x", "r"), node("Shape", "r", "s"), node("Cast", "s", "c", to=1)]
    nodes += [node("Relu", "c", "f"), node("Mul", "r f")]
    report = check_model(onnx_file(nodes, {"x": ("n",)}), Validator(parse_matrix(matrix)))
    assert [each.outcome for each in report.nodes] == ["native", "native", "fallback", "fallback", "native"]
    assert [(each.nodes, each.followers) for each in report.causes] == [([2], [3])]
