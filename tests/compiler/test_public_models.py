"""Real models beside their own runtimes. They are not in the project: see docs/models.md."""

import os
from copy import copy
from pathlib import Path

import flatbuffers
import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from benchmarks.models import random_inputs
from opmatrix.compiler.pipeline import check_model
from tests.compiler.running import error, graph_of, run
from tests.formats.onnx_files import onnxruntime_tensors
from tests.formats.tflite_files import litert

FOLDER = Path(os.environ.get("OPMATRIX_MODELS", Path(__file__).parents[3] / "shared" / "models"))
FILES = sorted(path.name for path in FOLDER.glob("*") if path.suffix in (".tflite", ".onnx"))
SHAPES = {"yunet_n_dynamic.onnx": {"input": (1, 3, 320, 320)}}
UNMAPPED = {
    "selfie_segmentation_fp16.tflite": ["CUSTOM:Convolution2DTransposeBias"],
}
QUANTIZED = [name for name in FILES if "int8" in name or "int16" in name]
FLOAT = [name for name in FILES if name not in QUANTIZED and name not in UNMAPPED]
# onnxruntime's Sigmoid is a rational approximation that errs by this much, however small its result.
SIGMOID_ERROR = 2e-7
pytestmark = pytest.mark.skipif(not FILES, reason="no folder of public models")


@pytest.mark.parametrize("name", FILES)
def test_only_nodes_without_a_mapping_are_refused(name, validator):
    content = (FOLDER / name).read_bytes()
    ours, theirs = (check_model(content, validator, target, SHAPES.get(name)) for target in ("default", "acl-52.3"))
    assert [node.source_op for node in ours.nodes if not node.supported] == UNMAPPED.get(name, [])
    unknown = [node.source_op for node in theirs.nodes if node.supported is None and "recurrent" not in node.ops]
    assert unknown == UNMAPPED.get(name, [])


@pytest.mark.parametrize("name", FLOAT)
def test_a_float_model_matches_its_runtime(name, engine):
    content = (FOLDER / name).read_bytes()
    graph = graph_of(content, SHAPES.get(name))
    inputs = random_inputs(graph)
    expected = reference(name, content, inputs)
    for output, actual in run(graph, inputs, engine=engine).items():
        allowed = 1e-4 * np.abs(expected[output]).max() + SIGMOID_ERROR
        np.testing.assert_allclose(actual, expected[output], rtol=0, atol=allowed, strict=True)


@pytest.mark.parametrize("name", QUANTIZED)
def test_each_node_of_a_quantized_model_is_within_a_step_on_the_references_inputs(name, engine):
    content = (FOLDER / name).read_bytes()
    inputs = random_inputs(graph_of(content))
    expected = reference(name, content, inputs)
    graph = graph_of(cut_onnx(content, expected) if name.endswith(".onnx") else cut_tflite(content))
    given = {each: inputs[each] if each in inputs else expected[each.removesuffix("@given")] for each in graph.inputs}
    wanted = {output: expected[output] for output in graph.outputs} | exact_16_bit_softmax(graph, given)
    errors = {output: error(actual, wanted[output]) for output, actual in run(graph, given, engine=engine).items()}
    limits = {output: 1 if wanted[output].dtype.kind in "iu" else 1e-4 for output in errors}
    assert len(errors) >= 10
    assert {output: found for output, found in errors.items() if found > limits[output]} == {}


def exact_16_bit_softmax(graph, given):
    """LiteRT reads exp from a table that ends at exp(-10), so each improbable class gets 2 steps that it should not."""
    steps = [step for step in graph.steps if step.call.op == "softmax" and step.call.inputs["src"].dtype == "QSYMM16"]
    return run(graph, given, [step.values["dst"] for step in steps]) if steps else {}


def reference(name, content, inputs):
    if name.endswith(".onnx"):
        return onnxruntime_tensors(for_onnxruntime(content), inputs)
    return litert(for_litert(content), inputs)


def for_onnxruntime(content):
    """Without VNNI, its x86 kernels saturate on uint8 by int8. They are exact on the same weights as uint8."""
    model = onnx.ModelProto.FromString(content)
    names = {
        node.input[at] for node in model.graph.node if node.op_type in ("QLinearConv", "QLinearMatMul") for at in (3, 5)
    }
    for tensor in model.graph.initializer:
        if tensor.name in names and tensor.data_type == tensor.INT8:
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).view(np.uint8) ^ 128, tensor.name))
    return model.SerializeToString()


def edited_tflite(content, edit):
    schema = pytest.importorskip("ai_edge_litert.schema_py_generated")
    model, builder = schema.ModelT.InitFromPackedBuf(content), flatbuffers.Builder()
    edit(model, model.subgraphs[0])
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def for_litert(content):
    """LiteRT refuses a vector's scales along any axis but 0, and rounds the floats that meet int8 weights."""

    def edit(model, graph):
        is_float = graph.tensors[graph.inputs[0]].type == 0
        for tensor in graph.tensors:
            quantization, buffer = tensor.quantization, model.buffers[tensor.buffer]
            if quantization is None or quantization.scale is None:
                continue
            if len(tensor.shape) == 1:
                quantization.quantizedDimension = 0
            if is_float and buffer.data is not None:
                along = [-1 if axis == quantization.quantizedDimension else 1 for axis in range(len(tensor.shape))]
                real = buffer.data.view(np.int8).reshape(tensor.shape) * quantization.scale.reshape(along)
                buffer.data, tensor.type, tensor.quantization = real.ravel().view(np.uint8), 0, None

    return edited_tflite(content, edit)


def cut_tflite(content):
    """Every node reads inputs of the model, and writes outputs of it."""

    def edit(model, graph):
        written = [index for op in graph.operators for index in op.outputs]
        given = {index: len(graph.tensors) + place for place, index in enumerate(written)}
        for index in written:
            graph.tensors.append(copy(graph.tensors[index]))
            graph.tensors[-1].name += b"@given"
        for op in graph.operators:
            op.inputs = [given.get(index, index) for index in op.inputs]
        graph.inputs, graph.outputs = [*graph.inputs, *given.values()], written

    return edited_tflite(content, edit)


def cut_onnx(content, expected):
    """The same at every quantized tensor, so that a node keeps the DequantizeLinear and QuantizeLinear around it."""
    model = onnx.ModelProto.FromString(content)
    cuts = {name: each for name, each in expected.items() if each.dtype in (np.uint8, np.int8)}
    for node in model.graph.node:
        node.input[:] = [f"{name}@given" if name in cuts else name for name in node.input]
    for name, each in cuts.items():
        kind = helper.np_dtype_to_tensor_dtype(each.dtype)
        model.graph.input.append(helper.make_tensor_value_info(f"{name}@given", kind, each.shape))
        model.graph.output.append(helper.make_empty_tensor_value_info(name))
    return model.SerializeToString()
