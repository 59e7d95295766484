"""What converters never write and people do, held against the installed LiteRT and Vela."""

from importlib.metadata import version

import numpy as np
import pytest

import opmatrix
from opmatrix.formats.tflite_file import read_tflite
from opmatrix.formats.tflite_writer import write_tflite
from opmatrix.probe.adapters import litert, vela
from opmatrix.probe.adapters.serving import CrashError, Isolated
from tests.formats.tflite_files import Op, T, const, tflite_file

pytestmark = pytest.mark.skipif(
    not version("ai-edge-litert").startswith("2.5.") or not version("ethos-u-vela").startswith("5.2."),
    reason="these releases are not measured",
)


@pytest.fixture(scope="module")
def taken_by():
    """The nodes that the runtime takes, or None if the file does not load."""
    isolated = Isolated(litert.ask_model)

    def ask(content, target):
        variant = {"litert": "cpu", "litert-xnnpack": "xnnpack"}.get(target)
        try:
            answer = isolated(content, variant) if variant else vela.ask_model(content, target)
        except CrashError:
            return None
        return sorted(answer.taken) if answer.loads else None

    yield ask
    isolated.close()
    vela._isolated.close()


def quantized(*shape, dtype="int8", scale=0.05):
    return T(shape, dtype, scale)


def weights(*shape):
    return const(np.ones(shape), "int8", scale=0.01)


def strides(table, stride=1, **more):
    return table, {"Padding": 1, "StrideH": stride, "StrideW": stride, **more}


def fully_connected(dtype, options=("", {})):
    inputs = [quantized(1, 8, dtype=dtype), weights(4, 8), const([0] * 4, scale=0.0005)]
    return tflite_file(Op("FULLY_CONNECTED", inputs, [quantized(1, 4, dtype=dtype)], options))


def depthwise(dtype, *bias):
    inputs = [quantized(1, 4, 4, 2, dtype=dtype), weights(1, 1, 1, 2), *bias]
    options = strides("DepthwiseConv2DOptions", DepthMultiplier=1)
    return tflite_file(Op("DEPTHWISE_CONV_2D", inputs, [quantized(1, 4, 4, 2, dtype=dtype)], options))


def arg_max(options=("", {})):
    return tflite_file(Op("ARG_MAX", [quantized(1, 2, 2, 8), const(3)], [T((1, 2, 2), "int32")], options))


def padded_convolution(stride):
    padded, size = quantized(1, 18, 18, 4), 15 // stride + 1
    inputs = [padded, weights(8, 3, 3, 4), const([0] * 8, scale=0.0005)]
    return tflite_file(
        Op("PAD", [quantized(1, 16, 16, 4), const([[0, 0], [1, 1], [1, 1], [0, 0]])], [padded]),
        Op("CONV_2D", inputs, [quantized(1, size, size, 8)], strides("Conv2DOptions", stride)),
    )


def half_bias(has_half_filter):
    filter_, bias = T((4, 8)) if has_half_filter else const(np.ones((4, 8)), "float32"), T((4,))
    unpacked = [bias, filter_][: 1 + has_half_filter]
    unpacking = [Op("DEQUANTIZE", [const(np.ones(each.shape), "float16")], [each]) for each in unpacked]
    return tflite_file(*unpacking, Op("FULLY_CONNECTED", [T((1, 8)), filter_, bias], [T((1, 4))]))


def without_zero_points():
    model = read_tflite(tflite_file(Op("RELU", [quantized(1, 8)], [quantized(1, 8)])))
    (graph,) = model.graphs
    none = np.zeros(0, np.int64)
    tensors = {
        name: x._replace(quantization=x.quantization._replace(zero_points=none)) for name, x in graph.tensors.items()
    }
    return write_tflite(model._replace(graphs=[graph._replace(tensors=tensors)]))


def sum_of_powers_of_two(*shape):
    inputs = [quantized(2, 4, dtype="int16", scale=0.5), quantized(*shape, dtype="int16", scale=0.5)]
    return tflite_file(Op("ADD", inputs, [quantized(2, 4, dtype="int16", scale=0.5)], ("AddOptions", {})))


CASES = {
    "no options": ("litert", fully_connected("int8"), [0]),
    "no options with int16": ("litert", fully_connected("int16"), None),
    "no options for an NPU": ("ethos-u55", fully_connected("int8"), None),
    "default options for an NPU": ("ethos-u55", fully_connected("int8", ("FullyConnectedOptions", {})), [0]),
    "no index type": ("litert", arg_max(("ArgMaxOptions", {})), None),
    "no index type for an NPU": ("ethos-u55", arg_max(("ArgMaxOptions", {})), [0]),
    "no options for an index": ("ethos-u55", arg_max(), None),
    "int16 bias left off": ("litert", depthwise("int16"), [0]),
    "int16 bias of -1": ("litert", depthwise("int16", None), None),
    "int8 bias left off": ("litert", depthwise("int8"), None),
    "padding for a short stride": ("ethos-u55", padded_convolution(2), [0, 1]),
    "padding for a long stride": ("ethos-u55", padded_convolution(4), None),
    "padding for a long stride on a U85": ("ethos-u85", padded_convolution(4), [0, 1]),
    "float16 bias alone": ("litert-xnnpack", half_bias(False), []),
    "float16 bias and filter": ("litert-xnnpack", half_bias(True), [0, 1, 2]),
    "no zero points": ("litert", without_zero_points(), None),
    "powers of two": ("litert", sum_of_powers_of_two(2, 4), [0]),
    "powers of two, broadcast": ("litert", sum_of_powers_of_two(4), None),
}


@pytest.mark.parametrize("case", CASES)
def test_check_says_what_the_runtime_does(case, taken_by):
    target, content, taken = CASES[case]
    report = opmatrix.check(content, target)
    assert taken_by(content, target) == taken
    assert ([at for at, node in enumerate(report.nodes) if node.supported] if report.loads else None) == taken


@pytest.mark.parametrize(("op", "names", "scale"), [("ADD", "input1 input2", 0.25), ("LOGISTIC", "input", 1 / 256)])
@pytest.mark.parametrize("target", ["litert", "litert-xnnpack", "litert-gpu", "ethos-u55"])
def test_a_config_need_not_state_its_quantized_output(op, names, scale, target):
    inputs = {name: {"dtype": "int8", "shape": [1, 8], "scale": 0.25, "zero_point": 3} for name in names.split()}
    verdict = opmatrix.validate({"op": op, "inputs": inputs}, target=target)
    assert verdict.supported
    assert verdict.outputs["output"].scale == scale


def test_an_operator_that_a_target_lacks_is_not_blamed_on_its_types():
    (cause,) = opmatrix.check(arg_max(("ArgMaxOptions", {"OutputType": 2})), "litert-xnnpack").causes
    assert cause.message == "ARG_MAX is not taken with any types in litert-xnnpack-2.5."


def test_the_first_cause_is_what_stops_the_model():
    report = opmatrix.check(tflite_file(Op("HARD_SWISH", [T((1, 8))], [T((1, 8))])), "ethos-u55")
    assert "gives up on the whole file" in report.causes[0].message


def test_what_the_gpu_leaves_fares_as_on_xnnpack():
    inputs = {"input": {"dtype": "float32", "shape": [1] * 6 + [4]}}
    softmax = {"op": "SOFTMAX", "inputs": inputs, "attrs": {"beta": 1.0}}
    content = tflite_file(Op("SOFTMAX", [T((1,) * 7)], [T((1,) * 7)], ("SoftmaxOptions", {"Beta": 1.0})))
    assert opmatrix.validate(softmax, target="litert").supported
    assert opmatrix.validate(softmax, target="litert-gpu").outcome == "refused"
    assert "On litert-xnnpack-2.5" in opmatrix.check(content, "litert-gpu").nodes[0].failures[-1].message
