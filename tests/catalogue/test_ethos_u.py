"""The Ethos-U targets: what users ran into, and each kind of rule and fault held against the installed Vela."""

from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest

import opmatrix
from opmatrix.cli.main import main
from opmatrix.formats.graph import FileGraph, FileModel, FileNode, FileQuantization, FileTensor
from opmatrix.formats.tflite_writer import write_tflite
from opmatrix.matrix.dialects.tflite_tables import operands
from opmatrix.probe.adapters import vela
from opmatrix.probe.adapters.tflite_model import one_node_model

NPUS = ("ethos-u55", "ethos-u85")
MODELS = Path(__file__).parents[3] / "shared" / "models"
WINDOW = {"padding": "VALID", "stride_h": 1, "stride_w": 1}

pytestmark = pytest.mark.skipif(not version("ethos-u-vela").startswith("5.2."), reason="another release of Vela")


@pytest.fixture(autouse=True, scope="module")
def end_velas_process():
    yield
    vela._isolated.close()


def quantized(*shape, dtype="int8", **more):
    return {"dtype": dtype, "shape": list(shape), "scale": 0.05, "zero_point": 0, **more}


def plain(dtype, *shape):
    return {"dtype": dtype, "shape": list(shape)}


def indices(*values, shape=None):
    return {"dtype": "int32", "shape": shape or [len(values)], "data": list(values), "constant": True}


def config(op, output, attrs=None, **inputs):
    return {"op": op, "inputs": inputs, "outputs": {"output": output}, "attrs": attrs or {}}


def same(op, tensor, attrs=None, **inputs):
    return config(op, tensor, attrs, input=tensor, **inputs)


def reduction(op, shape, *axes):
    kept = [size for at, size in enumerate(shape) if at not in axes]
    return config(op, quantized(*kept), {"keep_dims": False}, input=quantized(*shape), axis=indices(*axes))


def convolution(size, kernel, stride, padding, is_constant=True):
    new = -(-size // stride) if padding == "SAME" else (size - kernel) // stride + 1
    attrs = {"padding": padding, "stride_h": stride, "stride_w": stride}
    weights = quantized(2, kernel, kernel, 2, constant=is_constant)
    return config("CONV_2D", quantized(1, new, new, 2), attrs, input=quantized(1, size, size, 2), filter=weights)


def product(depth, value=1, is_constant=True, **more):
    weights = quantized(1, depth, constant=is_constant) | ({"data": [value] * depth} if is_constant else {})
    return config("FULLY_CONNECTED", quantized(1, 1), input=quantized(1, depth), filter=weights, **more)


def resize(factor, batch=1):
    size = 2 * factor
    image = quantized(batch, 2, 2, 1)
    return config("RESIZE_BILINEAR", quantized(batch, size, size, 1), input=image, size=indices(size, size))


def lstm(dtype="int8"):
    tensor = quantized if dtype == "int8" else lambda *shape, **more: plain(dtype, *shape) | more | {"dtype": dtype}
    gates = ("input", "forget", "cell", "output")
    names = [f"{source}_to_{gate}_weights" for source in ("input", "recurrent") for gate in gates]
    inputs = {name: tensor(4, 4, constant=True) for name in names}
    inputs |= {f"{gate}_gate_bias": tensor(4, dtype="int32", constant=True) for gate in gates}
    inputs |= {"output_state": tensor(1, 4), "cell_state": tensor(1, 4, dtype="int16", scale=2**-11)}
    return same("UNIDIRECTIONAL_SEQUENCE_LSTM", tensor(1, 2, 4), {"fused_activation_function": "TANH"}, **inputs)


def binary(op, tensor, output=None):
    return config(op, output or tensor, input1=tensor, input2=tensor)


# The outcome on a U55 and on a U85.
NODES = {
    "a mean that users were told has no place": (reduction("MEAN", [1, 256, 400], 1, 2), "native native"),
    "a mean of 4,096": (reduction("MEAN", [1, 4096, 1], 1), "native native"),
    "a mean of 4,097": (reduction("MEAN", [1, 4097, 1], 1), "fallback fallback"),
    "a long stride": (convolution(9, 3, 4, "VALID"), "native native"),
    "a long stride with padding": (convolution(9, 3, 4, "SAME"), "fallback native"),
    "a long stride that needs no padding": (convolution(8, 4, 4, "SAME"), "native native"),
    "a filter that is fed": (convolution(4, 1, 1, "VALID", False), "refused native"),
    "weights at the limit of their sum": (product(65536, 127), "native native"),
    "weights past it": (product(65536, -128), "fallback fallback"),
    "a row past 65,536": (product(65537), "refused refused"),
    "a resize by 8": (resize(8), "native native"),
    "a resize by 16": (resize(16), "fallback native"),
    "a resize of a batch": (resize(2, batch=2), "refused native"),
    "a resize of a batch that is left anyway": (resize(3, batch=2), "fallback fallback"),
    "a reversal": (same("REVERSE_V2", quantized(1, 2, 2, 2), axis=indices(1)), "fallback native"),
    "a copy of 32,769 int32": (same("TRANSPOSE", plain("int32", 1, 32769), perm=indices(0, 1)), "fallback native"),
    "floats": (same("RELU", plain("float32", 4)), "fallback fallback"),
    "floats in a hard swish": (same("HARD_SWISH", plain("float32", 4)), "refused refused"),
    "no quantization": (same("RELU", plain("int8", 4)), "fallback fallback"),
    "a batch that varies": (same("RELU", quantized("N", 4)), "native native"),
    "a width that varies": (same("RELU", quantized(1, "W")), "fallback fallback"),
    "a scalar": (same("RELU", quantized()), "fallback fallback"),
    "int64": (binary("ADD", plain("int64", 4)), "fallback refused"),
    "an int64 scalar": (binary("ADD", plain("int64")), "fallback fallback"),
    "a bool at the model's edge": (binary("LESS", quantized(4), plain("bool", 4)), "refused native"),
    "a quantized LSTM": (lstm(), "native native"),
    "a float LSTM": (lstm("float32"), "refused refused"),
    "an operator that is never placed": (same("SIN", quantized(4)), "fallback fallback"),
}


@pytest.mark.parametrize("name", NODES)
def test_a_node_has_the_outcome_that_vela_gives_it(name):
    node, expected = NODES[name]
    assert " ".join(opmatrix.validate(node, target=npu).outcome for npu in NPUS) == expected
    assert " ".join(vela.answer(node, npu).get("outcome", "native") for npu in NPUS) == expected


def test_a_config_need_not_state_its_output():
    assert opmatrix.validate(reduction("MEAN", [1, 256, 400], 1, 2) | {"outputs": {}}, target="ethos-u55").supported


def mirror(*paddings):
    padded = indices(0, 0, 0, 0, *paddings, shape=[3, 2])
    return config("MIRROR_PAD", quantized(2, 2, 3), input=quantized(2, 2, 2), paddings=padded)


def sliced(begin, end, output, **attrs):
    bounds = {"begin": indices(*begin), "end": indices(*end), "strides": indices(*[1] * len(end))}
    return config("STRIDED_SLICE", quantized(*output), attrs, input=quantized(4, 4), **bounds)


WRONG_CODE = {
    "several-axes": [reduction("SUM", [1, 4, 6, 6], 1, other) for other in (2, 3)],
    "padded-batch-or-channels": [mirror(1, 0), mirror(0, 1)],
    "dropped-bias": [product(4, is_constant=False, bias=indices(value)) for value in (1, 900)],
    "new-axis": [sliced([0, 0, at], [1, 4, at + 2], [1, 4, 2], new_axis_mask=1) for at in (0, 2)],
    "offset": [sliced([1, 0], [2, 4], [2, 4], offset=offset) for offset in (True, False)],
}


@pytest.mark.parametrize("warning", WRONG_CODE)
def test_a_warning_of_wrong_values_is_of_two_nodes_that_differ_and_compile_alike(warning, tmp_path):
    first, second = WRONG_CODE[warning]
    verdict = opmatrix.validate(first, target="ethos-u55")
    assert verdict.supported and [each.rule for each in verdict.warnings] == [warning]
    files = [vela._isolated(one_node_model(each).content, "ethos-u55-128", tmp_path)[0] for each in (first, second)]
    assert files[0] == files[1] and b"ethos-u" in files[0]


def model(tensors, *nodes):
    """The first tensor is its input, and the last its output."""
    stated = [FileNode(op, op, "", 1, (*read.split(),), (written,), attrs, None) for op, read, written, attrs in nodes]
    names = list(tensors)
    return write_tflite(FileModel("tflite", b"", [FileGraph("", stated, tensors, names[:1], names[-1:])], {}))


def image(*shape, data=None):
    return FileTensor("int8", shape, data, quantization=FileQuantization(np.float32([0.05]), np.int64([0]), 0, False))


def constant(values):
    return FileTensor("int32", np.shape(values), np.int32(values))


def dilated(activation):
    tensors = {"x": image(1, 8, 8, 1), "block": constant([2, 2]), "pads": constant([[2, 2]] * 2)}
    tensors |= {"cut": image(4, 6, 6, 1), "weights": image(1, 3, 3, 1, data=np.ones((1, 3, 3, 1), np.int8))}
    tensors |= {"sums": image(4, 4, 4, 1), "crops": constant([[0, 0]] * 2), "y": image(1, 8, 8, 1)}
    return model(
        tensors,
        ("SPACE_TO_BATCH_ND", "x block pads", "cut", {}),
        ("CONV_2D", "cut weights", "sums", WINDOW | {"fused_activation_function": activation}),
        ("BATCH_TO_SPACE_ND", "sums block crops", "y", {}),
    )


def reshaped(x):
    tensors = {"x": x, "sizes": FileTensor("int32", (2,)), "y": x}
    return model(tensors, ("SHAPE", "x", "sizes", {"out_type": "INT32"}), ("RESHAPE", "x sizes", "y", {}))


GRAPHS = {
    "a dilated convolution": (dilated("NONE"), {0, 1, 2}),
    "one with an activation": (dilated("RELU"), {1}),
    "a computed shape": (reshaped(image(2, 4)), {0, 1}),
    "one for a node on the CPU": (reshaped(FileTensor("float32", (2, 4))), set()),
    "a bool inside": (
        model(
            {"x": image(4), "less": FileTensor("bool", (4,)), "picked": image(4), "y": image(4)},
            ("LESS", "x x", "less", {}),
            ("SELECT", "less x x", "picked", {}),
            ("RELU", "picked", "y", {}),
        ),
        {2},
    ),
}


def joined(op, factor, axis, scale=0.05, **attrs):
    size = 3 * factor + 1 if attrs.get("align_corners") else 4 * factor
    whole = image(*(each * (1 + (at == axis)) for at, each in enumerate((1, size, size, 2))))
    tensors = {"x": image(1, 4, 4, 2), "size": constant([size, size]), "part": image(1, size, size, 2)}
    tensors["other"] = image(1, size, size, 2, data=np.ones((1, size, size, 2), np.int8))
    tensors["y"] = whole._replace(quantization=whole.quantization._replace(scales=np.float32([scale])))
    resizing = f"RESIZE_{op}", "x size", "part", {"align_corners": False} | attrs
    return model(tensors, resizing, ("CONCATENATION", "part other", "y", {"axis": axis}))


# Whether it compiles.
JOINED = {
    "a batch, by 2": (joined("BILINEAR", 2, 0), True),
    "a batch, by 4": (joined("NEAREST_NEIGHBOR", 4, 0), False),
    "a batch of another scale": (joined("NEAREST_NEIGHBOR", 4, 0, scale=0.1), True),
    "a batch, with centres": (joined("BILINEAR", 2, 0, half_pixel_centers=True), False),
    "channels, by 4": (joined("BILINEAR", 4, 3), True),
    "rows, with corners": (joined("NEAREST_NEIGHBOR", 4, 1, align_corners=True), False),
    "channels, with corners by 2": (joined("NEAREST_NEIGHBOR", 2, 3, align_corners=True), False),
    "channels, with corners by 4": (joined("NEAREST_NEIGHBOR", 4, 3, align_corners=True), True),
}


@pytest.mark.parametrize("name", JOINED)
def test_a_resize_takes_the_shape_of_what_it_is_joined_into_as_in_vela(name):
    content, compiles = JOINED[name]
    assert opmatrix.check(content, "ethos-u55").supported is vela.ask_model(content, "ethos-u55").loads is compiles


def taken(content, target):
    report = opmatrix.check(content, target)
    return report.loads, {at for at, node in enumerate(report.nodes) if node.supported and report.loads}


@pytest.mark.parametrize("name", GRAPHS)
def test_nodes_go_to_the_npu_with_their_neighbours_as_in_vela(name):
    content, expected = GRAPHS[name]
    assert taken(content, "ethos-u55") == vela.ask_model(content, "ethos-u55")[:2] == (True, expected)


@pytest.mark.parametrize("path", sorted(MODELS.glob("[km]*.tflite")), ids=lambda path: path.name)
def test_a_public_model_is_placed_as_in_vela(path):
    assert taken(path, "ethos-u65") == vela.ask_model(path.read_bytes(), "ethos-u65")[:2]


@pytest.mark.parametrize("path", MODELS.glob("deeplab*.tflite"), ids=lambda path: path.name)
def test_deeplab_leaves_one_resize_on_a_u55_and_none_on_a_u85(path):
    left = [[node.source_op for node in opmatrix.check(path, npu).nodes if not node.supported] for npu in NPUS]
    assert left == [["RESIZE_BILINEAR"], []]


def test_every_builtin_operator_is_listed(matrix):
    assert {*matrix.library("ethos-u55")[0].operators} == {*operands()}


def test_an_upgrade_brings_operators_and_a_refusal():
    def outcomes(node):
        return [opmatrix.validate(node, target=f"ethos-u55-{release}").outcome for release in ("4.5", "5.2")]

    assert outcomes(same("GELU", quantized(4))) == ["fallback", "native"]
    assert outcomes(lstm("float32")) == ["fallback", "refused"]


def test_probe_finds_the_adapter_and_its_target(capsys):
    assert main(["probe", "--adapter", "vela:ethos-u85", "--sample", "10", "--op", "ADD", "MEAN"]) == 0
    assert "ethos-u85-5.2" in capsys.readouterr().out
