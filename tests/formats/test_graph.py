"""A graph is in its file's own words, whether or not we can lower it."""

import numpy as np
from onnx import AttributeProto, TensorProto, helper

from opmatrix.formats.reading import read_model
from tests.formats.onnx_files import node, onnx_model
from tests.formats.tflite_files import Op, T, const, tflite_file


def test_an_onnx_graph_keeps_domains_symbols_subgraphs_and_functions():
    result = helper.make_tensor_value_info("z", TensorProto.DOUBLE, None)
    branch = helper.make_graph([node("Neg", "x", "z")], "branch", [], [result])
    nodes = [
        node("If", "flag", "a", then_branch=branch, else_branch=branch),
        node("mine:Two", "a", "y - more", way="up", slope=0.5),
    ]
    stated = onnx_model(nodes, {"x": (np.float64, ("batch", None, 3))}, {"flag": True}, opset=14)
    inner = node("Elu", "p", "q")
    inner.attribute.append(AttributeProto(name="alpha", ref_attr_name="slope", type=AttributeProto.FLOAT))
    stated.functions.append(helper.make_function("mine", "Two", ["p"], ["q"], [inner], [helper.make_opsetid("", 18)]))
    stated.opset_import.append(helper.make_opsetid("mine", 3))

    model = read_model(stated.SerializeToString())
    (graph,) = model.graphs
    choice, custom = graph.nodes
    assert graph.tensors["x"][:2] == ("float64", ("batch", None, 3))
    assert (graph.tensors["flag"].dtype, graph.tensors["flag"].data.item()) == ("bool", True)
    assert (choice.version, [each.op for each in choice.attrs["then_branch"].nodes]) == (14, ["Neg"])
    assert (custom.op, custom.domain, custom.version) == ("Two", "mine", 3)
    assert (custom.outputs, custom.attrs) == (("y", "", "more"), {"way": "up", "slope": 0.5})
    (elu,) = model.functions[custom.full_op](custom).nodes
    assert (elu.version, elu.attrs) == (18, {"alpha": 0.5})


def test_a_tflite_graph_keeps_options_quantization_and_signatures():
    weights = const(np.ones((2, 1, 1, 3)), "int8", scale=[0.5, 0.25], name="w")
    options = ("Conv2DOptions", {"Padding": 1, "StrideH": 2, "FusedActivationFunction": 3})
    conv = Op("CONV_2D", [T((1, 4, 4, 3), "int8", 0.5, -3, name="x"), weights, None], [T()], options)
    model = read_model(tflite_file(conv, signatures={"other": [Op("CUSTOM", [T()], [T()], custom="Mine")]}))
    main, other = model.graphs
    (read,), quantization = main.nodes, main.tensors["w"].quantization
    assert (read.op, read.version, read.inputs) == ("CONV_2D", 1, ("x", "w", ""))
    expected = {"padding": "VALID", "stride_h": 2, "dilation_w_factor": 1, "fused_activation_function": "RELU6"}
    assert read.attrs.items() >= expected.items()
    assert (main.tensors["x"].dtype, main.tensors["x"].quantization.zero_points.tolist()) == ("int8", [-3])
    assert (quantization.scales.tolist(), quantization.axis) == ([0.5, 0.25], 0)
    assert (other.name, other.nodes[0].full_op) == ("other", "CUSTOM:Mine")
