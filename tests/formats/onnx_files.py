"""Writes small .onnx files, and runs them on onnxruntime."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

from benchmarks.models import random_inputs
from tests.compiler.running import error, graph_of, run


def node(op, inputs, outputs="y", **attrs):
    """Names are separated by spaces, and `-` is an absent one. An `op` of another domain is `domain:name`."""
    domain, _, name = op.rpartition(":")
    listed = [["" if each == "-" else each for each in names.split()] for names in (inputs, outputs)]
    return helper.make_node(name, *listed, domain=domain, **attrs)


def onnx_model(nodes, inputs, constants=None, outputs="y", opset=21):
    """An input is a shape, for F32, or a type and a shape."""
    typed = {
        name: each if isinstance(each[:1] and each[0], type) else (np.float32, each) for name, each in inputs.items()
    }
    graph = helper.make_graph(
        nodes,
        "test",
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
            for name, (dtype, shape) in typed.items()
        ],
        [helper.make_empty_tensor_value_info(name) for name in outputs.split()],
        [numpy_helper.from_array(np.asarray(values), name) for name, values in (constants or {}).items()],
    )
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def onnx_file(*arguments, **keywords):
    return onnx_model(*arguments, **keywords).SerializeToString()


def onnxruntime_tensors(content, inputs):
    """Every node's outputs, by name, with each node computed as it is written."""
    model = onnx.ModelProto.FromString(content)
    listed = {each.name for each in model.graph.output}
    written = [name for each in model.graph.node for name in each.output if name and name not in listed]
    model.graph.output.extend(map(helper.make_empty_tensor_value_info, written))
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return dict(zip([each.name for each in session.get_outputs()], session.run(None, inputs), strict=True))


def worst_error(content, engine=None, wanted=None):
    graph = graph_of(content)
    inputs = random_inputs(graph)
    expected = onnxruntime_tensors(content, inputs)
    return max(error(actual, expected[name]) for name, actual in run(graph, inputs, wanted, engine).items())


def floats(*shape):
    return np.random.default_rng(shape).standard_normal(shape).astype(np.float32)


def integers(dtype, *shape, most=60):
    """Small enough that onnxruntime's x86 kernels, which add pairs of products in 16 bits, do not saturate."""
    return np.random.default_rng(shape).integers(0 if dtype == np.uint8 else -most, most, shape).astype(dtype)
