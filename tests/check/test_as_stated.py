"""`check` on targets in a dialect. Where it can, the installed onnxruntime says what is right."""

import numpy as np
import onnxruntime
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx import AttributeProto, TensorProto, helper, numpy_helper

import opmatrix
from opmatrix.check.text import reports_text
from opmatrix.formats.errors import ModelError
from tests.formats.onnx_files import floats, node, onnx_file, onnx_model
from tests.formats.tflite_files import Op, T, tflite_file

TARGET = "onnxruntime-" + ".".join(onnxruntime.__version__.split(".")[:2])
LONG = (np.int64, (2,))


def check(model, target=TARGET, **options):
    return opmatrix.check(model if isinstance(model, bytes) else model.SerializeToString(), target, **options)


def outcomes(model, **options):
    return [each.outcome for each in check(model, **options).nodes]


def loads(model):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    try:
        return bool(onnxruntime.InferenceSession(model.SerializeToString(), options))
    except Exception:
        return False


def branch(name, *nodes):
    return helper.make_graph(nodes, name, [], [helper.make_empty_tensor_value_info(nodes[-1].output[0])])


def with_function(model, *nodes, **options):
    sets = [helper.make_opsetid("", model.opset_import[0].version), helper.make_opsetid("mine", 1)]
    model.functions.append(helper.make_function("mine", "F", ["p"], ["q"], nodes, sets, **options))
    model.opset_import.append(sets[1])
    return model


def test_symbolic_sizes_need_no_shape_and_types_follow_the_graph():
    nodes = [node("Sigmoid", "x", "a"), node("Cast", "a", "b", to=TensorProto.INT64), node("Relu", "b")]
    report = check(onnx_model(nodes, {"x": (np.float16, ("batch", None))}, opset=14))
    assert [each.outcome for each in report.nodes] == ["emulated", "native", "refused"]
    assert [(each.kind, each.source_op) for each in report.causes] == [("unsupported", "Relu"), ("emulated", "Sigmoid")]


def test_a_given_shape_decides_what_the_file_leaves_open():
    model = onnx_model([node("GlobalMaxPool", "x")], {"x": (np.float32, None)})
    assert check(model).supported
    assert check(model, shapes={"x": (1, 2, 2, 2, 2, 2)}).supported is False
    with pytest.raises(ModelError, match=r"is \[n, 3\] in the file"):
        check(onnx_model([node("Relu", "x")], {"x": ("n", 3)}), shapes={"x": (1, 4)})


def test_types_pass_through_an_operator_of_the_runtimes_own():
    nodes = [node("com.microsoft:QLinearSigmoid", "x s z s z", "a"), node("Relu", "a")]
    for dtype, outcome in ((np.int8, "native"), (np.uint8, "refused")):
        model = onnx_model(nodes, {"x": (dtype, (2,))}, {"s": np.float32(1), "z": dtype(0)}, opset=14)
        assert outcomes(model) == ["native", outcome]


def test_an_unknown_operator_leaves_only_what_depends_on_it_unknown():
    nodes = [node("mine:Thing", "x", "a"), node("Relu", "a"), node("Neg", "x", "z")]
    model = onnx_model(nodes, {"x": (2,)}, outputs="y z")
    assert outcomes(model) == ["unknown", "unknown", "native"]
    model.graph.value_info.append(helper.make_tensor_value_info("a", TensorProto.FLOAT, None))
    assert outcomes(model) == ["unknown", "native", "native"]


def test_a_sequence_is_unknown():
    nodes = [node("SequenceConstruct", "x", "s"), node("Identity", "s")]
    assert outcomes(onnx_model(nodes, {"x": (2,)})) == ["unknown", "unknown"]


@pytest.mark.parametrize("wrong", [node("MatMul", "x x"), node("Relu", "x", colour=1), node("Relu", "x x")])
def test_a_malformed_node_is_refused(wrong):
    model = onnx_model([wrong], {"x": (2, 3)})
    assert (check(model).nodes[0].failures[0].rule, loads(model)) == ("ill-formed", False)


def test_a_type_that_the_file_misstates_is_refused():
    model = onnx_model([node("Relu", "x", "a"), node("Neg", "a")], {"x": (2,)})
    model.graph.value_info.append(helper.make_tensor_value_info("a", TensorProto.FLOAT16, None))
    assert (outcomes(model), loads(model)) == (["refused", "native"], False)


def test_a_dead_node_counts_and_folding_needs_a_kernel():
    dead = onnx_model([node("Neg", "x"), node("Relu", "x", "unread")], {"x": LONG}, opset=14)
    constant = node("Constant", "", "c", value=numpy_helper.from_array(np.int64([1])))
    refused, folded = (
        onnx_model([constant, node(op, "c", "d"), node("Add", "x d")], {"x": LONG}, opset=14) for op in ("Relu", "Neg")
    )
    assert (outcomes(dead), loads(dead)) == (["native", "refused"], False)
    assert (outcomes(refused), loads(refused)) == (["emulated", "refused", "native"], False)
    assert (outcomes(folded), check(folded).causes) == (["emulated", "emulated", "native"], [])


def test_the_nodes_of_branches_are_judged_unless_folding_drops_them():
    bodies = {"then_branch": branch("yes", node("Neg", "x", "a")), "else_branch": branch("no", node("Relu", "x", "b"))}
    nodes = [node("If", "c", "z", **bodies), node("Abs", "z")]
    open_choice = onnx_model(nodes, {"x": LONG, "c": (np.bool_, ())}, opset=14)
    report = check(open_choice)
    assert {(each.graph, each.source_op, each.outcome) for each in report.nodes} == {
        ("", "If", "native"), ("", "Abs", "native"), ("yes", "Neg", "native"), ("no", "Relu", "refused"),
    }  # fmt: skip
    assert "no: b" in reports_text("model", [check(open_choice, "default"), report], every_node=True)
    for taken in (True, False):
        model = onnx_model(nodes, {"x": LONG}, {"c": taken}, opset=14)
        assert check(model).supported is loads(model) is taken


@pytest.mark.parametrize(("to", "supported"), [(TensorProto.INT32, True), (TensorProto.INT64, False)])
def test_a_local_function_is_judged_with_its_callers_attributes(to, supported):
    cast = node("Cast", "p", "r")
    cast.attribute.append(AttributeProto(name="to", ref_attr_name="kind", type=AttributeProto.INT))
    model = onnx_model([node("mine:F", "x", "a", kind=to), node("Abs", "a")], {"x": (2,)}, opset=14)
    report = check(with_function(model, cast, node("Relu", "r", "q"), attributes=["kind"]))
    assert report.supported is loads(model) is supported
    assert [each.source_op for each in report.nodes] == ["mine:F", "Abs", "Cast", "Relu"]
    assert [each.outcome for each in report.nodes[:2]] == ["emulated" if supported else "refused", "native"]


def test_a_function_that_calls_itself_is_refused_quickly():
    model = with_function(onnx_model([node("mine:F", "x")], {"x": (2,)}), node("mine:F", "p", "q"))
    with pytest.raises(ModelError, match="nest more than 64 deep"):
        check(model)


@pytest.mark.parametrize(("ir_version", "opset", "said"), [(11, 21, "IR version 11"), (10, 22, "operator set 22")])
def test_a_file_that_is_too_new_has_one_cause(ir_version, opset, said):
    model = onnx_model([node("Relu", "x", "a"), node("Neg", "a")], {"x": (2,)}, opset=opset)
    model.ir_version = ir_version
    (cause,) = check(model, "onnxruntime-1.20").causes
    assert (said in cause.message, cause.kind, cause.nodes) == (True, "unsupported", [0, 1])
    assert check(model, "onnxruntime-1.24").supported


def test_external_weights_are_not_needed():
    model = onnx_model([node("MatMul", "x w")], {"x": (2, 3)})
    weights = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[3, 4], data_location=TensorProto.EXTERNAL)
    weights.external_data.add(key="location", value="nowhere.bin")
    model.graph.initializer.append(weights)
    assert outcomes(model) == ["native"]


def test_a_target_of_another_format_says_so():
    report = check(tflite_file(Op("ABS", [T((2,))], [T((2,))])))
    assert (report.supported, report.causes[0].message) == (
        None,
        f"{TARGET} reads .onnx files, and this is a .tflite file.",
    )


def test_a_target_in_the_tflite_dialect_needs_only_its_matrix(tmp_path):
    (path := tmp_path / "npu.yaml").write_text("""
        format: 1
        dialect: tflite
        targets: {npu: {otherwise: fallback, graph: {drops_dead_nodes: true}}}
        operators: {ABS: {types: [{input: int8}]}}
    """)
    for kind, outcome in ((("int8", 0.5, 1), "native"), ((), "fallback")):
        content = tflite_file(Op("ABS", [T((2,), *kind)], [T((2,), *kind)]))
        assert outcomes(content, target="npu", matrix=path) == [outcome]


def test_the_service_gives_the_same_report():
    from tests.api.conftest import opmatrix_server

    content = onnx_file([node("MatMul", "x w")], {"x": (np.float16, ("n", 3))}, {"w": floats(3, 2).astype(np.float16)})
    with opmatrix_server() as server:
        assert opmatrix.Client(server.url).check(content, "onnxruntime") == check(content, "onnxruntime")


@settings(max_examples=40)
@given(
    st.lists(
        st.sampled_from(["Relu", "Neg", "Sqrt", "Abs", "Sign", "Erf", 1, 3, 5, 7, 10, 11]), min_size=1, max_size=5
    ),
    st.integers(13, 21),
)
def test_a_chain_is_supported_if_the_runtime_loads_it(steps, opset):
    nodes = [
        node("Cast", f"v{at}", f"v{at + 1}", to=step) if isinstance(step, int) else node(step, f"v{at}", f"v{at + 1}")
        for at, step in enumerate(steps)
    ]
    model = onnx_model(nodes, {"v0": ("n",)}, outputs=f"v{len(steps)}", opset=opset)
    assert check(model).supported is loads(model)
